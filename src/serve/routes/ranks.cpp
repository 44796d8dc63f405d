// The Ranks page.
#include <algorithm>
#include <cmath>

#include "analysis/ranks/time_use.h"
#include "analysis/ranks/traffic.h"
#include "analysis/stats/stats.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

using namespace analysis::ranks;
using analysis::Span;
using analysis::Total;

constexpr size_t kRows = 500;
// With more ranks, neighbours share a row and a column.
constexpr int64_t kMostLines = 64;
constexpr size_t kSlots = 160;

analysis::Filter filter_of(const Request& request) {
  return {.time = {request.integer("from", Span().start), request.integer("to", Span().end)}};
}

std::string tables(const Request& request) {
  analysis::TableCollector collector;
  analysis::write_stats(
      request.report(),
      {.reports = {"efficiency", "waits", "barriers", "paradigms", "regions", "collectives", "messages", "ranks"},
       .filter = filter_of(request),
       .top = kRows,
       .skip_empty = true},
      collector);
  return tables_json(collector.tables());
}

// For each slot, the share of the ranks' time that is communication; null where they were not at work.
void add_heat_row(const Scope& scope, const TimeUse& use, std::span<const int32_t> members, Json& json) {
  json.begin_object()
      .field("first", scope.members[members.front()].rank)
      .field("last", scope.members[members.back()].rank);
  json.key("shares").begin_array();
  for (size_t slot = 0; slot < kSlots; ++slot) {
    Total communicating = 0;
    Total active = 0;
    for (const int32_t member : members) {
      const RankTime& rank = use.ranks[member];
      const int64_t start = std::max(rank.active.start, slot_start(scope.time.wall(), kSlots, slot));
      const int64_t end = std::min(rank.active.end, slot_start(scope.time.wall(), kSlots, slot + 1));
      if (start < end) active += scope.time.between(start, end);
      communicating += rank.communication_by_slot[slot];
    }
    constexpr double kSteps = 1000;  // more digits would only swell the answer
    const double share = active > 0 ? static_cast<double>(communicating) / static_cast<double>(active) : NAN;
    json.value(std::round(share * kSteps) / kSteps);
  }
  json.end_array().end_object();
}

void add_heat_map(const Members& members, analysis::Filter filter, Json& json) {
  const TimeUse whole = measure_time_use(Scope(members, filter));
  Span active{Span().end, Span().start};
  for (const RankTime& rank : whole.ranks) {
    if (rank.elapsed_ns > 0) active = active.joined(rank.active);
  }
  if (active.start < active.end) filter.time = active;
  const Scope scope(members, filter);
  const TimeUse use = measure_time_use(scope, kSlots);
  json.begin_object()
      .field("from", scope.time.wall().start)
      .field("to", scope.time.wall().end)
      .key("rows")
      .begin_array();
  const size_t together = (scope.chosen.size() + kMostLines - 1) / kMostLines;
  for (std::span<const int32_t> rest = scope.chosen; !rest.empty();) {
    const size_t count = std::min(together, rest.size());
    add_heat_row(scope, use, rest.first(count), json);
    rest = rest.subspan(count);
  }
  json.end_array().end_object();
}

void add_matrix(const Scope& scope, Json& json) {
  const int64_t ranks = scope.members.size() == 0 ? 0 : scope.members[scope.members.size() - 1].rank + 1;
  const int64_t block = std::max<int64_t>((ranks - 1) / kMostLines + 1, 1);
  json.begin_object().field("ranks", ranks).field("block", block).key("cells").begin_array();
  for (const auto& [pair, volume] : message_matrix(scope, block)) {
    if (std::min(pair.first, pair.second) < 0 || std::max(pair.first, pair.second) >= ranks) continue;
    json.begin_object().field("sender", pair.first).field("receiver", pair.second).field("count", volume.count);
    json.key("bytes").cell(volume.bytes_cell()).end_object();
  }
  json.end_array().end_object();
}

std::string maps(const Request& request) {
  const Members members(request.report());
  Json json;
  add_heat_map(members, filter_of(request), json.begin_object().key("heat"));
  add_matrix(Scope(members, filter_of(request)), json.key("matrix"));
  return json.end_object().take();
}

void embed(Embedder& embedder) {
  embedder.ask("ranks");
  embedder.ask("rank_maps");
}

}  // namespace

Page ranks_page() { return {{{"ranks", tables, true}, {"rank_maps", maps, true}}, embed}; }

}  // namespace warpglass::serve
