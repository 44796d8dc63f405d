#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "base/file.h"
#include "spool/handshake.h"

namespace warpglass::record {

// A process's spool, or a command from `warpglass start` or `stop`.
struct Arrival {
  spool::Request request;
  int32_t pid;
  Descriptor spool_file;
  Descriptor connection;

  // The one answer to a command: what it prints, or the error that it fails with.
  void reply(bool succeeded, const std::string& text) const;
};

// The socket of a running `record`.
class Listener {
 public:
  explicit Listener(std::string path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  void add_descriptors(std::vector<pollfd>& watched) const;

  // A few at a time, in the order of their connections. Never blocks.
  std::vector<Arrival> take_arrivals();

 private:
  std::string path_;
  Descriptor socket_;
  std::vector<Descriptor> connections_;  // that have not spoken yet
};

// Sends kStart or kStop to the recording with that pid or name, or to the only one if `session` is empty. Returns its
// answer, or throws Error.
std::string send_command(spool::Request::Kind command, const std::string& session);

}  // namespace warpglass::record
