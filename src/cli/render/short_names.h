#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace warpglass::cli {

// Fits the names of one column into its width, so that different names stay different.
class ShortNames {
 public:
  // `names` are those known so far, made printable. `symbols` says that they are C++ names.
  ShortNames(std::span<const std::string> names, size_t width, bool symbols);

  std::string shorten(const std::string& name);

 private:
  // Names that begin alike, and how many of them have each later word.
  struct Family {
    size_t instances = 0;
    std::map<std::string, size_t, std::less<>> words;

    std::string telling_words(std::span<const std::string_view> all, size_t width) const;
  };

  std::string fit_symbol(const std::string& name) const;

  size_t width_;
  bool symbols_;
  std::map<std::string, Family, std::less<>> families_;
  std::unordered_map<uint64_t, std::string> shortened_;  // by the hash of the whole name
  std::set<std::string> taken_;
};

// A C++ name without return type, parameters or namespaces: "fill<float>" from "void ns::fill<float>(float*)".
std::string bare_symbol(std::string_view name);

}  // namespace warpglass::cli
