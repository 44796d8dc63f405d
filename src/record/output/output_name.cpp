#include "record/output/output_name.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace warpglass::record {
namespace {

constexpr std::string_view kExtension = ".wgr";

// Takes "{NAME}" off the front of `rest`.
std::string take_variable(std::string_view& rest) {
  const size_t close = rest.find('}');
  if (!rest.starts_with('{') || close == std::string_view::npos) throw Error("-o: write %q as %q{{VARIABLE}}");
  const std::string name(rest.substr(1, close - 1));
  rest.remove_prefix(close + 1);
  const char* value = std::getenv(name.c_str());
  if (value == nullptr)
    throw Error("-o: the environment variable {} is not set; set it, or leave out %q{{{}}}", name, name);
  return value;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

OutputName::OutputName(std::string_view pattern, int64_t pid) {
  for (size_t at = 0; (at = pattern.find('%')) != std::string_view::npos;) {
    stem_ += pattern.substr(0, at);
    const std::string_view placeholder = pattern.substr(at, 2);
    pattern.remove_prefix(at + placeholder.size());
    if (placeholder == "%h") {
      stem_ += host_name();
    } else if (placeholder == "%p") {
      stem_ += std::to_string(pid);
    } else if (placeholder == "%q") {
      stem_ += take_variable(pattern);
    } else if (placeholder == "%i" || placeholder == "%%") {
      stem_ += placeholder == "%i" ? '\0' : '%';
    } else {
      throw Error("-o: '{}' is not a placeholder; use %h, %p, %i, %q{{VARIABLE}}, or %% for a percent sign",
                  placeholder);
    }
  }
  stem_ += pattern;
  std::error_code ignored;
  special_file_ = !numbered() && std::filesystem::is_other(stem_, ignored);
  if (!special_file_ && stem_.ends_with(kExtension)) stem_.resize(stem_.size() - kExtension.size());
  const std::string file = std::filesystem::path(stem_).filename();
  if (file.empty() || file == "." || file == "..") {
    throw Error("-o: '{}' has no file name; give one, as in {}", stem_,
                (std::filesystem::path(stem_) / "run").string());
  }
}

bool OutputName::numbered() const { return stem_.find('\0') != std::string::npos; }

std::string OutputName::path(int64_t number) const {
  if (special_file_) return stem_;
  std::string path;
  for (const char c : stem_) path += c == '\0' ? std::to_string(number) : std::string(1, c);
  if (!numbered() && number > 1) path += "." + std::to_string(number);
  return path += kExtension;
}

std::string as_pattern(std::string_view path) {
  std::string pattern;
  for (const char c : path) pattern.append(c == '%' ? 2 : 1, c);
  return pattern;
}

}  // namespace warpglass::record
