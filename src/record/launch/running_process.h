// Recording by environment variables alone: the recorder's side of spool/own_recorder.h.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "record/launch/subject.h"
#include "record/process_status.h"

namespace warpglass::record {

// A process whose collector has started us, and waits on our standard error to be told what to collect.
class RunningProcess : public Subject {
 public:
  // Throws Error.
  explicit RunningProcess(int32_t pid);
  // Lets it finish exiting, and hands it all that we have told since release().
  ~RunningProcess() override;

  std::vector<std::string> command() const;
  void set_variables(std::map<std::string, std::string> variables) { variables_ = std::move(variables); }

  int32_t pid() const override { return pid_; }
  bool is_child() const override { return false; }
  int release() override;
  // Running another program is an end too: that one's collector starts another recorder.
  bool has_ended() override;
  Exit collect() override;

 private:
  bool has_said_farewell();

  const int32_t pid_;
  const std::optional<ProcessStatus> at_start_;
  std::map<std::string, std::string> variables_;
  std::string farewell_name_;
  Descriptor listener_;
  Descriptor farewell_;
  Descriptor told_;
  int32_t status_;
  int64_t next_look_ = 0;
};

}  // namespace warpglass::record
