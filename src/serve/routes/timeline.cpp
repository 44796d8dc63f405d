// The timeline's answers, as viewer/src/timeline/answers.ts reads them.
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "analysis/cpu/stack_tree.h"
#include "analysis/timeline/events.h"
#include "analysis/timeline/search.h"
#include "base/error.h"
#include "base/units.h"
#include "report/rank_tables.h"
#include "serve/timeline/timeline.h"

namespace warpglass::serve {
namespace {

using namespace analysis::timeline;
using analysis::Span;
using analysis::Unit;

constexpr size_t kMostStrips = 1000;
constexpr size_t kMostLaunchArrows = 120;
constexpr size_t kMostMessageArrows = 1000;
constexpr size_t kMostSelectedNames = 1000;

int64_t number_in(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw Error("'{}' is not a whole number", text);
  return number;
}

std::vector<std::string> list_of(const Request& request, std::string_view name) {
  const std::string text = request.text(name);
  std::vector<std::string> words;
  for (size_t at = 0; at < text.size(); at += words.back().size() + 1)
    words.push_back(text.substr(at, text.find(',', at) - at));
  return words;
}

const Node& node_of(const Layout& layout, const std::string& id) {
  const Node* node = layout.find(id);
  if (node == nullptr) throw Error("this report has no track '{}'", id);
  return *node;
}

// "ID/ROW", or "ID" for all of it folded.
Strip strip_of(const Layout& layout, const std::string& text) {
  const size_t slash = text.find('/');
  const Node& node = node_of(layout, text.substr(0, slash));
  if (slash == std::string::npos) return {&node, Strip::kFolded};
  const int64_t row = number_in(text.substr(slash + 1));
  if (row < 0 || row >= std::ssize(node.rows)) throw Error("the track '{}' has no row {}", node.id, row);
  return {&node, static_cast<int>(row)};
}

// The tracks that the listed nodes show: a group stands for those of its summary.
std::set<uint32_t> tracks_of(const Request& request, const Layout& layout) {
  if (!request.has("tracks")) return all_tracks(layout);
  std::set<uint32_t> tracks;
  for (const std::string& id : list_of(request, "tracks")) {
    for (const RowOfNode& each : node_of(layout, id).summary) tracks.insert(each.node);
  }
  return tracks;
}

Span span_of(const Request& request) {
  const Span span{request.integer("from"), request.integer("to")};
  if (span.end < span.start) throw Error("the time ends before it starts");
  return span;
}

View view_of(const Request& request) { return View::of(span_of(request), request.integer("shift")); }

EventId event_of(std::string_view text) {
  const size_t dot = std::min(text.find('.'), text.size());
  const auto part = [](std::string_view digits) {
    return static_cast<uint32_t>(std::min<uint64_t>(number_in(digits), UINT32_MAX));
  };
  return {part(text.substr(0, dot)), part(text.substr(std::min(dot + 1, text.size())))};
}

void write_spans(std::span<const Span> spans, Json& json) {
  json.begin_array();
  for (const Span& span : spans) json.value(span.start).value(span.end);
  json.end_array();
}

void write_activity(const std::vector<double>& bins, Json& json) {
  constexpr double kSteps = 255;
  // A few spikes must not flatten the rest.
  std::vector<double> sorted = bins;
  std::erase(sorted, 0);
  std::ranges::sort(sorted);
  const double most = sorted.empty() ? 1 : sorted[sorted.size() * 99 / 100];
  json.begin_array();
  for (const double bin : bins) json.value(static_cast<int>(std::ceil(kSteps * std::min(1.0, bin / most))));
  json.end_array();
}

bool bears_on_times(const report::Warning& warning) {
  return warning.incomplete || warning.code == "no_start_times" || warning.code == "separate_runs" ||
         warning.code == "several_jobs" || warning.code.find("clock") != std::string::npos;
}

std::string layout_answer(const Request& request) {
  Index& index = request.open().kept<Index>();
  const auto layout = index.lay_out(
      std::chrono::milliseconds(std::clamp<int64_t>(request.integer("wait_ms", INT32_MAX), 0, INT32_MAX)));
  Json json;
  json.begin_object()
      .field("from", layout->extent.start)
      .field("to", layout->extent.end)
      .field("events", layout->events);
  json.field("whole", index.is_whole(*layout)).field("read_until", index.read_until(*layout));
  json.field("has_messages", !index.report().frames(report::Messages::kTable).empty());
  write_spans(layout->unrecorded, json.key("unrecorded"));
  write_activity(layout->gpu_activity, json.key("gpu"));
  write_activity(layout->cpu_activity, json.key("cpu"));
  std::vector<report::Warning> warnings = index.report().warnings();
  std::erase_if(warnings, [](const report::Warning& warning) { return !bears_on_times(warning); });
  json.key("warnings").warnings(warnings).key("nodes").begin_array();
  for (const Node& node : layout->nodes) {
    json.begin_object().field("id", node.id).field("title", node.title).field("kind", node.kind);
    json.field("level", node.level).field("rows", node.rows.size()).field("events", node.events);
    if (!node.detail.empty()) json.field("detail", node.detail);
    if (node.key.is_counter())
      json.field("unit", node.key.unit).field("low", double{node.low}).field("high", double{node.high});
    json.end_object();
  }
  return json.end_array().end_object().take();
}

std::string picture_answer(const Request& request) {
  const OpenTimeline timeline(request.open());
  std::vector<Strip> strips;
  for (const std::string& text : list_of(request, "strips")) strips.push_back(strip_of(timeline.layout, text));
  if (strips.size() > kMostStrips) throw Error("a picture has at most {} rows", kMostStrips);
  const View view = view_of(request);
  Picture picture = draw(timeline.index, timeline.layout, strips, view);
  add_critical_paths(timeline, strips, view, kMostEventsOnAPath, picture);
  Json json;
  write_picture(picture, view, json);
  return json.take();
}

Json& write_place(const Layout& layout, const Place& place, Json& json) {
  json.field("id", fmt::format("{}.{}", place.id.frame, place.id.row)).field("track", layout.nodes[place.at.node].id);
  return json.field("row", place.at.row).field("start", place.span.start).field("end", place.span.end);
}

Json& write_named(const Layout& layout, const Named& event, Json& json) {
  return write_place(layout, event.place, json).field("name", event.name).field("kind", event.kind);
}

void write_stack(const analysis::StackTree& tree, int64_t stack, Json& json) {
  const std::vector<const analysis::CodeFrame*> frames = tree.frames(stack);
  const analysis::CodeFrame* own = analysis::own_frame(frames);
  json.begin_array();
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    json.begin_object().field("function", analysis::function_label(**frame)).field("own", *frame == own);
    if (!(*frame)->file.empty()) json.field("file", (*frame)->file).key("line").cell(analysis::stored((*frame)->line));
    json.end_object();
  }
  json.end_array();
}

std::string details_json(const OpenTimeline& timeline, std::optional<EventId> id) {
  const std::optional<Details> details = id ? details_of(timeline.index, timeline.layout, *id) : std::nullopt;
  Json json;
  if (!details) return json.null().take();
  write_named(timeline.layout, *details, json.begin_object()).field("table", details->table->name);
  json.key("facts").begin_array();
  for (const Fact& fact : details->facts) {
    json.begin_object().field("name", fact.column->name).field("meaning", fact.column->meaning);
    std::visit([&](const auto& value) { json.field("value", value); }, fact.value);
    json.end_object();
  }
  json.end_array().field("relatives_left_out", details->relatives_left_out).key("relatives").begin_array();
  for (const Relative& each : details->relatives)
    write_named(timeline.layout, each, json.begin_object()).field("relation", each.relation).end_object();
  json.end_array();
  if (details->stack != kNull)
    write_stack(timeline.open.kept<analysis::StackTree>(), details->stack, json.key("stack"));
  return json.end_object().take();
}

std::optional<EventId> id_of(const std::optional<Place>& place) {
  return place ? std::optional(place->id) : std::nullopt;
}

std::string event_answer(const Request& request) {
  const OpenTimeline timeline(request.open());
  if (request.has("id")) return details_json(timeline, event_of(request.text("id")));
  const Span span = span_of(request);
  const Strip strip = strip_of(timeline.layout, request.text("strip"));
  return details_json(timeline, id_of(event_at(timeline.index, timeline.layout, strip, span.start, span.end)));
}

std::string next_answer(const Request& request) {
  const OpenTimeline timeline(request.open());
  const bool forward = request.integer("step") >= 0;
  const int64_t time = std::clamp(request.integer("time"), INT64_MIN + 1, INT64_MAX - 1);
  const Cursor from = request.has("id") ? Cursor{time, event_of(request.text("id"))}
                                        : Cursor{forward ? time - 1 : time, {UINT32_MAX, UINT32_MAX}};
  return details_json(timeline,
                      id_of(next_match(timeline.index, timeline.layout, request.text("text"), from, forward)));
}

std::string matches_answer(const Request& request) {
  const OpenTimeline timeline(request.open());
  const Matches matches = find_matches(timeline.index, timeline.layout, request.text("text"), view_of(request));
  Json json;
  json.begin_object().field("count", matches.count).field("total_ns", matches.total_ns).field("rough", matches.rough);
  write_spans(matches.spans, json.key("spans"));
  return json.end_object().take();
}

std::string selection_answer(const Request& request) {
  const OpenTimeline timeline(request.open());
  const Span span = span_of(request);
  const Selection selection =
      select(timeline.index, timeline.layout, tracks_of(request, timeline.layout), span, kMostSelectedNames);
  analysis::ResultTable table({"selection",
                               "Selection",
                               {{"name", Unit::kSymbol, "Name"},
                                {"kind", Unit::kPlain, "Kind"},
                                {"count", Unit::kCount, "Count"},
                                {"inside_ns", Unit::kDuration, "Time inside"},
                                {"share", Unit::kShare, "Of selection"},
                                {"mean_ns", Unit::kDuration, "Mean"},
                                {"min_ns", Unit::kDuration, "Min"},
                                {"max_ns", Unit::kDuration, "Max"}}});
  const double length = std::max(1.0, static_cast<double>(span.end) - static_cast<double>(span.start));
  for (const auto& [name, kind, tally] : selection.names) {
    table.add_row({std::string_view(name), std::string_view(kind), tally.count, tally.inside_ns,
                   tally.inside_ns / length, tally.total_ns / static_cast<double>(tally.count), tally.shortest_ns,
                   tally.longest_ns});
  }
  table.add_note("Mean, min and max are of whole events. Nested and concurrent events each count.");
  if (selection.names_left_out > 0)
    table.add_note(fmt::format("{} more names are not listed.", format_count(selection.names_left_out)));
  if (selection.events_unnamed > 0)
    table.add_note(
        fmt::format("There are too many names: {} events were not ranked.", format_count(selection.events_unnamed)));
  if (!timeline.index.is_whole(timeline.layout))
    table.add_note("The report is still being read, so later events are missing.");
  return Json().begin_object().field("events", selection.events).key("table").table(table).end_object().take();
}

std::string arrows_answer(const Request& request) {
  const OpenTimeline timeline(request.open());
  Json json;
  write_arrows(timeline, tracks_of(request, timeline.layout), span_of(request),
               request.integer("launches") != 0 ? kMostLaunchArrows : 0,
               request.integer("messages") != 0 ? kMostMessageArrows : 0, json);
  return json.take();
}

}  // namespace

Page timeline_page() {
  return {{{"timeline", layout_answer},
           {"timeline_picture", picture_answer},
           {"timeline_event", event_answer},
           {"timeline_next", next_answer},
           {"timeline_matches", matches_answer},
           {"timeline_selection", selection_answer},
           {"timeline_arrows", arrows_answer}},
          embed_timeline};
}

}  // namespace warpglass::serve
