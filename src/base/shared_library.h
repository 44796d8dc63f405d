// Header-only, so that the injected library can use it without linking the rest of this folder.
#pragma once

#include <dlfcn.h>

#include <string>

namespace warpglass {

// A library opened at run time. It is never closed: vendor libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  SharedLibrary() = default;

  static SharedLibrary open(const std::string& name) { return {name, 0}; }
  static SharedLibrary already_loaded(const std::string& name) { return {name, RTLD_NOLOAD}; }

  explicit operator bool() const { return handle_ != nullptr; }
  // Why it could not be opened.
  const std::string& error() const { return error_; }

  // Sets `function` to the symbol, or to null if the library lacks it.
  template <class Function>
  bool bind(Function*& function, const char* symbol) const {
    function = handle_ == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle_, symbol));
    if (function == nullptr) dlerror();  // or the program would find our error there
    return function != nullptr;
  }

 private:
  SharedLibrary(const std::string& name, int flags) : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | flags)) {
    const char* error = handle_ == nullptr ? dlerror() : nullptr;
    if (error != nullptr) error_ = error;
  }

  void* handle_ = nullptr;
  std::string error_;
};

}  // namespace warpglass
