#include "record/drain/call_log.h"

#include <algorithm>
#include <array>

namespace warpglass::record {
namespace {

constexpr size_t kMaxRemembered = 500'000;
// CUPTI may make the records of a graph's nodes well after its launch.
constexpr int64_t kRememberNs = 5 * kSecond;

// "cudaMemcpyAsync" for "cudaMemcpyAsync_ptsz_v7000".
std::string_view plain_name(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);  // what <<<>>> compiles to
  return name.substr(0, std::min(name.find("_v"), name.find("_pt")));
}

}  // namespace

void CallLog::name_call(uint64_t id, std::string_view cupti_name) {
  // With every call traced, these are the many that need not be remembered.
  const bool only_asks =
      std::ranges::any_of(std::array{"Get", "Query", "IsCapturing", "PeekAt", "SetDevice"},
                          [&](const char* word) { return cupti_name.find(word) != std::string_view::npos; });
  functions_[id] = {std::string(plain_name(cupti_name)), !only_asks};
}

void CallLog::add(const spool::Call& call, int32_t thread, ScopeRef scope) {
  const int64_t correlation = context_.widen(call.correlation);
  const Function& function = functions_[call.name];
  context_.router.add(context_.process,
                      report::ApiCalls::Row{call.start, call.end, function.name, context_.process, thread, correlation,
                                            call.driver ? "driver" : "runtime", call.result, innermost_id(scope),
                                            path_of(scope), call.nested ? 1 : 0});
  if (!function.may_launch) return;
  launches_[correlation] = {call.start, call.end, std::move(scope)};
  arrivals_.emplace_back(call.end, correlation);
  if (arrivals_.size() > kMaxRemembered) forget_oldest();
}

const Launch* CallLog::find(int64_t correlation) const {
  const auto found = launches_.find(correlation);
  return found == launches_.end() ? nullptr : &found->second;
}

void CallLog::forget_oldest() {
  launches_.erase(arrivals_.front().second);
  arrivals_.pop_front();
}

void CallLog::advance(int64_t complete) {
  while (!arrivals_.empty() &&
         (arrivals_.front().first < complete - kRememberNs || !launches_.contains(arrivals_.front().second))) {
    forget_oldest();
  }
}

}  // namespace warpglass::record
