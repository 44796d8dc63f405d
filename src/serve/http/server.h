// The viewer's server: the page at /TOKEN/, and each route at /TOKEN/api/NAME. It reads no file by a request's word.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "serve/http/access.h"
#include "serve/http/listener.h"
#include "serve/route.h"

namespace warpglass::serve {

struct ServerOptions {
  std::string address = "127.0.0.1";
  std::optional<int64_t> port;  // 0 for any; without one, the first that is free from the usual on
  std::vector<std::string> allowed_hosts;
  Settings settings;
};

class Server {
 public:
  // Takes its port at once. Throws Error.
  explicit Server(ServerOptions options);

  int port() const { return port_; }
  const std::string& token() const { return access_.token(); }

  // Returns after stop(), which another thread calls.
  void run(const OpenReports& reports);
  void stop();

 private:
  int bind();
  HttpResponse respond(const HttpRequest& asked);
  std::string reply(std::string_view route, const HttpRequest& asked);

  const ServerOptions options_;
  const Access access_;
  Listener listener_;
  const int port_;
  const OpenReports* reports_ = nullptr;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::map<std::string, std::string> remembered_;  // by question
  size_t remembered_bytes_ = 0;
};

}  // namespace warpglass::serve
