// The Source page. A function is known by its `index` in the table `kernels` of `source_functions`.
#include "analysis/source/source.h"

#include "analysis/source/columns.h"
#include "analysis/source/stall_reasons.h"
#include "base/error.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

using namespace analysis::source;

// The HTML export holds the functions that take most time, until their listings reach this size.
constexpr size_t kMostBytesEmbedded = 40'000'000;

struct Code : Profile {
  explicit Code(const report::Report& report) : Profile(report, "") {}
};

std::string source_functions(const serve::Request& request) {
  const Result result = analyse(request.report(), {.views = {"kernels"}});
  Json json;
  return json.begin_object()
      .key("tables")
      .tables(result.tables)
      .key("warnings")
      .warnings(result.warnings)
      .end_object()
      .take();
}

// A table, and for each of its rows the samples by stall reason.
void write_listing(const Layout& layout, const Entries& entries, const Surroundings& surroundings, Json& json) {
  json.key(layout.name).begin_object().key("table").table(tabulate(layout, entries, surroundings));
  json.key("stalls").begin_array();
  for (const Entry& entry : entries) {
    json.begin_object();
    for (const auto& [reason, stall] : entry.tally.stalls) {
      if (stall.samples > 0) json.field(reason, stall.samples);
    }
    json.end_object();
  }
  json.end_array().end_object();
}

std::string source(const serve::Request& request) {
  const Profile& profile = request.open().kept<Code>();
  const int64_t index = request.integer("index");
  if (index < 0 || index >= std::ssize(profile.functions())) throw Error("the report has no function {}", index);
  const Function& function = profile.functions()[index];
  SourceTexts texts(request.report(), request.settings.source_roots);
  const Surroundings surroundings{profile, texts, false};
  const std::string usual = "file line samples kernel_share ";
  const std::string counts = " executed threads_per_warp global_ratio shared_ratio spills live_registers";

  Json json;
  json.begin_object().field("no_sass", function.no_sass);
  write_listing({"source", "", usual + "total_share source:indented" + counts, true}, annotated_source(function, texts),
                surroundings, json);
  write_listing({"ptx", "", usual + "ptx_line ptx", true}, by_ptx_line(function), surroundings, json);
  write_listing({"sass", "", usual + "ptx_line pc label sass inlined_at" + counts, true}, by_instruction(function),
                surroundings, json);
  json.key("waste").table(
      tabulate({"waste", "", "location:or_pc file line pc detail"}, find_waste(function), surroundings));
  json.key("reasons").begin_array();
  for (const auto& [name, stall] : function.tally.stalls) {
    const StallReason reason = explain_stall(name);
    json.begin_object().field("name", name).field("label", reason.label).field("meaning", reason.meaning);
    json.field("samples", stall.samples).end_object();
  }
  return json.end_array().key("warnings").warnings(texts.warnings()).end_object().take();
}

void embed(Embedder& embedder) {
  embedder.ask("source_functions");
  const size_t functions = embedder.open().kept<Code>().functions().size();
  for (size_t index = 0, bytes = 0; index < functions && bytes < kMostBytesEmbedded; ++index)
    bytes += embedder.ask("source", {{"index", std::to_string(index)}});
}

}  // namespace

Page source_page() { return {{{"source_functions", source_functions, true}, {"source", source}}, embed}; }

}  // namespace warpglass::serve
