#pragma once

#include <algorithm>
#include <optional>

#include "analysis/ranks/barriers.h"
#include "analysis/ranks/time_use.h"
#include "analysis/ranks/traffic.h"
#include "analysis/ranks/waits.h"
#include "analysis/stats/section.h"

namespace warpglass::analysis {

// What the reports on ranks share. Each part is worked out when it is first asked for.
class RankStudy {
 public:
  RankStudy(const report::Report& report, const StatsRequest& request)
      : members(report), scope(members, request.filter), progress_(request.progress) {}

  const ranks::TimeUse& time() { return time_ ? *time_ : time_.emplace(ranks::measure_time_use(scope, 0, progress_)); }
  const ranks::Waits& waits() { return waits_ ? *waits_ : waits_.emplace(ranks::find_waits(scope)); }
  const ranks::MessageTraffic& messages() {
    return messages_ ? *messages_ : messages_.emplace(ranks::count_messages(scope));
  }
  const ranks::CollectiveTraffic& collectives() {
    return collectives_ ? *collectives_ : collectives_.emplace(ranks::count_collectives(scope));
  }
  const std::vector<ranks::TeamRegion>& teams() {
    return teams_ ? *teams_ : teams_.emplace(ranks::measure_barriers(scope));
  }

  Cell rank(int32_t member) const { return member == ranks::Members::kNone ? Cell() : members[member].rank; }
  Cell mean(const ranks::Spread& spread) const { return ratio_cell(spread.sum, std::ssize(scope.chosen)); }
  Cell peak_rss() const {
    int64_t most = report::kNull;
    for (const int32_t member : scope.chosen) most = std::max(most, members[member].processes.front().max_rss_bytes);
    return stored(most);
  }

  const ranks::Members members;
  const ranks::Scope scope;

 private:
  Progress progress_;
  std::optional<ranks::TimeUse> time_;
  std::optional<ranks::Waits> waits_;
  std::optional<std::vector<ranks::TeamRegion>> teams_;
  std::optional<ranks::MessageTraffic> messages_;
  std::optional<ranks::CollectiveTraffic> collectives_;
};

}  // namespace warpglass::analysis
