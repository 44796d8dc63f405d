#include "formats/import/run/carried_warning.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "formats/import/io/decimal.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

// Takes "1,234 records lost: " off the front, where report::recording_warnings puts it.
int64_t take_lost(std::string_view& message) {
  const size_t digits = std::min(message.find_first_not_of("0123456789,"), message.size());
  for (const std::string_view words : {" records lost: ", " record lost: "}) {
    if (!message.substr(digits).starts_with(words)) continue;
    std::string number(message.substr(0, digits));
    std::erase(number, ',');
    const int64_t lost = parse_decimal(number);
    if (lost > 0) message.remove_prefix(digits + words.size());
    return lost;
  }
  return kNull;
}

}  // namespace

void carry_warning(RunBuilder& run, std::string_view code, std::string_view message, bool incomplete) {
  if (code.empty() || message.empty()) return;
  // Of notes with one code, a report keeps one for each recording.
  const std::string recording = fmt::format("{:016x}", hash_bytes(message));
  const int64_t lost = take_lost(message);
  run.writer().add(report::Notes::Row{kNull, code.substr(0, report::kMaxTextBytes), recording,
                                      message.substr(0, report::kMaxTextBytes), incomplete ? 1 : 0, lost});
}

}  // namespace warpglass::importer
