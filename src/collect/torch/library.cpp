#include "collect/torch/library.h"

#include <memory>

#include "collect/cpu/memory.h"

namespace warpglass::collect::torch {
namespace {

using cpu::peek;

constexpr size_t kWord = sizeof(uint64_t);

// After its step, a Call holds its arguments; from version 2.4, a hash table of named ones; its results; and the
// thread of the forward pass.
constexpr size_t kArgumentsBytes = 16;
constexpr size_t kTableBytes = 56;
constexpr size_t kLoadFactorInTable = 32;
constexpr size_t kResultsBytes = 24;

// A c10::IValue.
struct Argument {
  uint64_t payload;
  uint32_t tag;
};
constexpr uint32_t kTensorTag = 1;
constexpr size_t kMostArguments = 20;

// The part of a c10::TensorImpl that is read.
struct Sizes {
  uint64_t rank;
  std::array<uint64_t, 5> sizes;  // if there are more, the first points to them
  std::array<uint64_t, 5> strides;
  uint64_t storage_offset;
  uint64_t elements;
  uint16_t type;
};
constexpr size_t kMostRank = 8;
constexpr size_t kLastSizesOffset = 80;
constexpr size_t kFirstSizesOffset = 16;

// at::RecordScope.
constexpr size_t kOperatorScope = 0;
constexpr size_t kBackwardScope = 1;
constexpr size_t kUserScope = 7;

Library::Observer observer{};

// As large as the std::unique_ptr that a callback returns, and returned in the same way.
using NoContext = std::unique_ptr<char>;

uintptr_t address_of(const Call& call) { return reinterpret_cast<uintptr_t>(&call); }

void add_number(uint64_t value, OperatorText& text) {
  for (; value >= 0x80; value >>= 7) text.add(static_cast<char>(value | 0x80));
  text.add(static_cast<char>(value));
}

void add_tensor(const Sizes& tensor, OperatorText& text) {
  if (tensor.type >= spool::kZeroArgument || tensor.rank > kMostRank)
    return text.add(static_cast<char>(spool::kOtherArgument));
  text.add(static_cast<char>(tensor.type));
  text.add(static_cast<char>(tensor.rank));
  const uint64_t* sizes = tensor.rank <= tensor.sizes.size() ? tensor.sizes.data() : cpu::at<uint64_t>(tensor.sizes[0]);
  for (const uint64_t size : std::span(sizes, tensor.rank)) add_number(size, text);
}

}  // namespace

// An at::RecordFunctionCallback.
struct Library::Callback {
  NoContext (*start)(const Call&);
  void (*end)(const Call&, void*);
  double sampled_share;
  std::array<bool, 10> scopes;
  bool needs_inputs;
  bool needs_outputs;
  bool needs_ids;
};

std::optional<Library> Library::examine(const SharedLibrary& libtorch) {
  Library library;
  void (*construct)(void*, uint8_t) = nullptr;
  void (*destroy)(void*) = nullptr;
  if (!libtorch.bind(library.add_callback_, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") ||
      !libtorch.bind(library.name_, "_ZNK2at14RecordFunction4nameEv") ||
      !libtorch.bind(library.current_thread_, "_ZN2at14RecordFunction15currentThreadIdEv") ||
      !libtorch.bind(construct, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE") ||
      !libtorch.bind(destroy, "_ZN2at14RecordFunctionD1Ev")) {
    return std::nullopt;
  }
  // The step is the first field to start as -1.
  alignas(64) std::array<int64_t, 256> words{};
  construct(words.data(), kOperatorScope);
  const size_t step = std::ranges::find(words, -1) - words.begin();
  const bool found = step < words.size() / 2 && words[step + 1] == 0 && words[step + 2] == 0;
  if (found) {
    library.step_offset_ = step * kWord;
    const size_t table = library.step_offset_ + kWord + kArgumentsBytes;
    const bool has_table = peek<float>(reinterpret_cast<uintptr_t>(words.data()) + table + kLoadFactorInTable) == 1;
    library.forward_thread_offset_ = table + (has_table ? kTableBytes : 0) + kResultsBytes;
  }
  destroy(words.data());
  return found ? std::optional(library) : std::nullopt;
}

bool Library::examine_tensors(const SharedLibrary& libtorch) {
  constexpr int32_t kBfloat16 = 15;
  constexpr int32_t kCpu = 0;
  constexpr std::array<uint64_t, 3> kSizes = {3, 5, 7};
  constexpr std::array<uint64_t, 3> kStrides = {35, 7, 1};
  int32_t (*create)(uint64_t, const uint64_t*, const uint64_t*, int32_t, int32_t, int32_t, uintptr_t**) = nullptr;
  int32_t (*destroy)(uintptr_t*) = nullptr;
  uintptr_t* tensor = nullptr;
  if (!libtorch.bind(create, "aoti_torch_empty_strided") ||
      !libtorch.bind(destroy, "aoti_torch_delete_tensor_object") ||
      create(kSizes.size(), kSizes.data(), kStrides.data(), kBfloat16, kCpu, -1, &tensor) != 0) {
    return false;
  }
  for (size_t offset = kFirstSizesOffset; offset <= kLastSizesOffset && sizes_offset_ == 0; offset += kWord) {
    const Sizes& seen = *cpu::at<Sizes>(*tensor + offset);
    if (seen.rank == kSizes.size() && std::equal(kSizes.begin(), kSizes.end(), seen.sizes.begin()) &&
        seen.elements == kSizes[0] * kStrides[0] && seen.type == kBfloat16) {
      sizes_offset_ = offset;
    }
  }
  destroy(tensor);
  return sizes_offset_ != 0;
}

void Library::observe(const Observer& given) const {
  observer = given;
  Callback callback{.end = [](const Call& call, void*) { observer.ends(call); },
                    .sampled_share = 1,
                    .needs_inputs = sizes_offset_ != 0};
  Callback backward = callback;
  callback.start = [](const Call& call) {
    observer.operator_begins(call);
    return NoContext();
  };
  callback.scopes[kOperatorScope] = callback.scopes[kUserScope] = true;
  add_callback_(callback);
  backward.start = [](const Call& call) {
    observer.backward_step_begins(call);
    return NoContext();
  };
  backward.scopes[kBackwardScope] = true;
  add_callback_(backward);
}

Step Library::own_step(const Call& call) const {
  const auto number = peek<int64_t>(address_of(call) + step_offset_);
  return {number < 0 ? 0 : current_thread_(), number};
}

Step Library::forward_step(const Call& call) const {
  return {peek<uint64_t>(address_of(call) + forward_thread_offset_), peek<int64_t>(address_of(call) + step_offset_)};
}

void Library::add_arguments(const Call& call, OperatorText& text) const {
  if (sizes_offset_ == 0) return;
  const uintptr_t list = address_of(call) + step_offset_ + kWord;
  for (const Argument& argument :
       std::span(cpu::at<Argument>(peek(list)), std::min(peek(list + kWord), kMostArguments))) {
    if (argument.tag == kTensorTag) {
      add_tensor(*cpu::at<Sizes>(argument.payload + sizes_offset_), text);
    } else {
      text.add(static_cast<char>((argument.payload & 0xff) == 0 ? spool::kZeroArgument : spool::kOtherArgument));
    }
  }
}

}  // namespace warpglass::collect::torch
