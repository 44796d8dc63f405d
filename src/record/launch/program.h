#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "record/launch/subject.h"

namespace warpglass::record {

// The profiled program. It is forked at once, so that its pid is known, but runs only when released.
class Program : public Subject {
 public:
  // It gets `variables` added to our environment, and our descriptors and signal state as they are now. If
  // `file` is empty, the command's first word names it.
  Program(const std::string& file, const std::vector<std::string>& command,
          const std::map<std::string, std::string>& variables);
  // One that was never released exits without running.
  ~Program() override;

  int32_t pid() const override { return pid_; }
  bool is_child() const override { return true; }
  int release() override;
  // It stays a zombie, and its pid taken, until it is collected.
  bool has_ended() override;
  Exit collect() override;

 private:
  int32_t pid_ = -1;
  Descriptor link_;
  bool released_ = false;
};

// For the errno that Program::release gave.
std::string why_not_run(const std::string& name, int error);

}  // namespace warpglass::record
