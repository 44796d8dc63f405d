#include "analysis/timeline/messages.h"

#include <fmt/core.h>

#include "report/job/jobs.h"
#include "report/rank_tables.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;

constexpr size_t kFrameBytes = size_t{64} << 20;
constexpr size_t kMostRowsRead = 2'000'000;

bool may_hold(Bounds bounds, const std::set<int64_t>& ranks) {
  const auto least = ranks.lower_bound(bounds.min);
  return least != ranks.end() && *least <= bounds.max;
}

}  // namespace

MessageFinder::MessageFinder(const Report& report) : report_(report), frames_(kFrameBytes) {
  if (has_several_jobs(report)) return;  // no arrows: a rank names no one process
  // After an `exec`, or under a wrapper, the rank's last process is the one that does its work.
  for (const Processes::Row& row : report.rows<Processes>()) {
    if (row.rank != kNull) processes_[row.rank] = row.process;
  }
}

Message::End MessageFinder::end_of(const Layout& layout, int64_t time, int64_t rank, int64_t thread) const {
  const auto process = processes_.find(rank);
  if (process == processes_.end()) return {time, rank, nullptr};
  const Node* node = layout.find(TrackKey{process->second, Owner::kThread, thread, Topic::kRanges});
  return {time, rank, node != nullptr ? node : layout.find(fmt::format("p{}", process->second))};
}

MessagesInView MessageFinder::find(const Layout& layout, const std::set<int64_t>& processes, Span span, size_t most) {
  std::set<int64_t> ranks;
  for (const auto& [rank, process] : processes_) {
    if (processes.contains(process)) ranks.insert(rank);
  }
  std::vector<const FrameInfo*> infos;
  size_t rows = 0;
  for (const FrameInfo& info : report_.frames(Messages::kTable)) {
    const Bounds sends = info.bounds[Messages::send_ns];
    const Bounds receives = info.bounds[Messages::receive_ns];
    if (std::min(sends.min, receives.min) >= span.end || std::max(sends.max, receives.max) < span.start) continue;
    if (!may_hold(info.bounds[Messages::sender], ranks) && !may_hold(info.bounds[Messages::receiver], ranks)) continue;
    infos.push_back(&info);
    rows += info.rows;
  }

  struct Found {
    std::shared_ptr<const Frame> frame;
    std::vector<uint32_t> rows;
  };
  const size_t stride = 1 + rows / kMostRowsRead;
  std::vector<Found> found((infos.size() + stride - 1) / stride);
  in_parallel(found.size(), [&](size_t turn) {
    const FrameInfo* info = infos[turn * stride];
    const auto frame = found[turn].frame = frames_.get(info, [&] {
      return report_.read(
          *info, columns({Messages::send_ns, Messages::receive_ns, Messages::sender, Messages::receiver, Messages::tag,
                          Messages::bytes, Messages::send_thread, Messages::receive_thread}));
    });
    for (uint32_t row = 0; frame && row < frame->rows; ++row) {
      const auto [first, last] =
          std::minmax(frame->values[Messages::send_ns][row], frame->values[Messages::receive_ns][row]);
      if (first == kNull || first >= span.end || last < span.start) continue;
      if (ranks.contains(frame->column(Messages::sender)[row]) ||
          ranks.contains(frame->column(Messages::receiver)[row]))
        found[turn].rows.push_back(row);
    }
  });

  size_t count = 0;
  for (const Found& each : found) count += each.rows.size();
  MessagesInView result{.count = static_cast<int64_t>(count * stride), .count_is_estimate = stride > 1};
  size_t credit = 0;
  for (const Found& each : found) {
    for (const uint32_t index : each.rows) {
      if ((credit += std::min(most, count)) < count) continue;
      credit -= count;
      const Messages::Row row = each.frame->row<Messages>(index);
      result.shown.push_back({end_of(layout, row.send_ns, row.sender, row.send_thread),
                              end_of(layout, row.receive_ns, row.receiver, row.receive_thread), row.tag, row.bytes});
    }
  }
  return result;
}

}  // namespace warpglass::analysis::timeline
