#include "serve/http/server.h"

#include <algorithm>

#include "base/error.h"
#include "serve/page_text.h"
#include "serve/reply.h"

namespace warpglass::serve {
namespace {

constexpr int kUsualPort = 7420;
constexpr int kPortsToTry = 100;
constexpr size_t kMostBytesRemembered = 64 << 20;
constexpr std::string_view kRoutes = "/api/";

bool is_remembered(std::string_view name) {
  return std::ranges::any_of(pages(), [&](const Page& page) {
    return std::ranges::any_of(page.routes, [&](const Route& route) { return route.name == name && route.remembered; });
  });
}

}  // namespace

Server::Server(ServerOptions options)
    : options_(std::move(options)),
      access_(options_.allowed_hosts),
      listener_([this](const HttpRequest& asked) { return respond(asked); }),
      port_(bind()) {}

int Server::bind() {
  const int64_t first = options_.port.value_or(kUsualPort);
  if (first < 0 || first > UINT16_MAX)
    throw Error("--port: {} is not a port; give one up to 65535, or 0 for any", first);
  for (int port = static_cast<int>(first);; ++port) {
    if (const auto bound = listener_.bind(options_.address, port)) return *bound;
    const int error = errno;
    if (error == EADDRINUSE && !options_.port && port < first + kPortsToTry) continue;
    if (error == EADDRINUSE || error == EACCES)
      throw Error("cannot listen on port {}: {}; choose another with --port, or 0 for any", port, errno_text(error));
    throw Error("--listen: '{}' is not an address of this machine; 0.0.0.0 stands for all of them", options_.address);
  }
}

void Server::run(const OpenReports& reports) {
  reports_ = &reports;
  listener_.run();
}

void Server::stop() {
  stopping_ = true;
  listener_.stop();
}

HttpResponse Server::respond(const HttpRequest& asked) {
  if (std::string refusal = access_.refusal(asked.host, asked.origin); !refusal.empty())
    return {403, std::move(refusal)};
  const auto path = access_.after_token(asked.path);
  if (!path) return {403, "The address lacks this server's token. Use the one that `warpglass view` printed."};
  // The page's addresses are relative, so that they hold under any prefix; for that, its own must end in a slash.
  if (path->empty()) return {.status = 302, .location = token() + '/'};
  if (*path == "/") return {200, page_text(), "text/html"};
  if (!path->starts_with(kRoutes)) return {404, "There is nothing here but the viewer."};
  return {200, reply(path->substr(kRoutes.size()), asked), "application/json"};
}

std::string Server::reply(std::string_view route, const HttpRequest& asked) {
  const Request request{*reports_, asked.parameters, [&] { return stopping_ || asked.client_left(); },
                        options_.settings};
  if (!is_remembered(route)) return reply_to(route, request).json;

  const std::string question = question_json(route, asked.parameters);
  std::unique_lock lock(mutex_);
  if (const auto found = remembered_.find(question); found != remembered_.end()) return found->second;
  lock.unlock();
  Reply made = reply_to(route, request);
  if (made.failed) return std::move(made.json);
  lock.lock();
  remembered_bytes_ += question.size() + made.json.size();
  if (remembered_bytes_ > kMostBytesRemembered) {
    remembered_.clear();
    remembered_bytes_ = question.size() + made.json.size();
  }
  return remembered_[question] = std::move(made.json);
}

}  // namespace warpglass::serve
