#include "serve/http/access.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"

namespace warpglass::serve {
namespace {

std::string random_token() {
  std::array<uint64_t, 2> bits{};
  const Descriptor source(open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  if (read(source.get(), bits.data(), sizeof bits) != sizeof bits)
    throw Error("cannot make a token: /dev/urandom cannot be read");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// The time that it takes tells nothing of where they differ.
bool is_same_secret(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  int differences = 0;
  for (size_t i = 0; i < a.size(); ++i) differences |= a[i] ^ b[i];
  return differences == 0;
}

// Another site can point a name of its own at this machine, but not an address.
bool is_address(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

std::string_view authority_in(std::string_view address) {
  if (const size_t scheme = address.find("://"); scheme != std::string_view::npos) address.remove_prefix(scheme + 3);
  return address.substr(0, address.find('/'));
}

}  // namespace

std::string host_name_in(std::string_view address) {
  const std::string_view both = authority_in(address);
  std::string name(both.starts_with('[') ? both.substr(1, both.find(']') - 1) : both.substr(0, both.find(':')));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(tolower(c)); });
  return name;
}

Access::Access(const std::vector<std::string>& hosts) : token_(random_token()) {
  for (const std::string& host : hosts) {
    const std::string name = host_name_in(host);
    if (name.empty() || name.find_first_of("* ,") != std::string::npos)
      throw Error("--allow-host: '{}' is not one host's name, such as hub.example.org", host);
    hosts_.insert(name);
  }
}

std::string Access::refusal(std::string_view host, const std::optional<std::string>& origin) const {
  const std::string name = host_name_in(host);
  if (name != "localhost" && !is_address(name) && !hosts_.contains(name))
    return fmt::format("This server is not known as '{}'. If that is your proxy, start it with --allow-host.", name);
  // A proxy may rewrite Host, and leaves Origin as it is.
  if (origin && authority_in(*origin) != host && !hosts_.contains(host_name_in(*origin)))
    return fmt::format("Pages of {} may not ask this server. If that is your proxy, start it with --allow-host.",
                       *origin);
  return "";
}

std::optional<std::string_view> Access::after_token(std::string_view path) const {
  while (path.starts_with('/')) {
    const size_t end = std::min(path.find('/', 1), path.size());
    if (is_same_secret(path.substr(1, end - 1), token_)) return path.substr(end);
    path.remove_prefix(end);
  }
  return std::nullopt;
}

}  // namespace warpglass::serve
