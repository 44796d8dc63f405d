#pragma once

#include "analysis/filter.h"
#include "analysis/ranks/members.h"
#include "analysis/recorded_time.h"

namespace warpglass::analysis::ranks {

// The part of a run that is looked at. Of a filter, only the time and the processes count.
struct Scope {
  Scope(const Members& of, const Filter& filter)
      : members(of), report(of.report()), time(report, filter.time), limits(filter.time) {
    for (int32_t member = 0; member < members.size(); ++member) {
      is_chosen.push_back(filter.keeps_process(members[member].process()));
      if (is_chosen.back()) chosen.push_back(member);
    }
  }

  const Members& members;
  const report::Report& report;
  RecordedTime time;
  Span limits;
  std::vector<int32_t> chosen;
  std::vector<bool> is_chosen;  // by member
};

}  // namespace warpglass::analysis::ranks
