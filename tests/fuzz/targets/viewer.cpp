// The parameters of the viewer's routes.
#include "base/error.h"
#include "fuzz/target.h"
#include "report/report.h"
#include "serve/route.h"

namespace warpglass::fuzz {
namespace {

const serve::OpenReports& open_reports() {
  static const serve::OpenReports reports = [] {
    serve::OpenReports all;
    for (const char* path :
         {"tests/fixtures/h100-matmul-source.wgr", "tests/fixtures/h100-halo.wgr", "tests/fixtures/h100-sites.wgr"}) {
      const auto report = std::make_shared<const report::Report>(std::vector{source_path(path)});
      all.push_back(std::make_unique<serve::OpenReport>(path, report));
    }
    return all;
  }();
  return reports;
}

// The route, and NAME=VALUE on each further line.
void ask(std::string_view input) {
  Input in(input);
  const serve::Route& route = serve::find_route(in.until("\n"));
  serve::Request request{.reports = open_reports(), .settings = {.sql_limit_ns = 100'000'000}};
  while (!in.empty()) {
    std::string& value = request.parameters[in.until("=")];
    value = in.until("\n");
  }
  insist_on_json(route.answer(request));
}

Seeds route_seeds() {
  constexpr std::string_view kTimeline =
      "from=0\nto=900000000\nshift=22\ntracks=p0\nstrips=p0,p0.g0\nstrip=p0\nstep=1\ntime=5\ntext=a\nlaunches="
      "1\nmessages=1";
  constexpr std::string_view kOthers = "index=0\nbaseline_index=0\nbaseline_report=0\nbefore=0\nafter=0\nof=gpu_ranges";
  Seeds seeds = {"timeline_event\nid=0.0", "timeline_picture\nstrips=p0.g0.kernels7/0\nfrom=0\nto=9\nshift=0"};
  for (const serve::Page& page : serve::pages()) {
    for (const serve::Route& route : page.routes) {
      const std::string_view rest = route.name.starts_with("timeline") ? kTimeline : kOthers;
      for (size_t report = 0; report < open_reports().size(); ++report)
        seeds.push_back(fmt::format("{}\nreport={}\n{}", route.name, report, rest));
    }
  }
  return seeds;
}

Seeds sql_seeds() {
  return {"sql\nsql=SELECT name, median(duration_ns), percentile(duration_ns, 90) FROM kernels GROUP BY 1",
          "sql\nreport=1\nsql=SELECT * FROM ranges a JOIN ranges b ON a.id = b.parent WHERE a.start_ns > 1e3 LIMIT 9",
          "sql_csv\nsql=SELECT nmae FROM kernel WHERE name REGEXP '^m' AND start_ns IN (1, 2.5, 'x') ORDER BY 1 DESC"};
}

}  // namespace

Targets viewer_targets() { return {{"routes", ask, route_seeds}, {"sql", ask, sql_seeds}}; }

}  // namespace warpglass::fuzz
