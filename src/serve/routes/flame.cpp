// The Flame graph page.
#include "analysis/cpu/flame_graph.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

std::string flame_kinds(const Request& request) { return Json().array(analysis::flame_kinds(request.report())).take(); }

std::string flame(const Request& request) {
  const analysis::FlameGraph graph = analysis::flame_graph(request.report(), request.text("of"));
  Json json;
  json.begin_object().field("estimated", graph.estimated).key("notes").array(graph.notes);
  json.key("names").array(graph.names).key("boxes").begin_array();
  for (const analysis::FlameGraph::Box& box : graph.boxes) {
    json.begin_array().value(box.name).value(box.depth).value(box.left_ns).value(box.total_ns).value(box.self_ns);
    json.value(box.count).end_array();
  }
  return json.end_array().end_object().take();
}

void embed(Embedder& embedder) {
  embedder.ask("flame_kinds");
  for (const std::string& kind : analysis::flame_kinds(embedder.open().report())) embedder.ask("flame", {{"of", kind}});
}

}  // namespace

Page flame_page() { return {{{"flame_kinds", flame_kinds, true}, {"flame", flame, true}}, embed}; }

}  // namespace warpglass::serve
