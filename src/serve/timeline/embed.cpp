// The timeline in an HTML export: one picture of the whole run, as viewer/src/timeline/data/exported.ts reads it.
#include "serve/timeline/timeline.h"

namespace warpglass::serve {

using namespace analysis::timeline;
using analysis::Span;

namespace {

constexpr int64_t kMostExportedMarks = 500'000;
constexpr size_t kMostExportedArrows = 100'000;

// Every event if they fit, and otherwise the finest picture that does.
std::pair<Picture, View> exported_picture(const OpenTimeline& timeline, std::span<const Strip> strips) {
  const Span extent = timeline.layout.extent;
  const auto at = [&](int shift) {
    const View view{{extent.start >> shift << shift, extent.end + 1}, shift};
    return std::pair(draw(timeline.index, timeline.layout, strips, view), view);
  };
  int64_t items = 0;
  for (const Node& node : timeline.layout.nodes) items += node.rows.empty() ? 0 : node.events;
  if (items <= kMostExportedMarks) return at(0);
  for (int shift = shift_for(extent.end - extent.start, 1 + kMostExportedMarks / 2 / std::ssize(strips));; --shift) {
    auto made = at(shift);
    size_t marks = 0;
    for (const Drawn& drawn : made.first.strips) marks += drawn.marks.size() + drawn.readings.size();
    if (shift == 0 || 2 * marks > kMostExportedMarks) return made;
  }
}

}  // namespace

void embed_timeline(Embedder& embedder) {
  embedder.ask("timeline");
  const OpenTimeline timeline(embedder.open());
  const Layout& layout = timeline.layout;
  std::vector<Strip> strips;
  for (const Node& node : layout.nodes) {
    for (int row = 0; row < std::ssize(node.rows); ++row) strips.push_back({&node, row});
  }
  auto [picture, view] = exported_picture(timeline, strips);
  add_critical_paths(timeline, strips, view, view.shift == 0 ? kMostEventsOnAPath : 0, picture);

  Json json;
  json.begin_object().field("most_events", kMostExportedMarks).key("summaries").begin_array();
  for (const Node& node : layout.nodes) {
    json.begin_array();
    for (const RowOfNode& each : node.summary) json.value(each.node).value(each.row);
    json.end_array();
  }
  write_picture(picture, view, json.end_array().key("picture"));
  write_arrows(timeline, all_tracks(layout), view.span, view.shift == 0 ? kMostExportedMarks : 0, kMostExportedArrows,
               json.key("arrows"));
  embedder.put("timeline_everything", {}, json.end_object().take());
}

}  // namespace warpglass::serve
