// Who may ask the server.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::serve {

class Access {
 public:
  // `hosts` are names under which browsers reach us, beyond localhost; each may be given as a URL. Throws Error.
  explicit Access(const std::vector<std::string>& hosts);

  const std::string& token() const { return token_; }

  // Why a request with these headers is refused; empty if it is not.
  std::string refusal(std::string_view host, const std::optional<std::string>& origin) const;

  // What follows the token in a path, from its slash on. Whatever precedes it is a proxy's prefix.
  std::optional<std::string_view> after_token(std::string_view path) const;

 private:
  std::string token_;
  std::set<std::string> hosts_;
};

// "example.org" from "https://Example.org:8888/lab", and "::1" from "[::1]:80".
std::string host_name_in(std::string_view address);

}  // namespace warpglass::serve
