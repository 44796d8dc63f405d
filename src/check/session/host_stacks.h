// The call stacks of one process. Names and lines are found only for those that a finding needs.
#pragma once

#include <map>

#include "check/protocol.h"
#include "check/results/results.h"
#include "record/cpu/binary.h"

namespace warpglass::check {

class HostStacks {
 public:
  void add(Message& message, record::Binaries& binaries);
  const Stack& resolved(uint32_t id);
  // Whether any has a frame in a binary with this in its path.
  bool passes_through(std::string_view part) const;
  // Known once it is resolved.
  bool is_through_runtime_library(uint32_t id) { return raw_[id].has_runtime_library; }

 private:
  struct Raw {
    std::vector<std::pair<std::shared_ptr<record::Binary>, uint64_t>> native;
    Stack python;
    bool has_runtime_library = false;
  };

  std::map<uint32_t, Raw> raw_;
  std::map<uint32_t, Stack> resolved_;
};

}  // namespace warpglass::check
