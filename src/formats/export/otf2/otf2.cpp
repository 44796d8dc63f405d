// OTF2: each lane of a thread or stream is a location, on which ranges, calls and GPU work are regions.
#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "formats/export/otf2/exchanges.h"
#include "formats/export/otf2/places.h"
#include "formats/export/timeline/lanes.h"
#include "formats/export/timeline/timeline.h"

namespace warpglass::exporter {
namespace {

using namespace report;
using namespace conventions::otf2;

constexpr OTF2_ParameterRef kMarkParameter = 0;

// Spelled as Score-P does, since readers take these names as keys.
constexpr auto kParadigmNames = std::to_array<std::tuple<OTF2_Paradigm, std::string_view, OTF2_ParadigmClass>>(
    {{OTF2_PARADIGM_MPI, "MPI", OTF2_PARADIGM_CLASS_PROCESS},
     {OTF2_PARADIGM_OPENMP, "OpenMP", OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN},
     {OTF2_PARADIGM_OPENACC, "OpenACC", OTF2_PARADIGM_CLASS_ACCELERATOR},
     {OTF2_PARADIGM_CUDA, "CUDA", OTF2_PARADIGM_CLASS_ACCELERATOR}});

class Otf2Writer {
 public:
  Otf2Writer(const Job& job, const std::filesystem::path& anchor)
      : job_(job),
        names_(job.report),
        timeline_(job),
        archive_(anchor),
        places_(archive_, job.report, names_),
        exchanges_(job, archive_, timeline_.extent()),
        lanes_(
            [this](size_t /*lane*/, const Track& track, bool first) {
              add_lane(track);
              if (first) exchanges_.set_location(track, writers_.back());
            },
            [this](size_t lane, int64_t time, uint32_t region) {
              exchanges_.write_until(writers_[lane], time);
              archive_.check(OTF2_EvtWriter_Leave(writers_[lane], nullptr, ticks(time), region));
            }) {}

  void write() {
    define_constants();
    const std::vector<int64_t> with_events = timeline_.processes();
    std::set<int64_t> processes = exchanges_.processes();
    processes.insert(with_events.begin(), with_events.end());
    const bool has_samples_of_none = processes.erase(kNull) > 0;
    number_groups_by_rank(processes);
    for (const int64_t process : processes) write_process(process, process);
    if (has_samples_of_none) write_process(kNull, processes.empty() ? kNull : *processes.begin());
    if (processes.empty() && !has_samples_of_none) {  // an archive needs a location
      archive_.open_location("thread", OTF2_LOCATION_TYPE_CPU_THREAD, places_.group(0));
      archive_.close_locations();
    }
    exchanges_.define_communicators();
    std::string warnings;
    for (Warning& warning : job_.report.warnings()) {
      std::ranges::replace(warning.message, '\n', ' ');
      warnings +=
          fmt::format("{}{}: {}\n", warning.incomplete ? kIncompleteLine : kWarningLine, warning.code, warning.message);
    }
    constexpr size_t kLongestDescription = 60'000;  // the anchor is one chunk
    archive_.close(std::string_view(warnings).substr(0, kLongestDescription));
  }

 private:
  OTF2_TimeStamp ticks(int64_t time) const { return time - timeline_.extent().start; }

  // OTF2 asks that a process's group has its rank as its id.
  void number_groups_by_rank(const std::set<int64_t>& processes) {
    std::map<int64_t, int64_t> by_rank;
    for (const int64_t process : processes) by_rank.try_emplace(names_.process(process).rank, process);
    by_rank.erase(kNull);
    for (const auto& [rank, process] : by_rank) places_.group(process);
  }

  void define_constants() {
    const auto [start, end] = timeline_.extent();
    const int64_t origin = names_.recording().origin_unix_ns;
    OTF2_GlobalDefWriter* const definitions = archive_.definitions();
    archive_.check(OTF2_GlobalDefWriter_WriteClockProperties(
        definitions, kSecond, 0, ticks(end),
        origin == kNull ? OTF2_UNDEFINED_TIMESTAMP : static_cast<uint64_t>(origin) + start));
    for (OTF2_AttributeRef id = 0; id < kAttributeNames.size(); ++id) {
      archive_.check(OTF2_GlobalDefWriter_WriteAttribute(definitions, id, archive_.string(kAttributeNames[id]),
                                                         archive_.string(""),
                                                         id < kOperation ? OTF2_TYPE_UINT64 : OTF2_TYPE_STRING));
    }
    for (const auto& [paradigm, name, kind] : kParadigmNames)
      archive_.check(OTF2_GlobalDefWriter_WriteParadigm(definitions, paradigm, archive_.string(name), kind));
    archive_.check(OTF2_GlobalDefWriter_WriteParameter(definitions, kMarkParameter, archive_.string("mark"),
                                                       OTF2_PARAMETER_TYPE_STRING));
  }

  // Every location belongs to a process, so the samples of whole GPUs go with `owner`.
  void write_process(int64_t process, int64_t owner) {
    main_thread_ = nullptr;
    OTF2_EvtWriter* counters = nullptr;
    const auto open_track = [&](const Track& track, int64_t time) { lanes_.instant(track, time); };
    timeline_.visit(process, [&](const Event& event) {
      exchanges_.queue_until(process, event.start, open_track);
      if (!holds_samples(event.table())) return add(event);
      for_each_sample(event, [&](const Sample& sample) {
        if (counters == nullptr)
          counters = archive_.open_location("counters", OTF2_LOCATION_TYPE_METRIC, places_.group(owner));
        add_sample(counters, event, sample);
      });
    });
    exchanges_.queue_until(process, timeline_.extent().end, open_track);
    if (process != kNull && main_thread_ == nullptr) lanes_.instant({.process = process, .thread = 0}, 0);
    lanes_.finish();
    exchanges_.end_process(process, main_thread_);
    if (main_thread_ != nullptr) {
      add_usage(names_.process(process));
      archive_.check(
          OTF2_EvtWriter_ProgramEnd(main_thread_, nullptr, ticks(timeline_.extent().end), OTF2_UNDEFINED_INT64));
    }
    archive_.close_locations();
  }

  void add_lane(const Track& track) {
    const OTF2_LocationGroupRef group = places_.group(track.process, track.device);
    if (track.device != kNull) {
      const std::string name =
          fmt::format("CUDA[{}:{}]", track.device, track.stream == kNull ? "?" : std::to_string(track.stream));
      return writers_.push_back(archive_.open_location(name, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, group));
    }
    writers_.push_back(archive_.open_location(title_of(track, names_), OTF2_LOCATION_TYPE_CPU_THREAD, group));
    if (main_thread_ != nullptr) return;
    main_thread_ = writers_.back();
    const Processes::Row process = names_.process(track.process);
    archive_.set(kProcessId, process.pid);
    archive_.check(OTF2_EvtWriter_ProgramBegin(main_thread_, archive_.attributes(), 0, archive_.string(process.command),
                                               0, nullptr));
  }

  void add_usage(const Processes::Row& process) {
    for (const UsageMetric& metric : kUsageMetrics) {
      if (process.*metric.field == kNull) continue;
      add_metric(main_thread_, timeline_.extent().end, metric.name, metric.unit,
                 static_cast<double>(process.*metric.field) / metric.scale);
    }
  }

  OTF2_RegionRef region_of(const Event& event) {
    const std::string_view name = name_of(event, room_);
    if (event.is<Ranges>()) {
      const std::string_view kind = event.text(Ranges::kind);
      OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
      if (kind == "operator") role = kOperatorRole;
      const bool is_directive = kind == "openmp" || kind == "openacc";
      if (kind == "openmp") role = kOpenMpRoles.theirs(event.text(Ranges::category));
      return archive_.region(
          {name,
           role,
           kParadigms.theirs(kind),
           {},
           is_directive ? event.text(Ranges::category) : "",
           event.text(Ranges::site_file),
           static_cast<uint32_t>(std::clamp<int64_t>(event.value(Ranges::site_line), 0, INT32_MAX))});
    }
    OTF2_RegionRole role = OTF2_REGION_ROLE_DATA_TRANSFER;
    if (event.is<Kernels>()) role = OTF2_REGION_ROLE_FUNCTION;
    if (event.is<ApiCalls>()) role = OTF2_REGION_ROLE_WRAPPER;
    if (event.is<GraphLaunches>()) role = OTF2_REGION_ROLE_ARTIFICIAL;
    return archive_.region(
        {name, role, OTF2_PARADIGM_CUDA, event.is<Kernels>() ? event.text(Kernels::mangled_name) : ""});
  }

  void add(const Event& event) {
    if (event.is<Marks>()) {
      const size_t lane = lanes_.instant(track_of(event), event.start);
      exchanges_.write_until(writers_[lane], event.start);
      return archive_.check(OTF2_EvtWriter_ParameterString(writers_[lane], nullptr, ticks(event.start), kMarkParameter,
                                                           archive_.string(event.text(Marks::name))));
    }
    if (!is_gpu_work(event) && !event.is<Ranges>() && !event.is<ApiCalls>()) return;
    const OTF2_RegionRef region = region_of(event);
    const size_t lane = lanes_.begin(track_of(event), event.start, event.end, region);
    exchanges_.write_until(writers_[lane], event.start);
    archive_.set(kCorrelation, event.correlation);
    if (event.is<Ranges>()) archive_.set(kBytes, event.value(Ranges::moved_bytes));
    if (event.is<Copies>()) archive_.set(kBytes, event.value(Copies::bytes));
    if (event.is<Memsets>()) archive_.set(kBytes, event.value(Memsets::bytes));
    if (event.is<Ranges>() && event.value(Ranges::unfinished) == 1) archive_.set(kUnfinished, 1);
    if (event.is<Kernels>() && event.value(Kernels::measured) > 0)
      archive_.set(kMeasured, event.value(Kernels::measured));
    archive_.check(OTF2_EvtWriter_Enter(writers_[lane], archive_.attributes(), ticks(event.start), region));
  }

  void add_sample(OTF2_EvtWriter* writer, const Event& event, const Sample& sample) {
    const std::string name =
        event.device == kNull ? std::string(sample.name) : fmt::format("GPU {} {}", event.device, sample.name);
    add_metric(writer, event.start, name, sample.unit, sample.value);
  }

  void add_metric(OTF2_EvtWriter* writer, int64_t time, std::string_view name, std::string_view unit, double number) {
    const OTF2_Type type = OTF2_TYPE_DOUBLE;
    const OTF2_MetricValue value{.floating_point = number};
    archive_.check(OTF2_EvtWriter_Metric(writer, nullptr, ticks(time), archive_.metric(name, unit), 1, &type, &value));
  }

  const Job& job_;
  Names names_;
  Timeline timeline_;
  NewArchive archive_;
  Places places_;
  Exchanges exchanges_;
  Lanes lanes_;
  std::vector<OTF2_EvtWriter*> writers_;  // by lane
  OTF2_EvtWriter* main_thread_ = nullptr;
  std::string room_;
};

}  // namespace

void write_otf2(const Job& job, const std::filesystem::path& anchor) { Otf2Writer(job, anchor).write(); }

}  // namespace warpglass::exporter
