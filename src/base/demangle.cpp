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

std::string_view without_parameters(std::string_view name) {
  if (!name.ends_with(')') && !name.ends_with(") const")) return name;
  int depth = 0;
  for (size_t at = name.size(); at-- > 1;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name[at - 1] == ' ' ? name : name.substr(0, at);
  }
  return name;
}

std::string function_of(std::string_view name) {
  if (!name.ends_with(')') && !name.ends_with('>')) return std::string(name);
  std::string outside;
  int depth = 0;
  for (const char c : name) {
    if (c == '(' || c == '<') ++depth;
    if (depth == 0) outside += c;
    if ((c == ')' || c == '>') && depth > 0) --depth;
  }
  outside.erase(0, outside.find_last_of(": ") + 1);
  return outside.empty() ? std::string(name) : outside;
}

}  // namespace warpglass
