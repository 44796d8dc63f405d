// The Compare page.
#include "analysis/compare/diff.h"
#include "base/error.h"
#include "base/words.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

namespace compare = analysis::compare;

constexpr size_t kRows = 1000;

struct KeptProfile {
  explicit KeptProfile(const report::Report& report)
      : profile(compare::read_profile({"", std::shared_ptr<const report::Report>(std::shared_ptr<void>(), &report)})) {}
  compare::Profile profile;
};

// The parameter is a list of reports' numbers, which are repeated runs.
std::vector<compare::Profile> side(const Request& request, std::string_view parameter) {
  std::vector<compare::Profile> profiles;
  for (const std::string& number : split_lists(std::vector{request.text(parameter)})) {
    OpenReport& open = Request{request.reports, {{"report", number}}}.open();
    if (profiles.size() == request.reports.size()) throw Error("the address names more runs than are open");
    profiles.push_back(open.kept<KeptProfile>().profile);
    profiles.back().label = open.name();
    if (profiles.back().is_empty()) throw Error("{} holds no events to compare", open.name());
  }
  if (profiles.empty()) throw Error("the address names no report for {}", parameter);
  return profiles;
}

std::string diff(const Request& request) {
  const metrics::Catalog catalog;
  const compare::Sides sides{side(request, "before"), side(request, "after")};
  const compare::Diff found =
      compare::diff(sides, catalog, {.sections = catalog.select(std::array{std::string("summary")})});
  analysis::TableCollector collector;
  write_tables(found, kRows, collector);

  Json json;
  json.begin_object().key("tables").tables(collector.tables()).key("warnings").warnings(found.warnings);
  json.key("titles").begin_object().field("peak_memory", "Peak device memory");
  for (const compare::PartName& part : compare::kParts) json.field(part.name, part.title);
  json.end_object().key("kinds").begin_array();
  for (size_t kind = 0; kind < compare::kKinds.size(); ++kind) {
    json.begin_object().field("table", compare::kKinds[kind].table).field("title", compare::kKinds[kind].title);
    json.field("rows", found.items[kind].size()).end_object();
  }
  return json.end_array().end_object().take();
}

void embed(Embedder& embedder) {
  for (size_t other = 0; other < embedder.reports().size(); ++other) {
    if (!embedder.compares_with(other)) continue;
    embedder.ask("diff",
                 {{"report", "0"}, {"before", std::to_string(other)}, {"after", std::to_string(embedder.index())}});
  }
}

}  // namespace

Page compare_page() { return {{{"diff", diff, true}}, embed}; }

}  // namespace warpglass::serve
