// The library that --cpu preloads. It stands between the program and the C library, and leaves all else to the
// collector. The program's cancellation and longjmp may pass through any of it, so nothing here has a destructor.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "collect/cpu/hooks.h"

// Gives a function the name of one in the C library, without clashing with the declaration in its headers.
#define WARPGLASS_REPLACES(name) __asm__(#name) __attribute__((visibility("default")))

namespace warpglass::collect::cpu::shim {

// Null until sampling has started, and for good if it could not.
extern std::atomic<const Hooks*> hooks;

// The function that a replacement stands for. It is looked up on first use, which can be before any constructor.
template <class Function>
class Original {
 public:
  constexpr explicit Original(const char* name, const char* version = nullptr) : name_(name), version_(version) {}

  // Null if this C library has none.
  Function* get() {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) {
      address = version_ != nullptr ? dlvsym(RTLD_NEXT, name_, version_) : dlsym(RTLD_NEXT, name_);
      address_.store(address, std::memory_order_relaxed);
    }
    return reinterpret_cast<Function*>(address);
  }
  bool is_known() const { return address_.load(std::memory_order_relaxed) != nullptr; }
  const char* name() const { return name_; }

 private:
  const char* name_;
  const char* version_;
  std::atomic<void*> address_ = nullptr;
};

// Each looks its originals up now: later that might be in a signal handler.
void prepare_blocking_calls();
void install_signal_handler();

}  // namespace warpglass::collect::cpu::shim
