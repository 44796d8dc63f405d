#include "report/code_tally.h"

#include "report/format.h"

namespace warpglass::report {
namespace {

int64_t sum_of(int64_t first, int64_t second) {
  if (first == kNull || second == kNull) return first == kNull ? second : first;
  return wrapping_add(first, second);
}

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  const auto add_to = [&](auto&... sums) {
    std::apply([&](const auto&... more) { ((sums = sum_of(sums, more)), ...); }, counts_in(other));
  };
  std::apply(add_to, counts_in(*this));
  return *this;
}

Counts Counts::zeroed() const {
  return std::apply([](const auto&... count) { return Counts{(count == kNull ? kNull : 0)...}; }, counts_in(*this));
}

void CodeTally::add_stall(std::string_view reason, const Stall& more) {
  auto found = stalls.find(reason);
  if (found == stalls.end()) found = stalls.emplace(reason, Stall{}).first;
  found->second = {sum_of(found->second.samples, more.samples), sum_of(found->second.not_issued, more.not_issued)};
}

CodeTally& CodeTally::operator+=(const CodeTally& other) {
  for (const auto& [reason, stall] : other.stalls) add_stall(reason, stall);
  counts += other.counts;
  return *this;
}

int64_t CodeTally::samples() const {
  int64_t total = 0;
  for (const auto& [reason, stall] : stalls) total = sum_of(total, stall.samples);
  return total;
}

int64_t CodeTally::samples(std::string_view reason) const {
  const auto found = stalls.find(reason);
  return found == stalls.end() ? 0 : found->second.samples;
}

std::string_view CodeTally::top_stall() const {
  std::string_view top = samples(kIssuing) > 0 ? kIssuing : std::string_view();
  int64_t most = 0;
  for (const auto& [reason, stall] : stalls) {
    if (reason == kIssuing || stall.samples <= most) continue;
    top = reason;
    most = stall.samples;
  }
  return top;
}

}  // namespace warpglass::report
