#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/temporary.h"

namespace warpglass::record {

constexpr int kSshFailed = 255;

// As in user@server:path, or user@[::1]:path.
struct RemotePlace {
  std::string destination;  // as ssh takes it
  std::string path;         // relative to the home folder there, if it is not absolute

  // Throws Error.
  static RemotePlace parse(std::string_view text);
  // Whether a word that names no file here has that form, with the colon.
  static bool is_one(const std::string& word);
  std::string host() const;
};

// A line that any login shell, csh and fish included, turns into a run of `script` by sh.
std::string for_any_shell(std::string_view script);

// Makes command lines for ssh that share one connection, so that the user logs in once.
class Ssh {
 public:
  explicit Ssh(std::string destination);
  Ssh(const Ssh&) = delete;
  Ssh& operator=(const Ssh&) = delete;
  ~Ssh();

  const std::string& destination() const { return destination_; }

  std::vector<std::string> running(std::string_view script) const;
  // Joins its standard streams to a port on the server's loopback address.
  std::vector<std::string> forwarding(int port) const;

 private:
  std::vector<std::string> with(const std::vector<std::string>& options) const;

  std::string destination_;
  std::vector<std::string> words_;
  std::optional<PrivateFolder> control_;  // unless the user's configuration shares connections already
};

}  // namespace warpglass::record
