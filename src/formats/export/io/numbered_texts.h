#pragma once

#include <cstdint>
#include <string_view>

#include "report/interner.h"

namespace warpglass::exporter {

// Numbers texts from 0, for formats that define each once and then refer to it. To stay small it forgets them now and
// then, and a text that comes again then gets another number.
class NumberedTexts {
 public:
  // Calls `define(number)` if it is new.
  template <class Define>
  uint32_t number(std::string_view text, const Define& define) {
    constexpr size_t kMostBytes = size_t{32} << 20;
    constexpr size_t kBytesOfAnEntry = 32;
    if (texts_.bytes().size() + texts_.size() * kBytesOfAnEntry > kMostBytes) {
      forgotten_ += texts_.size();
      texts_.clear();
    }
    const size_t known = texts_.size();
    const uint32_t number = forgotten_ + texts_.intern(text);
    if (texts_.size() > known) define(number);
    return number;
  }

 private:
  report::Interner texts_;
  uint32_t forgotten_ = 0;
};

}  // namespace warpglass::exporter
