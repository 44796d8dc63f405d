#include "formats/import/run/launch_join.h"

#include <span>

namespace warpglass::importer {

void LaunchJoin::add_call(uint32_t input, const Event& call) {
  calls_.add({input, call.owner, call.correlation, call.start, call.end, call.thread});
}

void LaunchJoin::gather_candidates(const Effect& effect) {
  constexpr size_t kMostCandidates = 100'000;
  if (!candidates_.empty() && candidates_[0].key() == effect.key()) return;
  candidates_.clear();
  for (; calls_.front() != nullptr && calls_.front()->key() <= effect.key(); calls_.pop()) {
    if (calls_.front()->key() == effect.key() && candidates_.size() < kMostCandidates) {
      candidates_.push_back(*calls_.front());
    }
  }
}

// The last call to start before the effect, or else the first after: the two clocks may disagree a little.
const LaunchJoin::Call* LaunchJoin::choose(const Event& effect) const {
  constexpr size_t kMostProcessesCompared = 64;
  if (effect.owner >= 0) {
    const auto own = std::ranges::equal_range(candidates_, effect.owner, {}, &Call::process);
    if (own.empty()) return nullptr;
    const auto after = std::ranges::upper_bound(own, effect.at, {}, &Call::start);
    return &*(after == own.begin() ? after : after - 1);
  }
  const Call* best = nullptr;
  const auto remoteness = [&](const Call& call) {
    return std::pair(call.start > effect.at, std::abs(call.start - effect.at));
  };
  for (const Call& call : std::span(candidates_).first(std::min(candidates_.size(), kMostProcessesCompared))) {
    if (best == nullptr || remoteness(call) < remoteness(*best)) best = &call;
  }
  return best;
}

void LaunchJoin::finish(const std::function<void(const Event&)>& take) && {
  calls_.sort();
  effects_.sort();
  const Call* recorded = nullptr;
  for (; effects_.front() != nullptr; effects_.pop()) {
    if (!candidates_.empty() && candidates_[0].key() != effects_.front()->key()) recorded = nullptr;
    gather_candidates(*effects_.front());
    Event event = effects_.front()->event;
    const Call* call = choose(event);
    if (event.type == type_of<report::EventRecords::Row>()) {
      // Its time is its call's, and each wait for it may mention it again.
      if (call == nullptr || std::exchange(recorded, call) == call) continue;
      event.start = event.end = call->start;
    }
    if (call != nullptr) {
      event.owner = call->process;
      event.thread = call->thread;
      event.at = call->start;
      event.until = call->end;
    }
    take(event);
  }
}

}  // namespace warpglass::importer
