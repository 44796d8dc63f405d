// Reading memory through pointers that may be wild. Safe in a signal handler.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

namespace warpglass::collect::cpu {

template <class T>
const T* at(uintptr_t address) {
  return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr): that is the job here
}

// For an address that is known to be readable.
template <class T = uintptr_t>
T peek(uintptr_t address) {
  T value;
  std::memcpy(&value, at<char>(address), sizeof value);
  return value;
}

// Asks the kernel about each page outside the trusted range. It remembers the answers, and so must be short-lived.
class Memory {
 public:
  Memory() = default;
  Memory(uintptr_t trusted_start, uintptr_t trusted_end) : trusted_start_(trusted_start), trusted_end_(trusted_end) {}
  static Memory trusted() { return {kPageBytes, UINTPTR_MAX}; }

  bool readable(uintptr_t address, size_t size) {
    const uintptr_t end = address + size;
    if (end < address) return false;
    if (address >= trusted_start_ && end <= trusted_end_) return true;
    for (uintptr_t page = address / kPageBytes; page * kPageBytes < end; ++page) {
      if (!page_readable(page)) return false;
    }
    return true;
  }

  // 0 if it cannot be read.
  uintptr_t word(uintptr_t address) { return readable(address, sizeof(uintptr_t)) ? peek(address) : 0; }

 private:
  static constexpr uintptr_t kPageBytes = 4096;

  // The kernel reads a new signal mask before it finds that the operation is invalid.
  bool page_readable(uintptr_t page) {
    if (page == 0) return false;
    uintptr_t& known = readable_pages_[page % readable_pages_.size()];
    if (known == page) return true;
    if (syscall(SYS_rt_sigprocmask, -1, page * kPageBytes, nullptr, sizeof(uint64_t)) == 0 || errno != EINVAL)
      return false;
    known = page;
    return true;
  }

  uintptr_t trusted_start_ = 0;
  uintptr_t trusted_end_ = 0;
  std::array<uintptr_t, 16> readable_pages_{};
};

}  // namespace warpglass::collect::cpu
