#include "analysis/ranks/reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/ranks/doubts.h"
#include "analysis/ranks/efficiency.h"
#include "analysis/ranks/rows.h"
#include "analysis/ranks/study.h"
#include "base/units.h"
#include "report/job/jobs.h"

namespace warpglass::analysis {

using namespace ranks;
using namespace report;

namespace {

constexpr Shown kIfRoom = Shown::kIfRoom;
constexpr Shown kNever = Shown::kNever;

Shown shown_if(bool matters) { return matters ? Shown::kAlways : kNever; }

struct WaitNames {
  std::string_view kind;
  std::string_view column;
  std::string_view heading;
  std::string_view in_all;
};
// By WaitKind.
constexpr std::array<WaitNames, kWaitKinds> kWaitNames = {{
    {"late_sender", "late_sender_ns", "Late senders", "Waiting for senders, all ranks"},
    {"late_receiver", "late_receiver_ns", "Late receivers", "Waiting for receivers, all ranks"},
    {"no_progress", "progress_wait_ns", "No progress", "Waiting for progress, all ranks"},
    {"collective", "collective_wait_ns", "In collectives", "Waiting in collectives, all ranks"},
    {"hang", "hang_wait_ns", "Hung", "Waiting at the end, all ranks"},
}};

std::array<Total, kWaitKinds> waiting_by_kind(const Waits& waits) {
  std::array<Total, kWaitKinds> sums{};
  for (const Waits::OfRank& rank : waits.ranks) std::ranges::transform(sums, rank.ns, sums.begin(), std::plus());
  return sums;
}

class RankSection : public Section {
 public:
  using Fill = void(const Filter& filter, RankStudy& study, Rows& rows);
  RankSection(StatsRun& run, TableHead head, Fill* fill) : run_(run), head_(std::move(head)), fill_(fill) {}

  void write() override {
    if (!run_.ranks) run_.ranks = std::make_shared<RankStudy>(run_.report, run_.request);
    Rows rows(run_, head_);
    fill_(run_.request.filter, *run_.ranks, rows);
    rows.finish();
  }

 private:
  StatsRun& run_;
  TableHead head_;
  Fill* fill_;
};

void add_time_caveats(RankStudy& study, Rows& rows) {
  if (!study.time().is_folded) return;
  rows.caveat("names_folded",
              "There are too many distinct regions or call paths to keep: later names are one row, and serial and "
              "parallel time are approximate.");
}

void add_wait_caveats(RankStudy& study, Rows& rows) {
  for (Warning& doubt : doubts_on_blame(study.scope, study.time(), study.waits()))
    rows.caveat(std::move(doubt.code), std::move(doubt.message));
}

void add_size_caveat(const CollectiveTraffic::Calls& calls, Rows& rows) {
  const auto is_partial = [&](int64_t sized) { return sized > 0 && sized < calls.count; };
  if (is_partial(calls.inputs_sized) || is_partial(calls.outputs_sized))
    rows.caveat("sizes_missing", "The trace lacks the sizes of some collectives; sums of bytes leave those out.");
}

// A sum of nothing but zeros says nothing of the calls whose sizes are not known.
Cell bytes_cell(Total bytes, int64_t sized, int64_t count) {
  return bytes > 0 || sized == count ? total_cell(bytes) : Cell();
}

Cell team_balance(Total wait_ns, Total team_ns) { return ratio_cell(team_ns - wait_ns, team_ns); }

void fill_efficiency(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  const Efficiency efficiency(study.scope, study.time());
  const Waits& waits = study.waits();
  Spread caused;
  int64_t threads = 0;
  for (int32_t member = 0; member < study.members.size(); ++member) {
    caused.add(waits.ranks[member].caused_ns, member);
    threads += study.time().ranks[member].threads;
  }
  Total barrier_ns = 0;
  Total team_ns = 0;
  for (const TeamRegion& region : study.teams()) {
    barrier_ns += region.wait_ns;
    team_ns += region.team_ns;
  }
  const Shown of_several = shown_if(study.scope.chosen.size() > 1);
  const Volume messages = study.messages().all;
  const CollectiveTraffic::Calls& collectives = study.collectives().all;
  const int64_t count = std::ssize(study.scope.chosen);

  rows.count("ranks", study.members.have_ranks() ? "Ranks" : "Processes", count);
  rows.count("threads", "Threads", threads, shown_if(threads > count));
  rows.time("elapsed_ns", "Elapsed time", efficiency.elapsed.most);
  rows.add("useful_mean_ns", Unit::kDuration, "Useful time, mean", study.mean(efficiency.useful), of_several);
  rows.time("useful_max_ns", "Useful time, most", efficiency.useful.most, of_several);
  rows.add("busiest_rank", Unit::kPlain, "Busiest rank", study.rank(efficiency.useful.most_on), of_several);
  rows.add("load_balance", Unit::kNumber, "Load balance", efficiency.load_balance(), of_several);
  rows.add("communication_efficiency", Unit::kNumber, "Communication efficiency", efficiency.communication(),
           of_several);
  rows.add("parallel_efficiency", Unit::kNumber, "Parallel efficiency", efficiency.parallel(), of_several);
  rows.time("serial_ns", "Serial regions", study.time().serial_ns);
  rows.time("parallel_ns", "Parallel regions", study.time().parallel_ns);
  rows.add("thread_load_balance", Unit::kNumber, "Load balance of threads", team_balance(barrier_ns, team_ns),
           shown_if(team_ns > 0));
  rows.add("barrier_wait_ns", Unit::kDuration, "Waiting at barriers, all threads",
           team_ns > 0 ? total_cell(barrier_ns) : Cell(), shown_if(team_ns > 0));
  rows.count("messages", "Messages", messages.count, shown_if(messages.count > 0));
  rows.add("message_bytes", Unit::kBytes, "Their size", messages.bytes_cell(),
           shown_if(messages.count > messages.unsized));
  rows.count("collectives", "Calls of collectives", collectives.count, shown_if(collectives.count > 0));
  const Cell collective_bytes =
      bytes_cell(collectives.input_bytes + collectives.output_bytes,
                 std::min(collectives.inputs_sized, collectives.outputs_sized), collectives.count);
  rows.add("collective_bytes", Unit::kBytes, "Their input and output", collective_bytes,
           shown_if(collectives.input_bytes + collectives.output_bytes > 0));
  const std::array<Total, kWaitKinds> waited = waiting_by_kind(waits);
  for (size_t kind = 0; kind < kWaitKinds; ++kind)
    rows.time(kWaitNames[kind].column, kWaitNames[kind].in_all, waited[kind], shown_if(waited[kind] > 0));
  // Some rank is always the last out of MPI_Init, and naming it would mislead.
  const Shown of_blame = shown_if(caused.most > efficiency.elapsed.sum / 100);
  rows.add("blamed_rank", Unit::kPlain, "Rank most to blame", caused.most > 0 ? study.rank(caused.most_on) : Cell(),
           of_blame);
  rows.time("blamed_ns", "Waiting that it caused", caused.most, of_blame);
  rows.add("blamed_share", Unit::kShare, "", ratio_cell(caused.most, caused.sum), of_blame);
  rows.add("max_rss_bytes", Unit::kBytes, "Peak memory of a rank", study.peak_rss());
  rows.end_row(count > 0);
  if (auto doubt = doubt_on_efficiency(study.scope, study.time())) rows.caveat(doubt->code, doubt->message);
  add_time_caveats(study, rows);
  add_wait_caveats(study, rows);
  add_size_caveat(collectives, rows);
}

void fill_ranks(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  const std::array<Total, kWaitKinds> waited = waiting_by_kind(study.waits());
  const Total most_waited = std::ranges::max(waited);
  const auto fill = [&](int32_t member) {
    const auto of = [&]<class T>(const std::vector<T>& all) { return member == Members::kNone ? T() : all[member]; };
    const Processes::Row process = member == Members::kNone ? Processes::Row() : study.members[member].processes[0];
    const RankTime time = of(study.time().ranks);
    const Waits::OfRank waits = of(study.waits().ranks);
    rows.add("rank", Unit::kPlain, "Rank", study.rank(member));
    rows.add("process", Unit::kPlain, "", stored(process.process), kNever);
    rows.time("elapsed_ns", "Elapsed", time.elapsed_ns);
    rows.time("useful_ns", "Useful", time.useful_ns());
    rows.time("communication_ns", "Communication", time.communication_ns);
    for (size_t kind = 0; kind < kWaitKinds; ++kind) {
      const Shown shown = waited[kind] == 0 ? kNever : waited[kind] >= most_waited / 10 ? Shown::kAlways : kIfRoom;
      rows.time(kWaitNames[kind].column, kWaitNames[kind].heading, waits.ns[kind], shown);
    }
    rows.time("unexplained_ns", "Unexplained", unexplained_ns(time, waits), kIfRoom);
    rows.time("caused_ns", "Caused", waits.caused_ns);
    rows.count("sent", "Sent", of(study.messages().sent).count, kIfRoom);
    rows.add("sent_bytes", Unit::kBytes, "Bytes", of(study.messages().sent).bytes_cell(), kIfRoom);
    rows.count("received", "", of(study.messages().received).count, kNever);
    rows.add("received_bytes", Unit::kBytes, "", of(study.messages().received).bytes_cell(), kNever);
    rows.count("collectives", "Collectives", of(study.collectives().counts), kIfRoom);
    rows.add("max_rss_bytes", Unit::kBytes, "Peak memory", stored(process.max_rss_bytes), kIfRoom);
    rows.add("host", Unit::kName, "Host", stored(process.host), kIfRoom);
    rows.count("threads", "", time.threads, kNever);
    rows.add("user_ns", Unit::kDuration, "", stored(process.user_ns), kNever);
    rows.add("system_ns", Unit::kDuration, "", stored(process.system_ns), kNever);
  };
  rows.each(study.scope.chosen, fill, Members::kNone);
  add_wait_caveats(study, rows);
}

// What the shares of regions are of.
Total time_of_all_ranks(RankStudy& study) {
  Total ns = 0;
  for (const RankTime& rank : study.time().ranks) ns += rank.whole_ns;
  return ns;
}

void fill_regions(const Filter& filter, RankStudy& study, Rows& rows) {
  std::vector<const Region*> regions;
  for (const Region& region : study.time().regions) {
    if (filter.name.matches(region.name)) regions.push_back(&region);
  }
  const Region none;
  const Total all_ns = time_of_all_ranks(study);
  const auto fill = [&](const Region* region) {
    const Spread& own = region->exclusive;
    const Spread& whole = region->inclusive;
    rows.add("name", Unit::kSymbol, "Region", std::string_view(region->name));
    rows.add("paradigm", Unit::kPlain, "Paradigm", std::string_view(region->paradigm));
    rows.count("count", "Count", region->count);
    rows.time("exclusive_ns", "", own.sum, kNever);
    rows.add("exclusive_share", Unit::kShare, "Share", ratio_cell(own.sum, all_ns));
    rows.time("exclusive_min_ns", "Min", own.least);
    rows.add("exclusive_mean_ns", Unit::kDuration, "Mean", study.mean(own));
    rows.time("exclusive_max_ns", "Max", own.most);
    rows.add("max_rank", Unit::kPlain, "On rank", study.rank(own.most_on));
    rows.time("inclusive_ns", "", whole.sum, kNever);
    rows.add("inclusive_share", Unit::kShare, "Inclusive", ratio_cell(whole.sum, all_ns), kIfRoom);
    rows.time("inclusive_min_ns", "", whole.least, kNever);
    rows.add("inclusive_mean_ns", Unit::kDuration, "Its mean", study.mean(whole), kIfRoom);
    rows.time("inclusive_max_ns", "", whole.most, kNever);
    rows.count("ranks", "", own.ranks, kNever);
  };
  rows.each(regions, fill, &none);
  add_time_caveats(study, rows);
}

void fill_paradigms(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  const Total all_ns = time_of_all_ranks(study);
  rows.each(study.time().paradigms, [&](const Region& paradigm) {
    const Spread& own = paradigm.exclusive;
    rows.add("paradigm", Unit::kPlain, "Paradigm", std::string_view(paradigm.paradigm));
    rows.count("count", "Count", paradigm.count);
    rows.time("total_ns", "", own.sum, kNever);
    rows.add("share", Unit::kShare, "Share", ratio_cell(own.sum, all_ns));
    rows.time("min_ns", "Min", own.least);
    rows.add("mean_ns", Unit::kDuration, "Mean", study.mean(own));
    rows.time("max_ns", "Max", own.most);
    rows.add("max_rank", Unit::kPlain, "On rank", study.rank(own.most_on));
    rows.time("longest_paths_ns", "", paradigm.longest_paths_ns, kNever);
  });
  add_time_caveats(study, rows);
}

void fill_messages(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  const MessageTraffic& traffic = study.messages();
  std::vector<size_t> sizes;
  for (size_t size = 0; size < traffic.by_size.size(); ++size) {
    if (traffic.by_size[size].count > 0) sizes.push_back(size);
  }
  rows.each(sizes, [&](size_t size) {
    rows.bytes("up_to_bytes", "Size up to", (Total{1} << size) / 2);
    rows.count("count", "Count", traffic.by_size[size].count);
    rows.bytes("bytes", "Bytes", traffic.by_size[size].bytes);
    rows.add("share", Unit::kShare, "Share", ratio_cell(traffic.by_size[size].bytes, traffic.all.bytes));
  });
  if (traffic.unsized.count > 0) {
    rows.caveat("sizes_missing",
                fmt::format("The trace lacks the sizes of {} messages.", format_count(traffic.unsized.count)));
  }
  if (traffic.unmatched == 0 || std::ranges::count(study.scope.report.warnings(), "messages_unmatched", &Warning::code))
    return;
  rows.caveat("messages_unmatched",
              fmt::format("Of {} messages only one end was recorded. They count here, but waits for them do not.",
                          format_count(traffic.unmatched)));
}

void fill_collectives(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  using Entry = std::tuple<std::string_view, std::string_view, CollectiveTraffic::Calls>;
  std::vector<Entry> entries;
  for (const auto& [operation, libraries] : study.collectives().by_operation) {
    for (const auto& [library, calls] : libraries) entries.emplace_back(operation, library, calls);
  }
  std::ranges::stable_sort(entries, std::greater(), [](const Entry& entry) { return std::get<2>(entry).ns; });
  rows.each(entries, [&](const Entry& entry) {
    const auto& [operation, library, calls] = entry;
    const bool has_size = !operation.ends_with("barrier");
    rows.add("operation", Unit::kName, "Operation", operation);
    rows.add("library", Unit::kPlain, "Library", stored(or_null(library)), kIfRoom);
    rows.count("count", "Calls", calls.count);
    rows.add("input_bytes", Unit::kBytes, "Input",
             has_size ? bytes_cell(calls.input_bytes, calls.inputs_sized, calls.count) : Cell(), kIfRoom);
    rows.add("output_bytes", Unit::kBytes, "Output",
             has_size ? bytes_cell(calls.output_bytes, calls.outputs_sized, calls.count) : Cell(), kIfRoom);
    rows.time("total_ns", "Total", calls.ns);
    rows.add("mean_ns", Unit::kDuration, "Mean", ratio_cell(calls.ns, calls.count));
  });
  add_size_caveat(study.collectives().all, rows);
}

void fill_matrix(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  rows.each(message_matrix(study.scope), [&](const Matrix::value_type& entry) {
    rows.add("sender", Unit::kPlain, "Sender", stored(entry.first.first));
    rows.add("receiver", Unit::kPlain, "Receiver", stored(entry.first.second));
    rows.count("count", "Messages", entry.second.count);
    rows.add("bytes", Unit::kBytes, "Bytes", entry.second.bytes_cell());
  });
}

void fill_waits(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  struct Entry {
    std::string_view kind;
    std::string_view operation;
    int32_t member = Members::kNone;
    Waits::Blame blame;
  };
  std::vector<Entry> entries;
  Total all_ns = 0;
  for (size_t kind = 0; kind < kWaitKinds; ++kind) {
    for (const auto& [operation, members] : study.waits().blame[kind]) {
      for (const auto& [member, blame] : members) {
        entries.push_back({kWaitNames[kind].kind, operation, member, blame});
        all_ns += blame.ns;
      }
    }
  }
  std::ranges::stable_sort(entries, std::greater(), [](const Entry& entry) { return entry.blame.ns; });
  rows.each(entries, [&](const Entry& entry) {
    rows.add("blamed_rank", Unit::kPlain, "Rank", study.rank(entry.member));
    rows.add("kind", Unit::kPlain, "Kind", entry.kind);
    rows.add("operation", Unit::kName, "Operation", stored(or_null(entry.operation)), kIfRoom);
    rows.count("count", "Waits", entry.blame.count);
    rows.time("wait_ns", "Others waited", entry.blame.ns);
    rows.add("share", Unit::kShare, "Share", ratio_cell(entry.blame.ns, all_ns));
    rows.time("direct_ns", "Directly", entry.blame.direct_ns);
  });
  add_wait_caveats(study, rows);
}

void fill_barriers(const Filter& /*filter*/, RankStudy& study, Rows& rows) {
  rows.each(study.teams(), [&](const TeamRegion& region) {
    rows.add("name", Unit::kSymbol, "Parallel region", std::string_view(region.name));
    rows.add("rank", Unit::kPlain, "Rank", study.rank(region.member), shown_if(study.members.size() > 1));
    rows.count("count", "Runs", region.runs, kIfRoom);
    rows.count("threads", "Threads", region.threads, kIfRoom);
    rows.count("barriers", "", region.barriers, kNever);
    rows.time("total_ns", "Total", region.elapsed_ns, kIfRoom);
    rows.add("load_balance", Unit::kShare, "Balance", team_balance(region.wait_ns, region.team_ns));
    rows.time("wait_ns", "Waiting", region.wait_ns);
    rows.add("blamed_thread", Unit::kPlain, "For thread", stored(region.blamed_thread));
    rows.add("blamed_share", Unit::kShare, "Its share", ratio_cell(region.blamed_ns, region.wait_ns));
  });
}

std::unique_ptr<Section> section(StatsRun& run, TableHead head, RankSection::Fill* fill) {
  return std::make_unique<RankSection>(run, std::move(head), fill);
}

}  // namespace

std::unique_ptr<Section> efficiency_section(StatsRun& run) {
  return section(run, {"efficiency", "Parallel efficiency", {}, true}, fill_efficiency);
}
std::unique_ptr<Section> ranks_section(StatsRun& run) { return section(run, {"ranks", "Ranks"}, fill_ranks); }
std::unique_ptr<Section> regions_section(StatsRun& run) {
  return section(run, {"regions", "Regions (a rank's exclusive time)"}, fill_regions);
}
std::unique_ptr<Section> paradigms_section(StatsRun& run) {
  return section(run, {"paradigms", "Paradigms (a rank's exclusive time)"}, fill_paradigms);
}
std::unique_ptr<Section> messages_section(StatsRun& run) {
  return section(run, {"messages", "Messages by size"}, fill_messages);
}
std::unique_ptr<Section> collectives_section(StatsRun& run) {
  return section(run, {"collectives", "Collectives, over all ranks"}, fill_collectives);
}
std::unique_ptr<Section> matrix_section(StatsRun& run) {
  return section(run, {"matrix", "Messages between ranks"}, fill_matrix);
}
std::unique_ptr<Section> waits_section(StatsRun& run) {
  return section(run, {"waits", "Waiting, by the rank to blame"}, fill_waits);
}
std::unique_ptr<Section> barriers_section(StatsRun& run) {
  return section(run, {"barriers", "Waiting at OpenMP's barriers"}, fill_barriers);
}

bool has_openmp(const Report& report) { return has_thread_teams(report); }

bool has_several_ranks(const Report& report) {
  const Members members(report);
  return members.have_ranks() && members.size() > 1;
}

bool has_parallel_regions(const Report& report) {
  if (has_several_jobs(report)) return false;
  const auto traces_regions = [](const Recordings::Row& recording) {
    const auto names = [&](const char* source) { return recording.sources.find(source) != std::string_view::npos; };
    return names("mpi") || names("openmp") || names("openacc") || names("function");
  };
  return std::ranges::any_of(report.rows<Recordings>(), traces_regions) || has_several_ranks(report);
}

}  // namespace warpglass::analysis
