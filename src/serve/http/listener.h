// A narrow front for cpp-httplib, whose header is too slow to compile more than once.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace httplib {
class Server;
}

namespace warpglass::serve {

struct HttpRequest {
  std::string path;
  std::string host;
  std::optional<std::string> origin;
  std::map<std::string, std::string, std::less<>> parameters;  // of the query, and of a body in the same form
  std::function<bool()> client_left;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string type = "text/plain";
  std::string location;
};

// Takes GET and POST.
class Listener {
 public:
  // `handler` is called on several threads at once. Throws Error in a build without cpp-httplib.
  explicit Listener(const std::function<HttpResponse(const HttpRequest&)>& handler);

  // Port 0 is any that is free. Returns the port, or nothing with errno set.
  std::optional<int> bind(const std::string& address, int port);
  // Returns after stop(), once the handlers have.
  void run();
  // For another thread, while run() is being called.
  void stop();

 private:
  std::shared_ptr<httplib::Server> server_;
};

}  // namespace warpglass::serve
