#include "analysis/source/source_texts.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "report/report.h"
#include "report/source_file.h"

namespace warpglass::analysis::source {
namespace {

// 0 for the file that was compiled.
int doubt(std::string_view state) {
  if (state == "same") return 0;
  return state == "differs" ? 2 : 1;
}

// A copy has another time, and an edit may keep the size: the bytes that `record` saw tell those apart.
std::string_view state_of(const report::SourceFile& found, const report::SourceFiles::Row& recorded) {
  const std::string_view own = found.state({recorded.compiled_bytes, recorded.compiled_unix_ns});
  if (recorded.hash == kNull || recorded.state == "differs") return own;
  if (own == "same" && recorded.state != "same") return own;
  return found.hash() == recorded.hash ? recorded.state : "differs";
}

}  // namespace

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMost = 3;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMost); ++i) text += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kMost ? fmt::format("{} and {} more", text, names.size() - kMost) : text;
}

SourceTexts::SourceTexts(const report::Report& report, std::vector<std::string> roots) : roots_(std::move(roots)) {
  for (const auto& row : report.rows<report::SourceFiles>()) files_[row.file].recorded = row;
  for (const auto& row : report.rows<report::SourceText>()) files_[row.file].lines[row.line] = row.text;
}

void SourceTexts::settle(std::string_view path, File& file) {
  const report::SourceFiles::Row& recorded = file.recorded;
  std::string_view state = recorded.state;
  std::string shown(path);
  bool utf8 = recorded.utf8 != 0;
  const auto found = report::find_source_file(path, {recorded.compiled_bytes, recorded.compiled_unix_ns}, roots_);
  const std::string_view found_state = found ? state_of(*found, recorded) : "";
  if (found && (file.lines.empty() || doubt(found_state) < doubt(state))) {
    state = found_state;
    shown = found->path;
    utf8 = found->is_utf8();
    file.read = found->lines();
    file.lines.clear();
    for (size_t i = 0; i < file.read.size(); ++i) file.lines[static_cast<int64_t>(i) + 1] = file.read[i];
  } else if (found_state == "differs" && state != "differs") {
    troubles_[Trouble::kCopyDiffers].push_back(found->path);
  } else if (file.lines.empty()) {
    return troubles_[state == "missing" ? Trouble::kMissing : Trouble::kLeftOut].push_back(shown);
  }
  if (state == "differs") troubles_[Trouble::kDiffers].push_back(shown);
  if (state == "touched") troubles_[Trouble::kTouched].push_back(shown);
  if (state == "unchecked") troubles_[Trouble::kUnchecked].push_back(shown);
  if (!utf8) troubles_[Trouble::kNotUtf8].push_back(shown);
}

std::string_view SourceTexts::line(const Place& place) {
  if (!place.known()) return {};
  File& file = files_[place.file];
  if (!std::exchange(file.settled, true)) settle(place.file, file);
  const auto found = file.lines.find(place.line);
  return found == file.lines.end() ? std::string_view() : found->second;
}

std::vector<report::Warning> SourceTexts::warnings() const {
  struct Words {
    std::string_view code;
    std::string_view before;
    std::string_view after;
  };
  constexpr std::string_view kNameRoot =
      "Line numbers still hold; for the text, name a folder with a copy in --source-root";
  // In the order of Trouble.
  constexpr auto kWords = std::to_array<Words>({
      {"source_missing", "source was not found when the program was recorded", kNameRoot},
      {"source_left_out", "source is not in the report", kNameRoot},
      {"source_differs", "source differs from the one compiled", "The text shown may not be that of its line"},
      {"source_differs", "source differs from the one compiled", "The report's own copy is shown"},
      {"source_touched", "source has the size of the one compiled, but another time", "If it was edited, it differs"},
      {"source_unchecked", "source cannot be checked against the one compiled", "The compiler noted no size or time"},
      {"source_not_utf8", "source is not UTF-8", "Other bytes are shown as U+FFFD"},
  });
  std::vector<report::Warning> warnings;
  for (const auto& [trouble, paths] : troubles_) {
    const Words& words = kWords[static_cast<size_t>(trouble)];
    warnings.push_back({std::string(words.code), fmt::format("{}: {}. {}", words.before, some_of(paths), words.after)});
  }
  return warnings;
}

}  // namespace warpglass::analysis::source
