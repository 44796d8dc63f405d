#include "record/process_status.h"

#include <unistd.h>

#include <iterator>
#include <sstream>
#include <vector>

#include "base/file.h"
#include "base/units.h"

namespace warpglass::record {

std::optional<ProcessStatus> read_process_status(int32_t pid) {
  const std::string folder = "/proc/" + std::to_string(pid);
  const std::string stat = read_file(folder + "/stat").value_or("");
  // The command's name is in parentheses and may hold anything. Fields are numbered as in proc(5).
  std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(after_name), {});
  if (fields.size() < 26) return std::nullopt;
  const auto number = [&](size_t field) { return std::strtoll(fields[field - 3].c_str(), nullptr, 10); };
  const int64_t tick_ns = kSecond / sysconf(_SC_CLK_TCK);

  // After pthread_exit in `main` a process shows as a zombie while its other threads run on.
  ProcessStatus status{number(22),
                       number(28),
                       (fields[0] == "Z" || fields[0] == "X") && number(20) <= 1,
                       {0, number(14) * tick_ns, number(15) * tick_ns},
                       static_cast<int32_t>(number(4))};
  const std::string details = read_file(folder + "/status").value_or("");
  constexpr std::string_view kPeak = "VmHWM:";
  if (const size_t at = details.find(kPeak); at != std::string::npos) {
    status.usage.max_rss_bytes = std::strtoll(&details[at + kPeak.size()], nullptr, 10) * 1024;
  }
  return status;
}

}  // namespace warpglass::record
