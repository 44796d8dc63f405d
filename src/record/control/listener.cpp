#include "record/control/listener.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/error.h"
#include "record/control/session_folder.h"

namespace warpglass::record {
namespace {

using spool::Request;

// The rest wait in the backlog, and cost no descriptor. A spool that arrives when none is free would be lost.
constexpr size_t kMaxSilentConnections = 256;
constexpr size_t kMaxArrivals = 4;
constexpr char kSucceeded = '+';

// False if it has said nothing yet.
bool receive(Descriptor& connection, std::vector<Arrival>& arrivals) {
  Arrival arrival{};
  iovec content{&arrival.request, sizeof arrival.request};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &content, 1, control.data(), control.size(), 0};
  const ssize_t size = recvmsg(connection.get(), &message, MSG_CMSG_CLOEXEC);
  if (size < 0) return errno != EAGAIN && errno != EINTR;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message); rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int file = -1;
    std::memcpy(&file, CMSG_DATA(rights), sizeof file);
    arrival.spool_file = Descriptor(file);
  }
  ucred peer{};
  socklen_t peer_size = sizeof peer;
  if (size != sizeof(Request) || getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0)
    return true;
  arrival.pid = peer.pid;
  arrival.connection = std::move(connection);
  arrivals.push_back(std::move(arrival));
  return true;
}

SessionEntry choose_session(const std::string& wanted) {
  const std::vector<SessionEntry> running = running_sessions();
  if (running.empty())
    throw Error("no recording of yours is running on this host; start one with `warpglass record --paused -- PROGRAM`");
  std::string choices;
  for (const SessionEntry& session : running) {
    if (wanted.empty() ? running.size() == 1 : wanted == session.name || wanted == std::to_string(session.pid))
      return session;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ",
                           session.name.empty() ? std::to_string(session.pid) : session.name);
  }
  if (wanted.empty()) throw Error("several recordings are running; name one of them: {}", choices);
  throw Error("no recording is called '{}'; running now: {}", wanted, choices);
}

}  // namespace

void Arrival::reply(bool succeeded, const std::string& text) const {
  const std::string message = (succeeded ? kSucceeded : '-') + text;
  send(connection.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

Listener::Listener(std::string path)
    : path_(std::move(path)), socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const sockaddr_un address = spool::socket_address(path_);
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    throw Error("cannot listen on {}: {}", path_, errno_text(errno));
  }
  chmod(path_.c_str(), 0666);
}

Listener::~Listener() { unlink(path_.c_str()); }

void Listener::add_descriptors(std::vector<pollfd>& watched) const {
  watched.push_back({socket_.get(), POLLIN, 0});
  for (const Descriptor& connection : connections_) watched.push_back({connection.get(), POLLIN, 0});
}

std::vector<Arrival> Listener::take_arrivals() {
  std::vector<Arrival> arrivals;
  const auto hear = [&](Descriptor connection) {
    if (!receive(connection, arrivals)) connections_.push_back(std::move(connection));
  };
  for (Descriptor& connection : std::exchange(connections_, {})) hear(std::move(connection));
  while (arrivals.size() < kMaxArrivals && connections_.size() < kMaxSilentConnections) {
    Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) break;
    hear(std::move(connection));
  }
  return arrivals;
}

std::string send_command(Request::Kind command, const std::string& session) {
  const SessionEntry entry = choose_session(session);
  const Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const sockaddr_un address = spool::socket_address(entry.socket);
  const Request request{command, -1};
  std::array<char, 8192> answer{};
  ssize_t size = 0;
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(connection.get(), &request, sizeof request, MSG_NOSIGNAL) > 0) {
    size = recv(connection.get(), answer.data(), answer.size(), 0);
  }
  if (size <= 0) throw Error("the recording (process {}) ended without answering", entry.pid);
  std::string text(answer.data() + 1, size - 1);
  if (answer[0] != kSucceeded) throw Error("{}", text);
  return text;
}

}  // namespace warpglass::record
