// libotf2's ways, made fit for C++.
#pragma once

#include <otf2/otf2.h>

#include <exception>
#include <memory>
#include <string>

namespace warpglass::importer {

template <auto kFree, class T>
auto owned(T* pointer) {
  const auto free = [](T* held) { kFree(held); };
  return std::unique_ptr<T, decltype(free)>(pointer);
}

// The base of what takes libotf2's callbacks. An exception must not pass through its C code, so it is kept for later.
class Otf2Listener {
 public:
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  template <class Work>
  OTF2_CallbackCode guarded(Work work) {
    try {
      work();
      return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      failure_ = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace warpglass::importer
