#include "serve/http/listener.h"

#include "base/error.h"

#ifdef WARPGLASS_HAVE_HTTPLIB
#include <httplib.h>
#endif

namespace warpglass::serve {

#ifdef WARPGLASS_HAVE_HTTPLIB

namespace {

// A browser keeps six connections open, and each holds a thread.
constexpr size_t kThreads = 32;
constexpr size_t kMostBytesOfRequest = 1 << 20;

HttpRequest translated(const httplib::Request& request) {
  HttpRequest result{.path = request.path, .host = request.get_header_value("Host")};
  if (request.has_header("Origin")) result.origin = request.get_header_value("Origin");
  httplib::Params parameters = request.params;
  httplib::detail::parse_query_text(request.body, parameters);
  result.parameters.insert(parameters.begin(), parameters.end());
  result.client_left = request.is_connection_closed;
  return result;
}

}  // namespace

Listener::Listener(const std::function<HttpResponse(const HttpRequest&)>& handler)
    : server_(std::make_shared<httplib::Server>()) {
  const auto handle = [handler](const httplib::Request& request, httplib::Response& response) {
    HttpResponse given = handler(translated(request));
    response.status = given.status;
    if (!given.location.empty()) response.set_header("Location", given.location);
    response.set_content(std::move(given.body), given.type + "; charset=utf-8");
  };
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->Get(".*", handle).Post(".*", handle);
  server_->set_tcp_nodelay(true).set_keep_alive_max_count(SIZE_MAX).set_payload_max_length(kMostBytesOfRequest);
  server_->set_default_headers(
      {{"Cache-Control", "no-store"}, {"Referrer-Policy", "no-referrer"}, {"X-Content-Type-Options", "nosniff"}});
  // The library's default, SO_REUSEPORT, would let two viewers share a port and get each other's requests.
  server_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
}

std::optional<int> Listener::bind(const std::string& address, int port) {
  errno = 0;
  if (port == 0)
    port = server_->bind_to_any_port(address);
  else if (!server_->bind_to_port(address, port))
    port = -1;
  if (port > 0) return port;
  server_->stop();  // or it would refuse every later port too
  return std::nullopt;
}

void Listener::run() { server_->listen_after_bind(); }

void Listener::stop() {
  server_->wait_until_ready();
  server_->stop();
}

#else

Listener::Listener(const std::function<HttpResponse(const HttpRequest&)>& /*handler*/) {
  throw Error(
      "this Warpglass was built without cpp-httplib: `./dev build` installs it, and `export --to html` needs none");
}
std::optional<int> Listener::bind(const std::string& /*address*/, int /*port*/) { return std::nullopt; }
void Listener::run() {}
void Listener::stop() {}

#endif

}  // namespace warpglass::serve
