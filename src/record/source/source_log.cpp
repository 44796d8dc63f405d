#include "record/source/source_log.h"

#include "base/demangle.h"
#include "base/error.h"
#include "report/source_tables.h"

namespace warpglass::record {

void SourceLog::name_stall_reason(uint64_t id, std::string_view name) {
  constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
  constexpr std::string_view kNotIssued = "_not_issued";
  const bool not_issued = name.ends_with(kNotIssued);
  if (not_issued) name.remove_suffix(kNotIssued.size());
  stall_reasons_[id] = {name.starts_with(kPrefix) ? std::string(name.substr(kPrefix.size())) : "", not_issued};
}

void SourceLog::add(const spool::CubinPiece& piece, std::string_view bytes) {
  SourceStore& store = context_.run.source;
  std::string& image = arriving_[piece.cubin];
  if (piece.offset == 0) image.clear();
  const bool wanted = !store.has_module(piece.cubin) && piece.total_bytes <= SourceStore::kMaxBytes;
  const bool follows = wanted && piece.offset == image.size();
  if (follows) image += bytes;
  if (follows && image.size() < piece.total_bytes) return;
  std::string whole = std::move(arriving_.extract(piece.cubin).mapped());
  try {
    if (follows) store.add_module(piece.cubin, std::move(whole));
  } catch (const Error& error) {
    context_.router.note(
        context_.process,
        {"code_unreadable", fmt::format("a module's samples have no lines or instructions: {}", error.what()), false});
  }
}

// A span that reaches into two windows goes to one, so that the run's reports add up.
Recording* SourceLog::recording_for(int64_t start, int64_t end) const {
  Router& router = context_.router;
  if (const Window* window = router.window_at(context_.process, start + (end - start) / 2)) return window->recording;
  for (Recording* recording : router.open_reports()) {
    if (router.touches(*recording, context_.process, start, end)) return recording;
  }
  return nullptr;
}

const std::string& SourceLog::symbol(uint64_t function) const {
  static const std::string kLost = "(name lost)";
  const auto found = symbols_.find(function);
  return found == symbols_.end() ? kLost : found->second;
}

report::CodeTally* SourceLog::tally_for(int64_t start, int64_t end, const spool::CodeAddress& address) {
  Recording* recording = recording_for(start, end);
  if (recording == nullptr) return nullptr;
  RunContext& run = context_.run;
  return &run.source.tallies(*recording, run.options.source, address.cubin, symbol(address.function))[address.offset];
}

void SourceLog::add(const spool::PcSamples& samples) {
  const auto found = stall_reasons_.find(samples.stall);
  if (found == stall_reasons_.end() || found->second.name.empty() || samples.count == 0) return;
  const auto& [reason, not_issued] = found->second;
  if (report::CodeTally* tally = tally_for(samples.start, samples.end, samples.address))
    tally->add_stall(reason, {not_issued ? 0 : samples.count, not_issued ? samples.count : 0});
}

void SourceLog::add(const spool::SamplingTotals& totals) {
  Recording* recording = recording_for(totals.start, totals.end);
  if (recording == nullptr) return;
  recording->add(report::PcSampling::Row{totals.start, totals.end, context_.process, context_.device(totals.device),
                                         static_cast<int64_t>(totals.period_cycles), static_cast<int64_t>(totals.total),
                                         static_cast<int64_t>(totals.dropped), static_cast<int64_t>(totals.non_user),
                                         totals.buffer_filled ? 1 : 0});
  if (totals.dropped == 0 && !totals.buffer_filled) return;
  recording->count_loss(
      context_.process,
      {"samples_dropped", "the GPU could not store all PC samples; busy stretches may be under-counted"},
      static_cast<int64_t>(totals.dropped));
}

void SourceLog::add(const spool::InstructionCounts& counts) {
  if (counts.executed == 0) return;
  report::CodeTally* tally = tally_for(counts.start, counts.end, counts.address);
  if (tally == nullptr) return;
  const auto stored = [](auto... count) {
    return report::Counts{(count == spool::kNotCounted ? report::kNull : static_cast<int64_t>(count))...};
  };
  tally->counts += std::apply(stored, report::counts_in(counts));
}

void SourceLog::add(const spool::CountedLaunch& launch) {
  Recording* recording = recording_for(launch.start, launch.end);
  if (recording == nullptr) return;
  const std::string name = demangle(symbol(launch.function));
  recording->add(report::CountedLaunches::Row{launch.start, name, context_.process,
                                              context_.widen_or_null(launch.correlation),
                                              report::from_real(launch.probability)});
}

}  // namespace warpglass::record
