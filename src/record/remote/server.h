#pragma once

#include <string>
#include <vector>

#include "record/remote/ssh.h"

namespace warpglass::record {

// A machine that we are logged in to, with a copy of this very Warpglass on it.
class Server {
 public:
  // Makes the copy if there is none. Throws Error, also if it could not run there.
  explicit Server(const std::string& destination);

  const Ssh& ssh() const { return ssh_; }
  // Where the copies and the unfetched reports are.
  const std::string& folder() const { return folder_; }
  // A line for sh, which becomes the copy with those arguments.
  std::string warpglass(std::vector<std::string> arguments) const;

 private:
  Ssh ssh_;
  std::string folder_;
  std::string copy_;
};

// The far side of making the copy: the program is in `draft` already, and the rest comes on standard input.
void receive_installation(const std::string& draft, const std::string& target);

}  // namespace warpglass::record
