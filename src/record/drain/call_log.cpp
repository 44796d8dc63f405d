#include "record/drain/call_log.h"

#include <algorithm>

namespace warpglass::record {
namespace {

constexpr size_t kMaxRemembered = 500'000;
constexpr size_t kMaxDriverCallsKept = 4096;
// CUPTI may make the records of a graph's nodes well after its launch.
constexpr int64_t kRememberNs = 5 * kSecond;

}  // namespace

std::string_view plain_call_name(std::string_view cupti_name) {
  if (cupti_name.starts_with("__cudaLaunch")) cupti_name.remove_prefix(2);  // what <<<>>> compiles to
  return cupti_name.substr(0, std::min(cupti_name.find("_v"), cupti_name.find("_pt")));
}

void CallLog::name_call(uint64_t id, std::string_view cupti_name) { names_[id] = plain_call_name(cupti_name); }

void CallLog::write(const Logged& logged, bool nested) {
  const spool::Call& call = logged.call;
  context_.router.add(context_.process,
                      report::ApiCalls::Row{call.start, call.end, names_[call.name], context_.process, call.thread,
                                            logged.correlation, call.driver ? "driver" : "runtime", call.result,
                                            innermost_id(logged.scope), path_of(logged.scope), nested ? 1 : 0});
}

// A call is reported when it returns, so the driver calls inside a runtime call come just before it.
void CallLog::add(const spool::Call& call) {
  Logged logged{call, context_.widen(call.correlation), ranges_.scope_of_call(call.thread, call.start)};
  const bool polls = context_.run.options.sources.every_call && names_[call.name].ends_with("Query");
  launches_[logged.correlation] = {call.start, call.end, logged.scope, polls};
  arrivals_.emplace_back(call.end, logged.correlation);
  if (arrivals_.size() > kMaxRemembered) forget_oldest();

  std::vector<Logged>& kept = driver_calls_[call.thread];
  if (!call.driver || kept.size() >= kMaxDriverCallsKept) {
    for (const Logged& earlier : kept) {
      const bool nested = !call.driver && earlier.call.start >= call.start;
      const bool repeats_outer = nested && earlier.correlation == logged.correlation;
      if (!repeats_outer || context_.run.options.sources.every_call) write(earlier, nested);
    }
    kept.clear();
  }
  if (call.driver) {
    kept.push_back(std::move(logged));
  } else {
    write(logged, false);
  }
}

const Launch* CallLog::find(int64_t correlation) const {
  const auto found = launches_.find(correlation);
  return found == launches_.end() ? nullptr : &found->second;
}

void CallLog::forget_oldest() {
  launches_.erase(arrivals_.front().second);
  arrivals_.pop_front();
}

void CallLog::release_driver_calls(int64_t ended_before) {
  for (auto& [thread, kept] : driver_calls_) {
    const auto recent =
        std::find_if(kept.begin(), kept.end(), [&](const Logged& logged) { return logged.call.end >= ended_before; });
    std::for_each(kept.begin(), recent, [&](const Logged& logged) { write(logged, false); });
    kept.erase(kept.begin(), recent);
  }
  std::erase_if(driver_calls_, [](const auto& entry) { return entry.second.empty(); });
}

void CallLog::advance(int64_t complete) {
  // The runtime call around one that has just returned is still to come.
  constexpr int64_t kOuterCallNs = 100 * kMillisecond;
  release_driver_calls(complete - kOuterCallNs);
  while (!arrivals_.empty() &&
         (arrivals_.front().first < complete - kRememberNs || !launches_.contains(arrivals_.front().second))) {
    forget_oldest();
  }
}

}  // namespace warpglass::record
