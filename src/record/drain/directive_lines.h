#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::record {

// Finds an OpenMP directive in its source file, from the line that the debug information gives for it.
class DirectiveLines {
 public:
  enum class From : uint8_t {
    kBody,        // the start of the function that its body became
    kCall,        // the call into the runtime, which has the line of the code before it
    kCallInBody,  // likewise, inside such a function
  };

  // `line` itself if no such directive is near, or the source is missing or newer than the binary. Ask once for
  // each place in the code, in the order in which they first run.
  int64_t find(const std::string& binary, const std::string& file, int64_t line, std::string_view category, From from);

 private:
  struct Directive {
    int64_t line;
    std::string kind;  // a category, or `parallel` and one
  };

  void read(const std::string& binary, const std::string& file);
  int64_t following(int64_t line, std::string_view category);

  std::string binary_;
  std::string file_;
  std::vector<Directive> directives_;                                      // of that file
  std::map<std::tuple<std::string, int64_t, std::string>, size_t> calls_;  // so far, by file, line and category
};

}  // namespace warpglass::record
