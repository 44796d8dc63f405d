// What `container` and `record --host` run in the container or on the server.
#include <cstdlib>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "record/away/run_folder.h"
#include "record/remote/remote.h"
#include "record/remote/server.h"

namespace warpglass::cli {

int run_far_side(const std::vector<std::string>& words) {
  const auto is = [&](const char* verb, size_t least) { return words.size() >= least && words[0] == verb; };
  if (is("record", 3)) {
    const RecordRequest request = record_request({words.begin() + 2, words.end()});
    const record::Outcome outcome = record::RunFolder(words[1]).record(request.options, request.words);
    // As engines give it, and since a container's first process cannot die of its own signal.
    return outcome.signal != 0 ? 128 + outcome.signal : outcome.exit_code;
  }
  if (is("signal", 3)) {
    record::RunFolder(words[1]).signal(static_cast<int>(std::strtol(words[2].c_str(), nullptr, 10)));
  } else if (is("send", 2)) {
    record::send_reports(record::RunFolder(words[1]));
  } else if (is("receive", 3)) {
    record::receive_installation(words[1], words[2]);
  } else {
    throw Error("only Warpglass runs {}; use `warpglass container` or `warpglass record --host`", record::kFarCommand);
  }
  return 0;
}

}  // namespace warpglass::cli
