#include "record/drain/call_log.h"

#include <algorithm>

namespace warpglass::record {
namespace {

constexpr size_t kMaxRemembered = 500'000;
// Longer than work waits for its call.
constexpr int64_t kRememberNs = 2 * kSecond;

// "cudaMemcpyAsync" for "cudaMemcpyAsync_ptsz_v7000".
std::string_view plain_name(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);  // what <<<>>> compiles to
  return name.substr(0, std::min(name.find("_v"), name.find("_pt")));
}

}  // namespace

void CallLog::name_call(uint64_t id, std::string_view cupti_name) {
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return cupti_name.find(word) != std::string_view::npos; });
  };
  Effect effect = Effect::kMayLaunch;
  if (mentions({"GraphLaunch", "cudaMemcpy", "cuMemcpy", "cudaMemset", "cuMemset"})) effect = Effect::kLaunches;
  if (mentions({"LaunchKernel", "LaunchCooperative"})) effect = Effect::kLaunchesKernel;
  if (mentions({"Get", "Query", "IsCapturing", "PeekAt", "SetDevice", "Synchronize", "Event"})) effect = Effect::kNone;
  functions_[id] = {std::string(plain_name(cupti_name)), effect};
}

void CallLog::add(const spool::Call& call, int32_t thread, int64_t returned, ScopeRef scope) {
  const int64_t correlation = context_.widen(call.correlation);
  const Function& function = functions_[call.name];
  const bool launched = function.effect >= Effect::kLaunches && call.result == 0;
  if (Window* window = context_.router.window_at(context_.process, call.start)) {
    if (launched) window->last_launch_returned = std::max(window->last_launch_returned, returned);
    window->recording->add(report::ApiCalls::Row{call.start, call.end, function.name, context_.process, thread,
                                                 correlation, call.driver ? "driver" : "runtime", call.result,
                                                 innermost_id(scope), path_of(scope), call.nested ? 1 : 0,
                                                 context_.stacks.id_in(*window->recording, call.stack)});
  }
  if (function.effect == Effect::kNone) return;
  if (launched) last_launch_ = std::max(last_launch_, call.start);
  if (launched && function.effect == Effect::kLaunchesKernel)
    audit_.launched(thread, correlation, call.start, returned);
  launches_[correlation] = {call.start, call.end, std::move(scope), call.stack};
  arrivals_.emplace_back(call.end, correlation);
  if (arrivals_.size() > 2 * kMaxRemembered) make_room();
}

const Launch* CallLog::find(int64_t correlation) const {
  const auto found = launches_.find(correlation);
  return found == launches_.end() ? nullptr : &found->second;
}

void CallLog::forget_oldest() {
  launches_.erase(arrivals_.front().second);
  arrivals_.pop_front();
}

// Most calls are soon forgotten, but one whose kernel runs on keeps their places in the queue behind it.
void CallLog::make_room() {
  std::erase_if(arrivals_, [&](const auto& arrival) { return !launches_.contains(arrival.second); });
  if (arrivals_.size() <= kMaxRemembered) return;
  while (arrivals_.size() > kMaxRemembered) forget_oldest();
  context_.router.count_loss(context_.process,
                             {"calls_forgotten",
                              "a kernel ran for so long that some work may be shown outside its ranges: over 500,000 "
                              "calls were waiting for it"},
                             0);
}

void CallLog::advance(int64_t complete) {
  audit_.advance(complete);
  while (!arrivals_.empty() &&
         (arrivals_.front().first < complete - kRememberNs || !launches_.contains(arrivals_.front().second))) {
    forget_oldest();
  }
}

}  // namespace warpglass::record
