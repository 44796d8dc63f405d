#pragma once

#include <algorithm>
#include <span>

#include "collect/cpu/keys.h"
#include "collect/lane.h"

namespace warpglass::collect::cpu {

// Text that is put together in a buffer of fixed size. What does not fit is left out.
template <size_t kCapacity>
class Text {
 public:
  void clear() { size_ = 0; }
  void add(std::string_view more) { size_ += more.copy(bytes_.data() + size_, kCapacity - size_); }
  void add(char byte) {
    if (size_ < kCapacity) bytes_[size_++] = byte;
  }
  // `fill` is given room and its size, and returns how much it has used, or -1.
  template <class Fill>
  void add_from(Fill fill) {
    size_ += std::max<ssize_t>(fill(bytes_.data() + size_, kCapacity - size_), 0);
  }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, kCapacity> bytes_;
  size_t size_ = 0;
};

inline std::string_view text_of(std::span<const spool::RawFrame> frames) {
  return {reinterpret_cast<const char*>(frames.data()), frames.size_bytes()};
}

// Tells `record` of each piece of code and each stack once. Zeroed memory is a valid one.
class Definitions {
 public:
  using CodeText = Text<spool::kMaxText>;

  // `describe` fills in the text, and is called only if the key is new.
  template <class Describe>
  void define_code(const spool::CodeDefined& code, Describe describe) {
    if (sent_.contains(code.key)) return;
    text_.clear();
    describe(text_);
    if (send(code, text_.view())) sent_.insert(code.key);
  }

  // These two return the key.
  uint64_t define_label(spool::CodeKind kind, std::string_view label) {
    const uint64_t key = mix(static_cast<uint64_t>(kind), label);
    define_code({key, kind, 0}, [&](CodeText& text) { text.add(label); });
    return key;
  }

  uint64_t define_stack(uint64_t outer, std::span<const spool::RawFrame> frames) {
    if (frames.empty()) return outer;
    uint64_t key = outer;
    for (const spool::RawFrame& frame : frames) key = mix(key, frame.code + frame.offset);
    if (!sent_.contains(key) && send(spool::StackDefined{key, outer}, text_of(frames))) sent_.insert(key);
    return key;
  }

  template <class Event>
  bool send(const Event& event, std::string_view text = {}) {
    return lane_.emit(event, text, spool::now());
  }

 private:
  Lane lane_;
  KeySet sent_;
  CodeText text_;
};

}  // namespace warpglass::collect::cpu
