#include "record/drain/directive_lines.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/file.h"
#include "base/words.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kLargestSource = 8 << 20;
constexpr int64_t kMostLinesAway = 30;

constexpr std::string_view kFunctionEnd = "}";

// Empty if the line has no directive.
std::string kind_of(std::string line) {
  if (line.starts_with(kFunctionEnd)) return std::string(kFunctionEnd);
  if (line.size() > 1000 || (line.find('#') == std::string::npos && line.find('$') == std::string::npos)) return "";
  line = lower_case(line);
  std::ranges::replace(line, '#', ' ');
  std::ranges::replace(line, '(', ' ');
  std::istringstream words(line);
  std::string word;
  words >> word;
  const bool is_of_c = word == "pragma" && words >> word && word == "omp";
  if (!(is_of_c || word == "!$omp" || word == "c$omp" || word == "*$omp") || !(words >> word)) return "";
  const auto as_category = [](const std::string& name) { return name == "for" || name == "do" ? "loop" : name; };
  if (word != "parallel") return as_category(word);
  words >> word;
  return as_category(word) == "loop" || word == "sections" ? "parallel " + as_category(word) : "parallel";
}

}  // namespace

void DirectiveLines::read(const std::string& binary, const std::string& file) {
  if (binary == binary_ && file == file_) return;
  binary_ = binary;
  file_ = file;
  directives_.clear();
  std::error_code error;
  if (!fs::is_regular_file(file, error) || fs::file_size(file, error) > kLargestSource ||
      fs::last_write_time(file, error) > fs::last_write_time(binary, error)) {
    return;
  }
  std::istringstream source(read_file(file).value_or(""));
  int64_t number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (std::string kind = kind_of(line); !kind.empty()) directives_.push_back({number, std::move(kind)});
  }
}

// The calls of several `single` in a row may all have one line.
int64_t DirectiveLines::following(int64_t line, std::string_view category) {
  std::vector<int64_t> found;
  for (auto at = std::ranges::upper_bound(directives_, line, {}, &Directive::line); at != directives_.end(); ++at) {
    if (at->line - line > kMostLinesAway || at->kind.starts_with("parallel") || at->kind == kFunctionEnd) break;
    if (at->kind == category) found.push_back(at->line);
  }
  if (found.empty()) return line;
  return found[category == "loop" ? 0 : calls_[{file_, line, std::string(category)}]++ % found.size()];
}

int64_t DirectiveLines::find(const std::string& binary, const std::string& file, int64_t line,
                             std::string_view category, From from) {
  if (from != From::kBody && category != "loop" && category != "single" && category != "sections") return line;
  read(binary, file);
  auto before = std::ranges::upper_bound(directives_, line, {}, &Directive::line);
  if (from == From::kBody) {
    while (before != directives_.begin() && line - (--before)->line <= kMostLinesAway) {
      if (category == "task" ? before->kind == "task" : before->kind.starts_with("parallel")) return before->line;
    }
    return line;
  }
  if (before != directives_.begin()) {
    const Directive& last = *--before;
    const bool is_combined = from == From::kCallInBody && last.kind == "parallel " + std::string(category);
    // A loop's call may have the line of its head.
    if (is_combined || (last.kind == category && line - last.line <= (category == "loop" ? 1 : 0))) return last.line;
  }
  return following(line, category);
}

}  // namespace warpglass::record
