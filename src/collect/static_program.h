#pragma once

#include <elf.h>
#include <sys/auxv.h>

#include <algorithm>
#include <span>

namespace warpglass::collect {

// A static program loads us with a second C library, whose thread storage does not work.
inline bool in_static_program() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM));
  return std::ranges::count(segments, PT_INTERP, &Elf64_Phdr::p_type) == 0;
}

}  // namespace warpglass::collect
