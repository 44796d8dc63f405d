#include "analysis/ranks/traffic.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "report/job/jobs.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

constexpr size_t kMostPairs = 4'000'000;

struct SameMessages {
  int64_t sender;
  int64_t receiver;
  int64_t bytes_each;  // negative if it is not known
  int64_t count = 0;
  int64_t unmatched = 0;

  Volume volume() const { return bytes_each < 0 ? Volume{count, 0, count} : Volume{count, Total{count} * bytes_each}; }
};

template <class Visit>
void visit_messages(const Scope& scope, Visit visit) {
  if (scope.members.size() == 0 && has_several_jobs(scope.report)) return;
  const bool takes_all = std::ssize(scope.chosen) == scope.members.size();
  const auto is_chosen = [&](int64_t rank) {
    const int32_t member = scope.members.of_rank(rank);
    return member != Members::kNone && scope.is_chosen[member];
  };
  for (const FrameInfo& info : scope.report.frames(Messages::kTable)) {
    const Span span = span_of(info);
    if (!scope.limits.overlaps(span.start, span.end)) continue;
    const auto frame = scope.report.read(info, columns({Messages::send_ns, Messages::receive_ns, Messages::sender,
                                                        Messages::receiver, Messages::bytes}));
    if (!frame) continue;
    std::vector<SameMessages> shapes;
    for (size_t shape = 0; shape < frame->shape_count; ++shape) {
      shapes.push_back({frame->values[Messages::sender][shape], frame->values[Messages::receiver][shape],
                        frame->values[Messages::bytes][shape]});
    }
    for (size_t row = 0; row < frame->rows; ++row) {
      const int64_t sent = frame->values[Messages::send_ns][row];
      const int64_t received = frame->values[Messages::receive_ns][row];
      const int64_t time = sent != kNull ? sent : received;
      if (!scope.limits.overlaps(time, time)) continue;
      SameMessages& same = shapes[frame->shapes[row]];
      ++same.count;
      same.unmatched += sent == kNull || received == kNull ? 1 : 0;
    }
    for (const SameMessages& same : shapes) {
      if (same.count > 0 && (takes_all || is_chosen(same.sender) || is_chosen(same.receiver))) visit(same);
    }
  }
}

template <class Map>
auto& entry(Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map[std::string(key)];
}

}  // namespace

MessageTraffic count_messages(const Scope& scope) {
  MessageTraffic traffic;
  traffic.sent.resize(scope.members.size());
  traffic.received.resize(scope.members.size());
  visit_messages(scope, [&](const SameMessages& same) {
    const Volume volume = same.volume();
    traffic.all.add(volume);
    traffic.unmatched += same.unmatched;
    const auto bytes = static_cast<uint64_t>(same.bytes_each);
    (same.bytes_each < 0 ? traffic.unsized : traffic.by_size[bytes == 0 ? 0 : 1 + std::bit_width(bytes - 1)])
        .add(volume);
    if (const int32_t from = scope.members.of_rank(same.sender); from != Members::kNone) traffic.sent[from].add(volume);
    if (const int32_t to = scope.members.of_rank(same.receiver); to != Members::kNone) traffic.received[to].add(volume);
  });
  return traffic;
}

Matrix message_matrix(const Scope& scope, int64_t block) {
  std::map<std::pair<int64_t, int64_t>, Volume> pairs;
  const auto rounded = [&](int64_t rank) { return rank < 0 ? kNull : rank - rank % block; };
  visit_messages(scope, [&](const SameMessages& same) {
    pairs[{rounded(same.sender), rounded(same.receiver)}].add(same.volume());
    if (pairs.size() > kMostPairs)
      throw Error("the matrix is past the limit of {} pairs of ranks; choose some with --process", kMostPairs);
  });
  return {pairs.begin(), pairs.end()};
}

CollectiveTraffic count_collectives(const Scope& scope) {
  CollectiveTraffic traffic;
  traffic.counts.resize(scope.members.size());
  for (const int32_t member : scope.chosen) {
    scope.members.visit_collectives(member, [&](const Collectives::Row& row) {
      if (!scope.limits.overlaps(row.start_ns, row.start_ns)) return;
      ++traffic.counts[member];
      for (CollectiveTraffic::Calls* calls :
           {&traffic.all, &entry(entry(traffic.by_operation, row.operation), row.library)}) {
        ++calls->count;
        calls->inputs_sized += row.input_bytes >= 0 ? 1 : 0;
        calls->outputs_sized += row.output_bytes >= 0 ? 1 : 0;
        calls->input_bytes += std::max<int64_t>(row.input_bytes, 0);
        calls->output_bytes += std::max<int64_t>(row.output_bytes, 0);
        calls->ns += row.end_ns - row.start_ns;
      }
    });
  }
  return traffic;
}

}  // namespace warpglass::analysis::ranks
