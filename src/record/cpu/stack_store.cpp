#include "record/cpu/stack_store.h"

#include <algorithm>
#include <cstring>

#include "record/drain/fields.h"

namespace warpglass::record {
namespace {

using Role = Binary::Role;

constexpr size_t kMostCodeBytes = size_t{256} << 20;
constexpr size_t kBytesForACode = 256;
constexpr size_t kMostKeys = 1'000'000;
constexpr size_t kMostFramesKept = 8'000'000;
constexpr size_t kMostDepth = 2048;

const Code unknown_code;

template <Role kRole>
bool has_role(const StackFrame& frame) {
  return frame.code->role() == kRole;
}

// The driver calls CUPTI, and that calls the collector.
void drop_callback(Stack& stack) {
  stack.erase(std::ranges::find_if(stack, has_role<Role::kProfiler>), stack.end());
  while (!stack.empty() && has_role<Role::kDriver>(stack.back())) stack.pop_back();
}

// It lies between the shim and the frame that names the call.
void drop_hook(Stack& stack) {
  while (stack.size() >= 2 && has_role<Role::kProfiler>(stack.end()[-2])) stack.erase(stack.end() - 2);
}

}  // namespace

const Code* RunStacks::intern(const spool::CodeDefined& defined, std::string_view text) {
  if (code_bytes_ >= kMostCodeBytes) return nullptr;
  std::shared_ptr<Binary> binary;
  if (defined.kind == spool::CodeKind::kBinary) binary = binaries_.open(std::string(text));
  const auto [entry, is_new] = codes_.try_emplace({defined.kind, defined.first_line, binary.get(), std::string(text)});
  if (!is_new) return &entry->second;
  code_bytes_ += 2 * text.size() + kBytesForACode;
  if (binary) return &(entry->second = {.binary = binary});
  return &(entry->second = {defined.kind, nullptr, std::string(take_field(text)), std::string(take_field(text)),
                            std::string(text), defined.first_line});
}

StackWriter& RunStacks::writer(Recording& recording) {
  const std::string_view id = recording.facts().recording;
  const auto found = writers_.find(id);
  if (found != writers_.end()) return found->second;
  std::erase_if(writers_, [&](const auto& entry) {
    return std::ranges::none_of(router_.open_reports(),
                                [&](Recording* open) { return open->facts().recording == entry.first; });
  });
  return writers_.try_emplace(std::string(id), recording, last_id_).first->second;
}

void StackStore::note_limit() {
  run_.router().note(process_, {"too_many_stacks",
                                "the program has more distinct code or call stacks than are kept, and some events have "
                                "none; record a shorter run"});
}

void StackStore::define(const spool::CodeDefined& code, std::string_view text) {
  const Code* interned = codes_.size() < kMostKeys ? run_.intern(code, text) : nullptr;
  if (interned == nullptr) return note_limit();
  codes_[code.key] = interned;
}

void StackStore::define(const spool::StackDefined& stack, std::string_view frames) {
  if (stacks_.contains(stack.key)) return;
  if (frames_kept_ >= kMostFramesKept || stacks_.size() >= kMostKeys) return note_limit();
  Stack assembled = assemble(stack.outer, frames, Of::kCall);
  frames_kept_ += assembled.size();
  stacks_[stack.key].stack = std::move(assembled);
}

const Code* StackStore::code(uint64_t key) const {
  const auto found = codes_.find(key);
  return found == codes_.end() ? nullptr : found->second;
}

Stack StackStore::assemble(uint64_t outer, std::string_view frames, Of of) const {
  const auto around = stacks_.find(outer);
  Stack stack = around == stacks_.end() || around->second.stack.size() > kMostDepth ? Stack() : around->second.stack;
  for (size_t index = frames.size() / sizeof(spool::RawFrame); index-- > 0;) {
    spool::RawFrame raw{};
    std::memcpy(&raw, frames.data() + index * sizeof raw, sizeof raw);
    const Code* known = code(raw.code);
    stack.push_back(known == nullptr ? StackFrame{&unknown_code, 0} : StackFrame{known, raw.offset});
  }
  if (of == Of::kCall) drop_callback(stack);
  if (of == Of::kWait) drop_hook(stack);
  std::erase_if(stack, has_role<Role::kShim>);
  const auto ours = std::ranges::find_if(stack, has_role<Role::kProfiler>);
  if (ours != stack.end()) {
    ours->offset = 0;
    stack.erase(ours + 1, stack.end());
  }
  return stack;
}

int64_t StackStore::id_of_key(Recording& recording, uint64_t key) {
  const auto found = stacks_.find(key);
  if (found == stacks_.end()) return report::kNull;
  Known& known = found->second;
  if (known.recording != recording.facts().recording) {
    known.recording = recording.facts().recording;
    known.id = id_in(recording, known.stack);
  }
  return known.id;
}

}  // namespace warpglass::record
