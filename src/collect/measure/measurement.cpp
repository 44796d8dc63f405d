#include "collect/measure/measurement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

uint64_t next_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

Measurement::Measurement(cuda::Tracer& tracer, Modules& modules, Site& site, const Parts& parts, const Choice& choice,
                         const Work& work, bool cold)
    : tracer_(tracer),
      modules_(modules),
      site_(site),
      parts_(parts),
      choice_(choice),
      cold_(cold),
      measured_{.start = spool::now(),
                .serial = next_serial(),
                .ordinal = choice.ordinal,
                .probability = choice.probability,
                .graph = work.graph_id,
                .device = site.device,
                .correlation = work.correlation},
      duration_(NAN) {}

void Measurement::claim(const Work& work, bool estimated) {
  if (work.graph != nullptr) return;
  emit(spool::Chosen{cuda::kernel_name_id(work.symbol), measured_.serial, work.correlation,
                     !std::exchange(claimed_, true), estimated});
}

void Measurement::begin_pass(const Work& work) {
  pass_began_ = spool::now();
  emit(spool::Holding{true, static_cast<int64_t>(launch_class().tally.duration())}, work.symbol);
  tracer_.pause_kernels(true);
  if (counts_instructions_next()) return parts_.instructions->begin();
  if (cold_) {
    site_.sweep().launch();
    site_.drain(INT64_MAX);
  }
  parts_.counters->begin_pass(work.graph != nullptr);
}

void Measurement::end_pass(const Work& work) {
  site_.drain(INT64_MAX);
  if (counts_instructions_next()) {
    emit(spool::CountedLaunch{pass_began_, spool::now(), modules_.function_id(work.symbol), choice_.probability,
                              work.correlation});
    parts_.instructions->end();
    ++launch_class().times_counted;
    launch_class().counting_ns = spool::now() - pass_began_;
  } else {
    parts_.counters->end_pass();
    if (measured_.passes++ == 0) duration_ = parts_.counters->value_of(spool::kDurationCounter);
  }
  ++taken_;
  abandon_pass();
}

void Measurement::abandon_pass() {
  tracer_.pause_kernels(false);
  emit(spool::Holding{false});
}

survey::Schedule::Result Measurement::finish(bool replayed) {
  using spool::CacheState;
  using spool::Method;
  std::vector<double> values;
  if (measured_.passes > 0) values = parts_.counters->finish();
  measured_.end = spool::now();
  measured_.method = replayed ? Method::kReplay : measured_.passes > 1 ? Method::kSpread : Method::kSingle;
  measured_.cache = cold_ ? CacheState::kCold : replayed ? CacheState::kRestored : CacheState::kWarm;
  measured_.disagreement = launch_class().tally.duration_variation();
  emit(measured_, spool::as_text(values));

  const std::vector<std::string>& counters = settings().measuring.counters;
  const auto instructions =
      static_cast<size_t>(std::ranges::find(counters, spool::kInstructionCounter) - counters.begin());
  const bool whole = done() && (parts_.counters == nullptr || parts_.counters->counts_all());
  return {duration_, instructions < values.size() ? values[instructions] : NAN, whole};
}

}  // namespace warpglass::collect::measure
