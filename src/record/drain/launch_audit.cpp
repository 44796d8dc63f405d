#include "record/drain/launch_audit.h"

#include <utility>

namespace warpglass::record {
namespace {

constexpr size_t kMaxAwaited = 100'000;
constexpr size_t kMaxEarly = 10'000;
constexpr int64_t kRememberThreadNs = 60 * kSecond;

}  // namespace

void LaunchAudit::launched(int32_t thread, int64_t correlation, int64_t start, int64_t returned) {
  // A runtime call is logged after the driver call inside it, and both stand for one kernel.
  const bool accounted = std::exchange(accounted_until_[thread], returned) > start;
  if (accounted || early_.erase(correlation) > 0) return;
  // While a kernel that never ends holds the watermark back, only the oldest are followed.
  if (awaited_.size() < kMaxAwaited) awaited_.emplace_hint(awaited_.end(), correlation, Call{start, returned});
}

void LaunchAudit::reported(int64_t correlation) {
  if (awaited_.erase(correlation) > 0) return;
  early_.insert(correlation);
  if (early_.size() > kMaxEarly) early_.erase(early_.begin());
}

void LaunchAudit::advance(int64_t complete) {
  std::map<Recording*, int64_t> lost;
  std::erase_if(awaited_, [&](const auto& entry) {
    const Call& call = entry.second;
    if (call.returned >= complete) return false;
    if (const Window* window = context_.router.window_at(context_.process, call.start)) ++lost[window->recording];
    return true;
  });
  std::erase_if(accounted_until_, [&](const auto& entry) { return entry.second < complete - kRememberThreadNs; });
  if (context_.lost_records) return;
  for (const auto& [recording, count] : lost) {
    recording->count_loss(context_.process,
                          {"kernels_unreported",
                           "they are kernels whose launches succeeded, and of which CUPTI said nothing, so the GPU "
                           "was busier than it looks; record again"},
                          count);
  }
}

}  // namespace warpglass::record
