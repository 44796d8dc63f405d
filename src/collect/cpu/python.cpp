#include "collect/cpu/python.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstdlib>

#include "collect/cpu/global_symbol.h"

namespace warpglass::collect::cpu {

struct PythonLayout {
  static constexpr size_t kAbsent = ~size_t{0};

  int minor;
  spool::CodeKind line_format;
  // In a thread's state: the way to its innermost frame, in one step or two.
  size_t first_step, second_step;
  // In a frame.
  size_t previous, code, instruction, locals, owner;
  // In a code object. The word at `stamp` is likely to differ in a later object at the same address.
  size_t name, file, first_line, lines, bytecode, stamp;
  // In a string.
  size_t ascii_text, other_text;
};

namespace {

using spool::CodeKind;
constexpr size_t kAbsent = PythonLayout::kAbsent;

// From offsetof() on each version's headers.
constexpr auto kLayouts = std::to_array<PythonLayout>({
    {8, CodeKind::kPython38, 24, kAbsent, 24, 32, 104, 360, kAbsent, 112, 104, 40, 120, kAbsent, 48, 48, 72},
    {9, CodeKind::kPython38, 24, kAbsent, 24, 32, 104, 360, kAbsent, 112, 104, 40, 120, kAbsent, 48, 48, 72},
    {10, CodeKind::kPython310, 24, kAbsent, 24, 32, 96, 352, kAbsent, 112, 104, 40, 120, kAbsent, 48, 48, 72},
    {11, CodeKind::kPython311, 56, 8, 48, 32, 56, 72, kAbsent, 128, 112, 72, 136, 184, 16, 48, 72},
    {12, CodeKind::kPython311, 56, 0, 8, 0, 56, 72, 70, 128, 112, 68, 136, 192, 88, 40, 56},
    {13, CodeKind::kPython311, 72, kAbsent, 8, 0, 56, 72, 70, 128, 112, 68, 136, 200, 88, 40, 56},
    {14, CodeKind::kPython311, 72, kAbsent, 8, 0, 56, 80, 74, 128, 112, 68, 136, 208, 88, 40, 56},
});

// The same in all of them.
constexpr size_t kTypeOffset = 8;
constexpr size_t kSizeOffset = 16;
constexpr size_t kBytesOffset = 32;
constexpr size_t kStringFlagsOffset = 32;
constexpr uint32_t kCompactString = 1 << 5;
constexpr uint32_t kAsciiString = 1 << 6;
constexpr uint8_t kFirstOwnerWithoutCode = 3;
constexpr uintptr_t kReferenceTags = 3;
constexpr size_t kMostOfCodeRead = 144;
constexpr size_t kMostCharacters = 4096;
constexpr int kMostFramesWithoutCode = 4;

struct Interpreter {
  void* (*thread_state)();
  int (*is_finalizing)();
  uintptr_t code_type;
  AddressRange evaluator;
};
Interpreter interpreter;
std::atomic<const PythonLayout*> found_layout = nullptr;  // set last

AddressRange extent_of(void* function) {
  Dl_info info{};
  void* entry = nullptr;
  if (dladdr1(function, &info, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr) return {};
  const auto start = reinterpret_cast<uintptr_t>(function);
  return {start, start + static_cast<const Elf64_Sym*>(entry)->st_size};
}

const PythonLayout* layout_of(std::string_view version) {
  // Only a build without the GIL has the one, and only one with longer object headers the other.
  if (global_symbol<void*>("_Py_DecRefShared") != nullptr || global_symbol<void*>("_Py_PrintReferences") != nullptr)
    return nullptr;
  const long minor = version.starts_with("3.") ? std::strtol(version.data() + 2, nullptr, 10) : 0;
  const auto* layout = std::ranges::find(kLayouts, minor, &PythonLayout::minor);
  return layout == kLayouts.end() ? nullptr : layout;
}

void add_utf8(uint32_t point, Definitions::CodeText& text) {
  if (point < 0x80) return text.add(static_cast<char>(point));
  const int more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text.add(static_cast<char>(0xff80U >> more | point >> 6 * more));
  for (int index = more - 1; index >= 0; --index) text.add(static_cast<char>(0x80 | (point >> 6 * index & 0x3f)));
}

}  // namespace

std::string_view look_for_python() {
  static std::atomic<bool> seen = false;
  const auto version = seen ? nullptr : global_symbol<const char* (*)()>("Py_GetVersion");
  if (version == nullptr || seen.exchange(true)) return {};
  const PythonLayout* layout = layout_of(version());
  const auto finalizing = global_symbol<int (*)()>("Py_IsFinalizing");
  interpreter = {global_symbol<void* (*)()>("PyGILState_GetThisThreadState"),
                 finalizing != nullptr ? finalizing : global_symbol<int (*)()>("_Py_IsFinalizing"),
                 global_symbol<uintptr_t>("PyCode_Type"), extent_of(global_symbol<void*>("_PyEval_EvalFrameDefault"))};
  if (layout != nullptr && interpreter.thread_state != nullptr && interpreter.is_finalizing != nullptr) {
    found_layout = layout;
    return {};
  }
  const std::string_view full = version();
  return full.substr(0, full.find(' '));
}

void find_python() {
  const std::string_view unknown = look_for_python();
  if (!unknown.empty()) emit(spool::CpuTrouble{spool::CpuProblem::kUnknownPython, 0}, unknown);
}

AddressRange python_evaluator() { return found_layout != nullptr ? interpreter.evaluator : AddressRange(); }

PythonFrames::PythonFrames(Memory memory) : layout_(found_layout), memory_(memory) {
  // The thread that finalises frees the frames of all others.
  if (layout_ == nullptr || interpreter.is_finalizing() != 0) return;
  frame_ = memory_.word(reinterpret_cast<uintptr_t>(interpreter.thread_state()) + layout_->first_step);
  if (layout_->second_step != kAbsent) frame_ = memory_.word(frame_ + layout_->second_step);
  settle();
}

void PythonFrames::next() {
  frame_ = peek(frame_ + layout_->previous);
  settle();
}

// Moves on to a frame that runs code: the interpreter puts others in between.
void PythonFrames::settle() {
  const PythonLayout& layout = *layout_;
  for (int skipped = 0; skipped < kMostFramesWithoutCode && memory_.readable(frame_, layout.locals); ++skipped) {
    code_ = peek(frame_ + layout.code) & ~kReferenceTags;
    if ((layout.owner == kAbsent || peek<uint8_t>(frame_ + layout.owner) < kFirstOwnerWithoutCode) &&
        memory_.readable(code_, kMostOfCodeRead) && peek(code_ + kTypeOffset) == interpreter.code_type) {
      return;
    }
    frame_ = peek(frame_ + layout.previous);
  }
  frame_ = 0;
}

// It is before the start until the first instruction runs.
uint64_t PythonFrames::bytecode_offset() const {
  const uintptr_t field = frame_ + layout_->instruction;
  if (layout_->bytecode != kAbsent)
    return std::max<int64_t>(static_cast<int64_t>(peek(field) - (code_ + layout_->bytecode)), 0);
  const int64_t bytes_in_a_step = layout_->line_format == CodeKind::kPython310 ? 2 : 1;
  return std::max(peek<int32_t>(field), 0) * bytes_in_a_step;
}

spool::RawFrame PythonFrames::define(Definitions& definitions) {
  const PythonLayout& layout = *layout_;
  const uintptr_t file = peek(code_ + layout.file);
  const uintptr_t lines = peek(code_ + layout.lines);
  const uint64_t key = mix(mix(code_, file), mix(lines, peek(code_ + layout.stamp)));
  definitions.define_code({key, layout.line_format, peek<int32_t>(code_ + layout.first_line)}, [&](auto& text) {
    for (const uintptr_t string : {peek(code_ + layout.name), file}) {
      add_string(string, text);
      text.add('\0');
    }
    const size_t size = std::min(memory_.word(lines + kSizeOffset), spool::kMaxText);
    if (memory_.readable(lines + kBytesOffset, size)) text.add({at<char>(lines + kBytesOffset), size});
  });
  return {key, bytecode_offset()};
}

void PythonFrames::add_function(Definitions::CodeText& text) { add_string(peek(code_ + layout_->name), text); }
void PythonFrames::add_file(Definitions::CodeText& text) { add_string(peek(code_ + layout_->file), text); }

int PythonFrames::line() const {
  const auto line_at = global_symbol<int (*)(uintptr_t, int)>("PyCode_Addr2Line");
  return line_at == nullptr ? 0 : std::max(line_at(code_, static_cast<int>(bytecode_offset())), 0);
}

std::string_view PythonFrames::ascii(uintptr_t string) {
  const size_t size = std::min(memory_.word(string + kSizeOffset), kMostCharacters);
  const uintptr_t flags = memory_.word(string + kStringFlagsOffset);
  const uintptr_t text = string + layout_->ascii_text;
  if ((flags & kCompactString) == 0 || (flags & kAsciiString) == 0 || !memory_.readable(text, size)) return {};
  return {at<char>(text), size};
}

void PythonFrames::add_string(uintptr_t string, Definitions::CodeText& text) {
  const uintptr_t flags = memory_.word(string + kStringFlagsOffset);
  if ((flags & kAsciiString) != 0) return text.add(ascii(string));
  const size_t size = std::min(memory_.word(string + kSizeOffset), kMostCharacters);
  const size_t width = std::min<size_t>(flags >> 2 & 7, sizeof(uint32_t));
  const uintptr_t characters = string + layout_->other_text;
  if ((flags & kCompactString) == 0 || !memory_.readable(characters, size * width)) return;
  for (size_t index = 0; index < size; ++index) {
    uint32_t point = 0;
    std::memcpy(&point, at<char>(characters + index * width), width);
    add_utf8(point, text);
  }
}

bool PythonFrames::function_is(std::string_view name, std::string_view end_of_file) {
  const std::string_view qualified = ascii(peek(code_ + layout_->name));
  if (!qualified.ends_with(name)) return false;
  const std::string_view scope = qualified.substr(0, qualified.size() - name.size());
  return (scope.empty() || scope.ends_with('.')) && ascii(peek(code_ + layout_->file)).ends_with(end_of_file);
}

uintptr_t PythonFrames::first_argument() const { return peek(frame_ + layout_->locals) & ~kReferenceTags; }

}  // namespace warpglass::collect::cpu
