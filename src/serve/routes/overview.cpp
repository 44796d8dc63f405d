// The open reports, and the Overview page.
#include "analysis/advise/advise.h"
#include "analysis/stats/stats.h"
#include "base/error.h"
#include "base/version.h"
#include "report/import_tables.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

constexpr size_t kRows = 100;
// So that findings take seconds, however long the run. The advice says when it is of the beginning only.
constexpr size_t kMostEventsAdvisedOn = 5'000'000;

// The cores are then free for the page that the user went on to.
analysis::Progress stop_when_cancelled(const Request& request) {
  return [&request](uint64_t /*done*/, uint64_t /*total*/) {
    if (request.cancelled()) throw Error("the page was left");
  };
}

std::string session(const Request& request) {
  Json json;
  json.begin_object().field("version", version()).key("reports").begin_array();
  for (const auto& open : request.reports) {
    json.begin_object().field("name", open->name()).key("warnings").warnings(open->report().warnings());
    json.key("rows").begin_object();
    for (const report::Table* table : report::all_tables()) {
      size_t rows = 0;
      for (const report::FrameInfo& frame : open->report().frames(*table)) rows += frame.rows;
      if (rows > 0) json.field(table->name, rows);
    }
    json.end_object().end_object();
  }
  return json.end_array().end_object().take();
}

std::string overview(const Request& request) {
  analysis::TableCollector collector;
  const analysis::StatsOutcome outcome =
      analysis::write_stats(request.report(),
                            {.reports = {"overview", "kernels", "graphs", "copies", "memsets", "gpu_ranges", "ranges",
                                         "api_calls", "devices", "processes", "run", "tags"},
                             .top = kRows,
                             .skip_empty = true,
                             .add_optional = true,
                             .progress = stop_when_cancelled(request)},
                            collector);
  Json json;
  json.begin_object().key("tables").tables(collector.tables()).key("warnings").warnings(outcome.warnings);
  json.key("imported_from").begin_array();
  for (const report::Imports::Row& row : request.report().rows<report::Imports>())
    json.value(row.producer.empty() ? row.format : row.producer);
  return json.end_array().end_object().take();
}

std::string advice(const Request& request) {
  const auto found = analysis::advise::advise(
      request.report(), {.most_events = kMostEventsAdvisedOn, .progress = stop_when_cancelled(request)});
  Json json;
  json.begin_object()
      .key("findings")
      .table(findings_table(found.findings))
      .key("missing")
      .table(gaps_table(found.gaps));
  json.key("overview").table(found.overview).key("time").table(found.time).key("outliers").table(found.outliers);
  json.key("critical_path").table(found.critical_path).key("warnings").warnings(found.warnings);
  return json.end_object().take();
}

void embed(Embedder& embedder) {
  embedder.ask("overview");
  embedder.ask("advice");
}

}  // namespace

Page overview_page() { return {{{"session", session}, {"overview", overview, true}, {"advice", advice, true}}, embed}; }

}  // namespace warpglass::serve
