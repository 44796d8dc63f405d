#include "formats/import/text/lines.h"

#include <algorithm>

#include "base/text.h"
#include "formats/import/io/decimal.h"

namespace warpglass::importer {

namespace {

// Takes out what a terminal or a web page adds to text: colours, and spaces that do not break.
void clean(std::string& line) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  if (line.find('\x1b') == std::string::npos && line.find(kNoBreakSpace) == std::string::npos) return;
  std::string cleaned;
  for (std::string_view rest = line; !rest.empty();) {
    size_t size = 1;
    if (rest.starts_with("\x1b[")) {
      size += std::min(rest.find_first_not_of("0123456789;?", 2), rest.size() - 1);
    } else if (rest.starts_with(kNoBreakSpace)) {
      size = kNoBreakSpace.size();
      cleaned += ' ';
    } else {
      cleaned += rest[0];
    }
    rest.remove_prefix(size);
  }
  line = std::move(cleaned);
}

}  // namespace

// The rest of a line past the limit is dropped: no table has one, but a program's output may.
bool Lines::read_line() {
  constexpr size_t kLongestLine = size_t{4} << 20;
  text_.clear();
  ++number_;
  for (std::string_view block = stream_.peek(1); !block.empty(); block = stream_.peek(1)) {
    const size_t size = std::ranges::find_if(block, [](char c) { return c == '\n' || c == '\r'; }) - block.begin();
    text_ += block.substr(0, std::min(size, kLongestLine - text_.size()));
    stream_.skip(size);
    if (size == block.size()) continue;
    stream_.skip(stream_.peek(2).starts_with("\r\n") ? 2 : 1);
    return true;
  }
  is_open_ = true;
  return !text_.empty();
}

void Lines::keep_warning(std::string_view message) {
  constexpr size_t kMostWarnings = 100;
  constexpr size_t kLongestWarning = 1000;
  if (message.starts_with("Sampled: ")) return;
  if (warnings_.size() >= kMostWarnings) message = "the profiler's output has more warnings than are shown here";
  warnings_.emplace(message.substr(0, kLongestWarning));
}

bool Lines::take_remark() {
  constexpr size_t kLongestTag = 12;
  constexpr size_t kLongestRemark = 300;
  std::string_view line = trimmed(text_);
  if (line.starts_with('"')) line.remove_prefix(1);  // a spreadsheet has saved it as a cell
  const size_t close = line.find("== ", 2);
  if (!line.starts_with("==") || close > kLongestTag) return false;
  const std::string_view tag = line.substr(2, close - 2);
  const std::string_view words = line.substr(close + 3, kLongestRemark);
  const int64_t pid = parse_decimal(tag);
  const bool is_error = tag == "ERROR" || (words.starts_with("Error") && (pid != report::kNull || tag.ends_with('=')));
  if (pid == report::kNull && !is_error && tag != "PROF" && tag != "WARNING") return false;

  remarks_.in_api_calls = words.starts_with("API calls");
  if (words.ends_with(" result:")) remarks_.in_ranges = words.starts_with("NVTX");
  remarks_.is_sample |= words.starts_with("Sampled: ") || words.starts_with("Warning: Sampled: ");
  if (tag == "WARNING") keep_warning(line.substr(close + 3));
  if (constexpr std::string_view kLead = "Warning: "; words.starts_with(kLead))
    keep_warning(line.substr(close + 3 + kLead.size()));
  if (remarks_.first.empty()) remarks_.first = words;
  if (is_error && remarks_.first_error.empty()) remarks_.first_error = words;
  if (constexpr std::string_view kLead = "Profiling application: "; words.starts_with(kLead)) {
    remarks_.pid = pid;
    remarks_.command = words.substr(kLead.size());
  }
  return true;
}

void Lines::advance() {
  do {
    at_end_ = !read_line();
    clean(text_);
  } while (!at_end_ && take_remark());
}

}  // namespace warpglass::importer
