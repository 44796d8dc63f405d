// Where ranks meet: a collective operation, or a call that receives messages together with their sends.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "analysis/ranks/members.h"

namespace warpglass::analysis::ranks {

struct Meeting {
  struct Part {
    int32_t member;
    bool gives;  // others cannot go on before it has arrived
    bool takes;  // it cannot go on before those have
    int64_t arrival;
    int64_t wait_ns = 0;
  };

  bool is_collective() const { return series != 0; }

  std::string_view operation;  // empty for messages; it lasts for the visit
  uint64_t series = 0;         // the same for all collectives of one communicator
  bool on_gpu = false;
  // The waits are from the parts' durations, as if all had ended together, so the ranks' clocks need not agree.
  bool by_duration = false;
  size_t last = 0;  // the part that the others waited for
  std::vector<Part> parts;
};

// In the order in which the last part arrived, and in bounded memory. Returns how many calls of collectives could not
// be matched.
int64_t visit_meetings(const Members& members, const std::function<void(const Meeting&)>& visit);

}  // namespace warpglass::analysis::ranks
