// The Check page.
#include "analysis/stats/check_reports.h"
#include "report/check_tables.h"
#include "report/code_owner.h"
#include "report/source_tables.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

using analysis::stored;

// Findings are folded by place, so they are few enough to send at once.
std::string check(const Request& request) {
  const report::Report& report = request.report();
  analysis::TableCollector collector;
  const analysis::StatsOutcome outcome = analysis::write_stats(
      report, {.reports = {"check", "check_findings", "check_kernels", "check_notes", "run"}}, collector);
  Json json;
  json.begin_object().key("tables").tables(collector.tables()).key("warnings").warnings(outcome.warnings);
  json.key("frames").begin_array();
  for (const report::CheckStacks::Row& frame : report.rows<report::CheckStacks>()) {
    json.begin_object().field("recording", frame.recording).field("finding", frame.finding).field("role", frame.role);
    json.field("depth", frame.depth).key("function").cell(stored(frame.function));
    json.key("file").cell(stored(frame.file)).key("line").cell(stored(frame.line));
    json.key("binary").cell(stored(frame.binary));
    json.field("own", frame.line > 0 && !report::is_library_path(frame.file)).end_object();
  }
  json.end_array().key("source").begin_array();
  for (const report::SourceText::Row& row : report.rows<report::SourceText>()) {
    json.begin_array().value(row.file).value(row.line).value(row.text).end_array();
  }
  return json.end_array().end_object().take();
}

void embed(Embedder& embedder) {
  if (analysis::has_check(embedder.open().report())) embedder.ask("check");
}

}  // namespace

Page check_page() { return {{{"check", check, true}}, embed}; }

}  // namespace warpglass::serve
