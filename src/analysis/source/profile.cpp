#include "analysis/source/profile.h"

#include <algorithm>

#include "analysis/kernel/choose.h"
#include "base/demangle.h"
#include "base/error.h"
#include "report/format.h"
#include "report/report.h"
#include "report/source_tables.h"

namespace warpglass::analysis::source {
namespace {

Place place_of(std::string_view file, int64_t line) { return line > 0 ? Place{file, line} : Place{}; }

double part(int64_t some, int64_t all) { return all > 0 ? static_cast<double>(some) / static_cast<double>(all) : 0; }

bool is_exit(std::string_view sass) {
  if (sass.starts_with('@')) sass.remove_prefix(sass.find(' ') + 1);
  return sass.starts_with("EXIT");
}

// A sample names a warp's next instruction. A warp that drains has left by the EXIT before that, and never runs it.
Instruction* charged_with(const report::InstructionStalls::Row& row, Function& function) {
  const auto named = function.instructions.find(row.pc);
  if (named == function.instructions.end()) return nullptr;
  if (row.stall != "drain" || named == function.instructions.begin()) return &named->second;
  Instruction& before = std::prev(named)->second;
  return is_exit(before.sass) ? &before : &named->second;
}

}  // namespace

std::vector<const InlinedCall*> Function::calls_of(const Instruction& instruction) const {
  constexpr size_t kMaxDepth = 1000;
  std::vector<const InlinedCall*> calls;
  for (auto call = inlined_calls.find(instruction.inlined_call);
       call != inlined_calls.end() && calls.size() < kMaxDepth && call->second.parent < call->first;
       call = inlined_calls.find(call->second.parent)) {
    calls.push_back(&call->second);
  }
  return calls;
}

Profile::Profile(const report::Report& report, const std::string& name) {
  read_functions(report);
  if (functions_.empty()) return;
  weigh_by_timeline(report);
  if (!name.empty()) choose(name);
  read_code(report);
}

double Profile::weight(const Function& function, int64_t samples) const {
  return is_timed_ ? function.time_share * part(samples, function.samples) : part(samples, samples_);
}

void Profile::weigh_by_timeline(const report::Report& report) {
  // A function that was compiled apart from its callers has samples, but its time is hidden in theirs.
  constexpr double kMostOutsideKernels = 0.01;
  std::map<std::string_view, Launches> launches;
  std::map<std::string_view, int64_t> samples;
  for (const Function& function : functions_) {
    launches[function.name];
    samples[function.name] = report::wrapping_add(samples[function.name], function.samples);
  }
  const double time_ns = count_launches(report, launches);
  double outside_kernels = 0;
  for (Function& function : functions_) {
    function.launches = launches[function.name];
    if (function.launches.all == 0) outside_kernels += part(function.samples, samples_);
    const double of_name = function.variant == kNull ? 1 : part(function.samples, samples[function.name]);
    if (time_ns > 0) function.time_share = of_name * function.launches.time_ns / time_ns;
    if (function.samples > 0) sampled_share_ += function.time_share;
  }
  is_timed_ = time_ns > 0 && outside_kernels <= kMostOutsideKernels;
  if (is_timed_) std::ranges::stable_sort(functions_, std::greater(), &Function::time_share);
}

template <class Table, class Visit>
void Profile::for_each_row(const report::Report& report, Visit visit) {
  for (const report::FrameInfo& info : report.frames(Table::kTable)) {
    const std::shared_ptr<const report::Frame> frame = report.read(info);
    if (!frame) continue;
    frames_.push_back(frame);
    for (size_t index = 0; index < frame->rows; ++index) visit(frame->row<Table>(index));
  }
}

void Profile::read_functions(const report::Report& report) {
  std::map<int64_t, Function> by_id;
  for_each_row<report::GpuFunctions>(report, [&](const report::GpuFunctions::Row& row) {
    const Function described{row.function, row.name, row.mangled_name, row.architecture, row.build, row.no_sass};
    Function& function = by_id.try_emplace(row.function, described).first->second;
    if (report::is_null(row.no_sass)) function.no_sass = {};
    function.samples = report::wrapping_add(function.samples, std::max<int64_t>(row.samples, 0));
    samples_ = report::wrapping_add(samples_, std::max<int64_t>(row.samples, 0));
  });
  for (auto& [id, function] : by_id) functions_.push_back(std::move(function));
  std::ranges::stable_sort(functions_, std::greater(), &Function::samples);

  std::map<std::string_view, int64_t> namesakes;
  for (Function& function : functions_) function.variant = ++namesakes[function.name];
  for (Function& function : functions_) {
    if (namesakes[function.name] == 1) function.variant = kNull;
  }
}

void Profile::choose(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Function& function : functions_) names.push_back(function.name);
  const std::set<std::string_view> meant = names_meant(names, demangle(name));
  std::erase_if(functions_, [&](const Function& function) { return !meant.contains(function.name); });
  if (functions_.empty())
    throw Error("no kernel with samples matches '{}'; leave the name out to list those that have any", name);
}

void Profile::read_code(const report::Report& report) {
  std::map<int64_t, Function*> chosen;
  for (Function& function : functions_) chosen[function.id] = &function;
  const auto if_chosen = [&](auto visit) {
    return [&chosen, visit](const auto& row) {
      if (const auto found = chosen.find(row.function); found != chosen.end()) visit(*found->second, row);
    };
  };
  for_each_row<report::Instructions>(
      report, if_chosen([](Function& function, const report::Instructions::Row& row) {
        Instruction& instruction = function.instructions[row.pc];
        report::Counts counts;
        report::counts_in(counts) = report::counts_in(row);
        instruction.tally.counts += counts;
        function.tally.counts += counts;
        if (!instruction.sass.empty()) return;
        instruction = {
            row.pc,           row.sass,     row.label,          row.subroutine, place_of(row.file, row.line),
            row.inlined_call, row.ptx_line, row.live_registers, row.spill == 1, std::move(instruction.tally)};
      }));
  const auto add_stall = [](Function& function, const report::InstructionStalls::Row& row) {
    Instruction* instruction = charged_with(row, function);
    if (instruction == nullptr || row.samples < 0) return;
    instruction->tally.add_stall(row.stall, {row.samples, row.not_issued});
    function.tally.add_stall(row.stall, {row.samples, row.not_issued});
  };
  for_each_row<report::InstructionStalls>(report, if_chosen(add_stall));
  for_each_row<report::InlinedCalls>(report, if_chosen([](Function& function, const auto& row) {
                                       function.inlined_calls[row.inlined_call] = {row.parent, row.callee,
                                                                                   place_of(row.file, row.line)};
                                     }));
  for_each_row<report::PtxLines>(
      report, if_chosen([](Function& function, const auto& row) { function.ptx[row.ptx_line] = row.text; }));
}

}  // namespace warpglass::analysis::source
