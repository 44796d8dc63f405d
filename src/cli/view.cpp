#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/job_choice.h"
#include "cli/viewer_reports.h"
#include "record/output/output_name.h"
#include "record/remote/ssh.h"
#include "record/remote/tunnel.h"
#include "serve/http/server.h"

namespace warpglass::cli {
namespace {

struct Options {
  std::vector<std::string> files;
  serve::ServerOptions server;
  ViewerFlags viewer;
  JobChoice job;
  std::string sql_limit;
  bool no_open = false;
};

std::string variable(const char* name) {
  const char* value = getenv(name);
  return value == nullptr ? "" : value;
}

bool is_every_address(const std::string& address) { return address == "0.0.0.0" || address == "::"; }
bool is_loopback(const std::string& address) {
  return address.starts_with("127.") || address == "::1" || address == "localhost";
}
bool has_desktop() {
  return variable("SSH_CONNECTION").empty() && !(variable("DISPLAY") + variable("WAYLAND_DISPLAY")).empty();
}

// As it stands in a URL.
std::string host_to_ask(const std::string& address) {
  if (is_every_address(address)) return "127.0.0.1";
  return address.find(':') == std::string::npos ? address : '[' + address + ']';
}

void tell_how_to_reach(const serve::Server& server, const serve::ServerOptions& options) {
  const int port = server.port();
  if (!is_loopback(options.address)) {
    tell(fmt::format("other machines can reach port {}; the token keeps them out, but nothing is encrypted", port));
  } else if (!has_desktop()) {
    const passwd* user = getpwuid(getuid());
    const std::string login = (user == nullptr ? "" : user->pw_name + std::string("@")) + record::host_name();
    const std::string host = host_to_ask(options.address);
    const std::string near_end = host == "127.0.0.1" ? "" : host + ':';
    const std::string tunnel = fmt::format("{}{}:{}:{}", near_end, port, host, port);
    tell("from another machine, first run this there: " +
         shell_join(std::vector<std::string>{"ssh", "-N", "-L", tunnel, login}));
  }
  if (const std::string prefix = variable("JUPYTERHUB_SERVICE_PREFIX"); !prefix.empty())
    tell(fmt::format("under Jupyter's proxy the path is {}proxy/{}/{}/", prefix, port, server.token()));
}

// In a process group of its own, so that Ctrl-C here does not close the browser. Without one, the printed address
// serves.
void open_browser(std::string url) {
  std::string opener = "xdg-open";
  const std::array<char*, 3> words = {opener.data(), url.data(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {0, 1, 2}) posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  posix_spawnp(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

// The first signal lets the answers in progress end, and a second ends the program at once.
void serve_until_signalled(serve::Server& server, const serve::OpenReports& reports, const sigset_t& endings) {
  std::thread serving([&] { server.run(reports); });
  int number = 0;
  sigwait(&endings, &number);
  pthread_sigmask(SIG_UNBLOCK, &endings, nullptr);
  server.stop();
  serving.join();
}

void offer(const std::string& url, const Options& options) {
  if (!options.no_open && has_desktop() && isatty(STDOUT_FILENO) != 0) open_browser(url);
}

void announce(const std::string& url) {
  tell("open this address in a browser; Ctrl-C ends the viewer");
  write_all(STDOUT_FILENO, url + '\n');
}

int run_on_server(const Options& options) {
  if (options.server.address != serve::ServerOptions().address || !options.server.allowed_hosts.empty())
    throw Error("a tunnel serves only this machine: leave out --listen and --allow-host");
  std::vector<std::string> words;
  if (!options.sql_limit.empty()) words.push_back("--sql-limit=" + options.sql_limit);
  if (options.job.number) words.push_back(fmt::format("--job={}", *options.job.number));
  if (options.viewer.one_run) words.emplace_back("--one-run");
  for (const std::string& root : options.viewer.source_roots) words.insert(words.end(), {"--source-root", root});
  std::string destination;
  for (const std::string& file : options.files) {
    const auto place = record::RemotePlace::is_one(file) ? record::RemotePlace::parse(file) : record::RemotePlace();
    if (place.destination.empty() || (!destination.empty() && place.destination != destination))
      throw Error("the files must all be here, or all on one server; copy '{}' to where the others are", file);
    destination = place.destination;
    words.push_back(place.path.empty() || place.path.starts_with('-') ? "./" + place.path : place.path);
  }
  return record::view_through_tunnel(destination, words, options.server.port, [&](const std::string& url) {
    offer(url, options);
    announce(url);
  });
}

int run(Options options) {
  if (options.files.empty()) throw Error("no report was given; write `warpglass view FILE.wgr`");
  if (std::ranges::any_of(options.files, record::RemotePlace::is_one)) return run_on_server(options);
  serve::ServerOptions& served = options.server;
  served.settings.source_roots = options.viewer.source_roots;
  if (!options.sql_limit.empty()) served.settings.sql_limit_ns = parse_duration(options.sql_limit, "--sql-limit");
  if (served.settings.sql_limit_ns == 0) throw Error("--sql-limit must be more than 0");
  if (served.address.empty()) throw Error("--listen needs an address, such as 0.0.0.0");
  if (!is_loopback(served.address)) {
    served.allowed_hosts.push_back(record::host_name());
    if (!is_every_address(served.address)) served.allowed_hosts.push_back(host_to_ask(served.address));
  }
  serve::Server server(served);
  const serve::OpenReports reports = open_for_viewer(options.job.narrow(options.files), options.viewer);

  const std::string url = fmt::format("http://{}:{}/{}/", host_to_ask(served.address), server.port(), server.token());
  offer(url, options);
  sigset_t endings;
  sigemptyset(&endings);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&endings, number);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  if (variable(record::kTunnelledVariable).empty()) {
    tell_how_to_reach(server, served);
    announce(url);
  } else {
    write_all(STDOUT_FILENO, url + '\n');
  }
  serve_until_signalled(server, reports, endings);
  return 0;
}

}  // namespace

Action declare_view(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals(
      "FILE", options->files,
      "Reports, other profilers' files or folders, here or as USER@SERVER:PATH; separate runs can be compared");
  arguments.option("--port", "N", options->server.port, "The port; 0 for any (default: the first free one from 7420)");
  arguments.option("--listen", "ADDRESS", options->server.address,
                   "Listen there, as 0.0.0.0 in a container (default: 127.0.0.1)");
  arguments.repeated("--allow-host", "NAME", options->server.allowed_hosts,
                     "A name under which a proxy, such as Jupyter's, shows the viewer; may be repeated");
  arguments.option("--sql-limit", "TIME", options->sql_limit, "Stop an SQL query after this long (default: 30s)");
  arguments.flag("--no-open", options->no_open, "Do not start a browser");
  options->viewer.declare(arguments);
  options->job.declare(arguments);
  arguments.footer("The address goes to standard output.\nExample: warpglass view before.wgr after.wgr");
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
