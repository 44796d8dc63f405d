#include <cstdio>
#include <memory>

#include "base/error.h"
#include "cli/commands.h"
#include "record/control/listener.h"

namespace warpglass::cli {
namespace {

Action declare_command(Arguments& arguments, spool::Request::Kind command) {
  auto sessions = std::make_shared<std::vector<std::string>>();
  arguments.positionals("SESSION", *sessions,
                        "The pid of `record`, or its --session name; needed only if several are running");
  return [sessions, command] {
    if (sessions->size() > 1) throw Error("name one recording, not {}", sessions->size());
    const std::string answer = record::send_command(command, sessions->empty() ? "" : sessions->front());
    if (!answer.empty()) std::puts(answer.c_str());
    return 0;
  };
}

}  // namespace

Action declare_start(Arguments& arguments) {
  arguments.footer("Returns once every process of the program is being recorded.");
  return declare_command(arguments, spool::Request::kStart);
}

Action declare_stop(Arguments& arguments) {
  arguments.footer("Returns once the window's report is finished, and prints its path. The program runs on.");
  return declare_command(arguments, spool::Request::kStop);
}

}  // namespace warpglass::cli
