#include "analysis/source/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/source/columns.h"
#include "analysis/source/remarks.h"
#include "base/error.h"
#include "base/units.h"

namespace warpglass::analysis::source {
namespace {

constexpr std::string_view kSampling = "sampling";

// Where a view's columns have {counts}.
constexpr std::string_view kCountColumns =
    "executed? threads_per_warp? global_ratio? shared_ratio? spills? local_sectors? live_registers? "
    "executed_all_launches? executed_all_launches_estimated threads_predicated_on_per_warp- global_sectors- "
    "global_sectors_ideal- shared_wavefronts- shared_wavefronts_ideal-";

enum class Order : uint8_t { kRanking, kListing };

struct View {
  std::string_view name;
  std::string_view title;
  Order order;
  Entries (*entries)(const Function&, SourceTexts&);
  std::string_view columns;
};

template <Entries (*kGroup)(const Function&)>
Entries grouped(const Function& function, SourceTexts& /*texts*/) {
  return kGroup(function);
}

constexpr auto kViews = std::to_array<View>({
    {"kernels", "Kernels", Order::kRanking,
     [](const Function& function, SourceTexts&) { return Entries{whole_function(function)}; },
     "name variant? function- time_share:kernel+ time_share_estimated:kernel samples {kernels_share} top_stall- "
     "top_stall_label top_stall_share? launches? sampled_launches? counted_launches? build? architecture- {counts}"},
    {"lines", "Hot lines", Order::kRanking, grouped<by_line>,
     "{kernel} location+ file- line- samples {share} top_stall- top_stall_label top_stall_share- source+ inlined_at? "
     "{counts}"},
    {"stalls", "Stall reasons", Order::kRanking, grouped<by_stall>,
     "{kernel} label:stall stall samples share- kernel_share not_issued? meaning-"},
    {"waste", "Wasted threads and memory accesses", Order::kRanking, grouped<find_waste>,
     "{kernel} location:or_pc file- line- pc- kind- detail actual- ideal- samples {share} source? inlined_at?"},
    {"counts", "Counts of the hot lines", Order::kRanking, grouped<by_line>,
     "{kernel} location file- line- samples- {counts}"},
    {"instructions", "Hot instructions", Order::kRanking, grouped<by_instruction>,
     "{kernel} address pc- sass+ samples {share} top_stall- top_stall_label top_stall_share- location+ file- line- "
     "ptx_line- {counts} subroutine? inlined_at?"},
    {"source", "Source", Order::kListing, annotated_source,
     "{kernel} location file- line- samples- kernel_share total_samples- {total_share} source:indented+ top_stall- "
     "top_stall_label? {counts}"},
    {"sass", "Source, PTX and SASS", Order::kListing, grouped<by_instruction>,
     "{kernel} location+ file- line- source+ ptx_line- ptx+ address pc- sass+ samples kernel_share- label? top_stall- "
     "top_stall_label? {counts} subroutine? inlined_at?"},
    {"ptx", "PTX", Order::kListing, grouped<by_ptx_line>,
     "{kernel} ptx_line ptx samples kernel_share? location+ file- line- address pc- top_stall- top_stall_label? "
     "source?"},
});

std::vector<std::string> usual_views(const Request& request, const Profile& profile) {
  if (request.line != 0) return {"lines", "sass"};
  const bool named = !request.name.empty();
  if (!request.for_people && !named) return {"kernels", "lines", "stalls", "waste", "instructions", "sampling"};
  if (!request.for_people) return {"kernels", "lines", "stalls", "waste", "instructions", "source", "sampling"};
  std::vector<std::string> views = {"kernels", "lines", "stalls", "waste"};
  if (std::ranges::none_of(profile.functions(), &Function::has_lines)) std::erase(views, "lines");
  const auto has_counts = [](const Function& function) {
    return function.has_lines() && function.tally.counts.executed > 0;
  };
  if (named && std::ranges::any_of(profile.functions(), has_counts)) views.emplace_back("counts");
  if (named || !std::ranges::all_of(profile.functions(), &Function::has_lines)) views.emplace_back("instructions");
  if (named) views.emplace_back("source");
  return views;
}

class Analysis {
 public:
  Analysis(const report::Report& report, const Request& request)
      : request_(request),
        profile_(report, request.name),
        texts_(report, request.roots),
        sampling_(sampling_table(report)) {}

  Result run() {
    if (profile_.functions().empty()) return {false};
    const auto has_line = [&](const Function& function) { return is_wanted(whole_function(function)); };
    if (request_.line != 0 && std::ranges::none_of(profile_.functions(), has_line))
      throw Error("--line: no sampled kernel has code at that line; `--view source` shows the lines that do");

    Result result{true};
    const bool at_a_glance = request_.for_people && request_.views.empty();
    const std::vector<std::string> views = request_.views.empty() ? usual_views(request_, profile_) : request_.views;
    for (const std::string& name : views) {
      ResultTable table = name == kSampling ? sampling_ : table_of(*std::ranges::find(kViews, name, &View::name));
      if (table.size() > 0 || !at_a_glance) result.tables.push_back(std::move(table));
    }
    if (!result.tables.empty()) {
      result.tables.back().add_note(sampling_note(sampling_, profile_));
      if (!counts_note_.empty()) result.tables.back().add_note(counts_note_);
    }
    result.warnings = code_warnings(profile_);
    for (report::Warning& warning : sampling_warnings(sampling_, profile_))
      result.warnings.push_back(std::move(warning));
    const auto needs_counts = [](const std::string& view) { return view == "waste" || view == "counts"; };
    if (auto warning = uncounted_warning(profile_); warning && std::ranges::any_of(views, needs_counts))
      result.warnings.push_back(std::move(*warning));
    for (report::Warning& warning : texts_.warnings()) result.warnings.push_back(std::move(warning));
    return result;
  }

 private:
  bool is_wanted(const Place& place) const {
    return place.line == request_.line &&
           (request_.file.empty() || place.file == request_.file || place.file.ends_with('/' + request_.file));
  }

  bool is_wanted(const Entry& entry) const {
    if (request_.line == 0 || !entry.stall.empty() || is_wanted(entry.place)) return true;
    return std::ranges::any_of(entry.instructions, [&](const Instruction* instruction) {
      const auto called_there = [&](const InlinedCall* call) { return is_wanted(call->place); };
      return is_wanted(instruction->place) || std::ranges::any_of(entry.function->calls_of(*instruction), called_there);
    });
  }

  Entries entries_of(const View& view) {
    Entries entries;
    for (const Function& function : profile_.functions()) {
      for (Entry& entry : view.entries(function, texts_)) {
        if ((view.order == Order::kListing || !entry.tally.empty()) && is_wanted(entry))
          entries.push_back(std::move(entry));
      }
    }
    if (view.order == Order::kListing) return entries;
    if (view.name == "kernels") return entries;
    std::ranges::stable_sort(entries, std::greater(), [&](const Entry& entry) {
      return std::tuple(profile_.weight(*entry.function, entry.tally.samples()), entry.tally.samples(),
                        entry.tally.counts.executed);
    });
    return entries;
  }

  // People are shown one share: the one that the rows are ranked by.
  std::string columns_of(const View& view, const Entries& entries) const {
    const bool one_kernel = profile_.functions().size() == 1;
    const bool timed = profile_.is_timed();
    const auto shown_if = [](std::string_view name, bool shown) { return fmt::format("{}{}", name, shown ? "" : "-"); };
    const std::string shares =
        fmt::format("{} time_share_estimated {} {}", shown_if("time_share", timed && !one_kernel),
                    shown_if("share", !timed && !one_kernel), shown_if("kernel_share", one_kernel));
    return fmt::format(
        fmt::runtime(view.columns), fmt::arg("counts", kCountColumns),
        fmt::arg("kernel", one_kernel ? "name- variant- function-" : "name variant? function-"),
        fmt::arg("share", shares), fmt::arg("kernels_share", shown_if("share", !timed)),
        fmt::arg("total_share", shown_if("total_share", std::ranges::any_of(entries, &Entry::inlined_samples))));
  }

  ResultTable table_of(const View& view) {
    Entries entries = entries_of(view);
    const size_t all = entries.size();
    if (view.order == Order::kRanking && request_.top != 0 && all > request_.top) entries.resize(request_.top);
    ResultTable table = tabulate({view.name, view.title, columns_of(view, entries), view.order == Order::kListing},
                                 entries, {profile_, texts_, request_.for_people});
    if (entries.size() < all)
      table.add_note(fmt::format("{} more; --top 0 shows all.", format_count(all - entries.size())));
    if (view.name == "stalls") {
      for (std::string& note : stall_notes(entries)) table.add_note(std::move(note));
    }
    if (counts_note_.empty()) counts_note_ = counts_note(entries);
    return table;
  }

  const Request& request_;
  Profile profile_;
  SourceTexts texts_;
  ResultTable sampling_;
  std::string counts_note_;
};

}  // namespace

std::vector<std::string_view> view_names() {
  std::vector<std::string_view> names;
  for (const View& view : kViews) names.push_back(view.name);
  names.push_back(kSampling);
  return names;
}

Result analyse(const report::Report& report, const Request& request) {
  for (const std::string& view : request.views) {
    if (std::ranges::count(view_names(), view) == 0)
      throw Error("--view: '{}' is not a view; `warpglass source --help` lists them", view);
  }
  return Analysis(report, request).run();
}

}  // namespace warpglass::analysis::source
