#include "base/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpglass {

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;  // or a kernel called `f` would become `float`
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          std::free);
  return plain ? plain.get() : name;
}

}  // namespace warpglass
