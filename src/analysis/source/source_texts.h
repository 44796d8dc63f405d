#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/source/profile.h"
#include "report/source_tables.h"
#include "report/warnings.h"

namespace warpglass::analysis::source {

// The lines of source files: from the report, or from below the roots. No other file is ever read.
class SourceTexts {
 public:
  SourceTexts(const report::Report& report, std::vector<std::string> roots);

  // NULL if it is not to be had.
  std::string_view line(const Place& place);

  // About the files that were asked for.
  std::vector<report::Warning> warnings() const;

 private:
  enum class Trouble : uint8_t { kMissing, kLeftOut, kDiffers, kCopyDiffers, kTouched, kUnchecked, kNotUtf8 };

  struct File {
    report::SourceFiles::Row recorded;
    std::map<int64_t, std::string_view> lines;
    std::vector<std::string> read;  // from a root
    bool settled = false;
  };

  void settle(std::string_view path, File& file);

  std::vector<std::string> roots_;
  std::map<std::string_view, File> files_;
  std::map<Trouble, std::vector<std::string>> troubles_;
};

// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& names);

}  // namespace warpglass::analysis::source
