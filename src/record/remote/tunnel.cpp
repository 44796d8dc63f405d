#include "record/remote/tunnel.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <list>

#include "base/error.h"
#include "record/launch/child.h"
#include "record/remote/file_stream.h"
#include "record/remote/server.h"

namespace warpglass::record {
namespace {

constexpr std::string_view kLoopback = "http://127.0.0.1:";
constexpr int kUsualPort = 7420;
constexpr int kPortsToTry = 100;
constexpr size_t kMostConnections = 64;

std::pair<Descriptor, int> listen_here(std::optional<int64_t> wanted) {
  if (wanted && (*wanted < 0 || *wanted > UINT16_MAX))
    throw Error("--port: {} is not a port; give one up to 65535, or 0 for any", *wanted);
  for (auto port = static_cast<int>(wanted.value_or(kUsualPort));; ++port) {
    Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener.get(), general, size) == 0 && listen(listener.get(), SOMAXCONN) == 0 &&
        getsockname(listener.get(), general, &size) == 0) {
      return {std::move(listener), ntohs(address.sin_port)};
    }
    if (wanted || errno != EADDRINUSE || port == kUsualPort + kPortsToTry)
      throw Error("cannot listen on port {}: {}; choose another with --port, or 0 for any", port, errno_text(errno));
  }
}

// What follows kLoopback, as in "4000/TOKEN/". Empty if the viewer has ended without giving one.
std::string read_address(int output) try {
  for (StreamReader lines(output);;) {
    const std::string line = lines.line();
    if (const size_t at = line.rfind(kLoopback); at != std::string::npos) return line.substr(at + kLoopback.size());
  }
} catch (const Error&) {
  return "";
}

// Returns whether a signal ended it, and not the viewer.
bool carry(const Descriptor& listener, const std::vector<std::string>& forwarding, Child& viewer,
           const sigset_t& endings, const HeldSignals& held) {
  const Descriptor signals(signalfd(-1, &endings, SFD_CLOEXEC | SFD_NONBLOCK));
  std::list<Child> carriers;
  for (signalfd_siginfo unused{}; read(signals.get(), &unused, sizeof unused) <= 0;) {
    if (viewer.status_if_ended()) return false;
    held.check();
    carriers.remove_if([](Child& carrier) { return carrier.status_if_ended().has_value(); });
    const bool has_room = carriers.size() < kMostConnections;
    std::array<pollfd, 2> watched = {{{signals.get(), POLLIN, 0}, {has_room ? listener.get() : -1, POLLIN, 0}}};
    poll(watched.data(), watched.size(), 50);
    if (const Descriptor browser(has_room ? accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC) : -1); browser)
      carriers.emplace_back(forwarding, Child::Setup{{browser.get(), browser.get(), Child::kNothing}});
  }
  return true;
}

}  // namespace

int view_through_tunnel(const std::string& destination, std::vector<std::string> arguments, std::optional<int64_t> port,
                        const std::function<void(const std::string&)>& on_ready) {
  const auto [listener, near_port] = listen_here(port);
  const HeldSignals held;
  const Server server(destination);
  held.check();

  // The viewer ends when its input does, and so with us, however we end.
  arguments.insert(arguments.begin(), {"view", "--port", "0", "--no-open"});
  const std::string script = fmt::format("exec 3<&0; (cat <&3; kill $$) >/dev/null 2>&1 & export {}=1; {}",
                                         kTunnelledVariable, server.warpglass(arguments));
  auto [from_us, to_viewer] = make_pipe();
  auto [from_viewer, to_us] = make_pipe();
  Child viewer(server.ssh().running(script), {{from_us.get(), to_us.get(), Child::kOurs}});
  from_us = {};
  to_us = {};
  const std::string address = read_address(from_viewer.get());
  if (address.find('/') == std::string::npos) return viewer.wait();

  const std::vector<std::string> forwarding =
      server.ssh().forwarding(static_cast<int>(std::strtol(address.c_str(), nullptr, 10)));
  if (output_of(forwarding).status != 0) {
    throw Error(
        "{} does not let ssh forward ports (AllowTcpForwarding); copy the report here with scp, and view it here",
        destination);
  }
  sigset_t endings;
  sigemptyset(&endings);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&endings, number);
  sigprocmask(SIG_BLOCK, &endings, nullptr);
  on_ready(fmt::format("{}{}{}", kLoopback, near_port, address.substr(address.find('/'))));
  if (carry(listener, forwarding, viewer, endings, held)) return 0;
  // Ctrl-C ends ssh too, and that may be seen first.
  const timespec at_once{};
  if (sigtimedwait(&endings, nullptr, &at_once) > 0) return 0;
  held.check();
  throw Error("the viewer on {} has ended, or the connection was lost; run the command again", destination);
}

}  // namespace warpglass::record
