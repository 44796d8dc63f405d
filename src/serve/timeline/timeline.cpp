#include "serve/timeline/timeline.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/timeline/critical_path.h"
#include "analysis/timeline/events.h"
#include "analysis/timeline/messages.h"

namespace warpglass::serve {

using namespace analysis::timeline;
using analysis::Span;

namespace {

// Numbers the distinct labels of an answer.
class LabelList {
 public:
  size_t number(const Label* label) {
    const auto [known, is_new] = by_address_.try_emplace(label);
    if (!is_new) return known->second;
    const auto [same, is_first] = by_value_.try_emplace(*label, labels_.size());
    if (is_first) labels_.push_back(label);
    return known->second = same->second;
  }

  void write(Json& json) const {
    json.begin_array();
    for (const Label* label : labels_) {
      json.begin_object().field("text", label->text).field("kind", label->kind);
      if (label->color != kNull) json.field("color", label->color & 0xffffff);
      if (!label->home.empty()) json.field("home", label->home);
      json.end_object();
    }
    json.end_array();
  }

 private:
  std::unordered_map<const Label*, size_t> by_address_;
  std::map<Label, size_t> by_value_;
  std::vector<const Label*> labels_;
};

void write_launches(const Layout& layout, const std::optional<std::vector<Launch>>& launches, Json& json) {
  if (!launches) return void(json.null());
  json.begin_array();
  for (const Launch& launch : *launches) {
    json.begin_array();
    for (const Place* end : {&launch.call, &launch.work})
      json.value(layout.nodes[end->at.node].id).value(end->at.row).value(end->span.start);
    json.end_array();
  }
  json.end_array();
}

void write_messages(const MessagesInView& messages, Json& json) {
  json.begin_object()
      .field("count", messages.count)
      .field("estimated", messages.count_is_estimate)
      .key("shown")
      .begin_array();
  for (const Message& message : messages.shown) {
    json.begin_array();
    for (const Message::End* end : {&message.send, &message.receive})
      json.value(end->node == nullptr ? "" : end->node->id).cell(analysis::stored(end->rank)).value(end->time);
    json.cell(analysis::stored(message.tag)).cell(analysis::stored(message.bytes)).end_array();
  }
  json.end_array().end_object();
}

}  // namespace

std::set<uint32_t> all_tracks(const Layout& layout) {
  std::set<uint32_t> tracks;
  for (uint32_t node = 0; node < layout.nodes.size(); ++node) {
    if (!layout.nodes[node].rows.empty()) tracks.insert(node);
  }
  return tracks;
}

void add_critical_paths(const OpenTimeline& timeline, std::span<const Strip> strips, const View& view, int64_t budget,
                        Picture& picture) {
  for (size_t i = 0; i < strips.size(); ++i) {
    if (const TrackKey& key = strips[i].node->key; key.topic == Topic::kCriticalPath)
      picture.strips[i] = timeline.open.kept<CriticalPath>().draw(key.process, view, budget);
  }
}

// Each start counts from the one before, and the first from the view's.
void write_picture(const Picture& picture, const View& view, Json& json) {
  LabelList labels;
  json.begin_object().field("from", view.span.start).field("to", view.span.end).field("shift", view.shift);
  json.key("strips").begin_array();
  for (const Drawn& drawn : picture.strips) {
    json.begin_object().field("too_wide", drawn.too_wide).key("marks").begin_array();
    int64_t before = view.span.start;
    for (const Mark& mark : drawn.marks) {
      json.value(mark.start - std::exchange(before, mark.start)).value(mark.end - mark.start);
      json.value(labels.number(mark.label)).value(mark.count).value(mark.end - mark.start - mark.busy);
    }
    json.end_array().key("readings").begin_array();
    for (const Reading& each : drawn.readings) {
      json.value(each.start - std::exchange(before, each.start)).value(each.end - each.start).value(each.count);
      for (const float value : {each.low, each.high, each.mean, each.last}) json.raw(fmt::format("{}", value));
    }
    json.end_array().end_object();
  }
  labels.write(json.end_array().key("labels"));
  json.end_object();
}

void write_arrows(const OpenTimeline& timeline, const std::set<uint32_t>& tracks, Span span, size_t most_launches,
                  size_t most_messages, Json& json) {
  const Layout& layout = timeline.layout;
  std::set<int64_t> processes;
  for (const uint32_t track : tracks) processes.insert(layout.nodes[track].key.process);
  json.begin_object();
  if (most_launches > 0) {
    const std::vector<uint32_t> listed(tracks.begin(), tracks.end());
    write_launches(layout, launches_in(timeline.index, layout, listed, span, most_launches), json.key("launches"));
  }
  if (most_messages > 0)
    write_messages(timeline.open.kept<MessageFinder>().find(layout, processes, span, most_messages),
                   json.key("messages"));
  json.end_object();
}

}  // namespace warpglass::serve
