// The entry point behind start() and stop() in the Python package, which needs no CUDA.
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>

#include "collect/attachment.h"
#include "collect/capture.h"
#include "collect/guard.h"
#include "collect/settings.h"

namespace warpglass::collect {
namespace {

bool set_own_window(bool open) {
  static std::atomic<bool> current = false;
  if (current.exchange(open) == open) return false;
  open ? hold_window() : release_window();
  return true;
}

// As `warpglass start` and `stop` do.
bool command_record(spool::Request::Kind command) {
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (connection < 0) return false;
  const sockaddr_un address = spool::socket_address(settings().socket);
  const spool::Request request{command, -1};
  char answer = 0;
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(connection, &request, sizeof request, MSG_NOSIGNAL) > 0) {
    while (recv(connection, &answer, 1, 0) < 0 && errno == EINTR) continue;
  }
  close(connection);
  return answer == '+';  // see Arrival::reply
}

}  // namespace
}  // namespace warpglass::collect

// Returns 1 if it opened or closed a window.
extern "C" [[gnu::visibility("default")]] int warpglass_set_recording(int on) {
  using namespace warpglass;
  using namespace warpglass::collect;
  const Unobserved unobserved;
  if (settings().has(spool::kOpenAtStart) || attached_spool() == nullptr) return 0;
  if (settings().has(spool::kCaptureApi)) return set_own_window(on != 0) ? 1 : 0;
  return command_record(on != 0 ? spool::Request::kStart : spool::Request::kStop) ? 1 : 0;
}
