// Header-only, so that the injected library can use it without linking the rest of this folder.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <string>

namespace warpglass {

// A library opened at run time. It is never closed: vendor libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  SharedLibrary() = default;

  static SharedLibrary open(const std::string& name) { return {name, 0}; }
  static SharedLibrary already_loaded(const std::string& name) { return {name, RTLD_NOLOAD}; }

  // A library in this one's folder, or in that of the file it is a link to, or else wherever the loader finds it.
  SharedLibrary open_neighbour(const std::string& name) const {
    link_map* loaded = nullptr;
    const bool found = handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0;
    const std::string path = found ? loaded->l_name : "";
    std::array<char, PATH_MAX> target{};
    for (const std::string& file : {path, std::string(realpath(path.c_str(), target.data()) ? target.data() : "")}) {
      if (SharedLibrary neighbour = open(file.substr(0, file.rfind('/') + 1) + name)) return neighbour;
    }
    return open(name);
  }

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
