// The Flame graph page.
#include "analysis/cpu/flame_graph.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

std::string flame_kinds(const Request& request) { return Json().array(analysis::flame_kinds(request.report())).take(); }

analysis::FlameFrames frames_named(std::string_view name) {
  using enum analysis::FlameFrames;
  return name == "own" ? kOwn : name == "no_native" ? kNoNativeLibraries : kAll;
}

std::string flame(const Request& request) {
  const analysis::FlameGraph graph =
      analysis::flame_graph(request.report(), request.text("of"), frames_named(request.text("frames", "all")));
  Json json;
  json.begin_object().field("estimated", graph.estimated).key("notes").array(graph.notes);
  json.key("names").begin_array();
  for (const auto& [kind, text] : graph.names) json.begin_array().value(kind).value(text).end_array();
  json.end_array().key("boxes").begin_array();
  for (const analysis::FlameGraph::Box& box : graph.boxes) {
    json.begin_array().value(box.name).value(box.depth).value(box.left_ns).value(box.total_ns).value(box.self_ns);
    json.value(box.count).end_array();
  }
  return json.end_array().end_object().take();
}

void embed(Embedder& embedder) {
  embedder.ask("flame_kinds");
  for (const std::string& kind : analysis::flame_kinds(embedder.open().report())) {
    for (const char* frames : {"all", "no_native", "own"}) {
      if (kind != "gpu_ranges" || frames == std::string_view("all"))
        embedder.ask("flame", {{"of", kind}, {"frames", frames}});
    }
  }
}

}  // namespace

Page flame_page() { return {{{"flame_kinds", flame_kinds, true}, {"flame", flame, true}}, embed}; }

}  // namespace warpglass::serve
