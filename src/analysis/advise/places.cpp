#include "analysis/advise/places.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/source/entries.h"
#include "report/source_tables.h"

namespace warpglass::analysis::advise {
namespace {

using source::Entry;
using source::Waste;

bool shows(const Waste& waste, std::string_view fault) {
  if (waste.kind == Waste::kDivergence) return fault == "divergence";
  if (waste.kind == Waste::kUncoalesced) return fault == "uncoalesced";
  return fault == (waste.kind == Waste::kBankConflicts ? "bank_conflicts" : "spills");
}

double weight(const Entry& entry, const KernelFault& fault) {
  if (entry.waste && entry.waste->kind != Waste::kDivergence) return entry.waste->actual - entry.waste->ideal;
  return static_cast<double>(fault.stall.empty() ? entry.tally.samples() : entry.tally.samples(fault.stall));
}

}  // namespace

std::string Places::of_stack(int64_t stack) {
  if (!stacks_) stacks_.emplace(report_);
  const CodeFrame* frame = own_frame(stacks_->frames(stack));
  if (frame == nullptr) return "";
  return frame->file.empty() || frame->line <= 0 ? function_label(*frame)
                                                 : fmt::format("{}:{}", frame->file, frame->line);
}

std::string Places::of_fault(const KernelFault& fault) {
  if (report_.frames(report::GpuFunctions::kTable).empty()) return "";
  if (!profile_) profile_.emplace(report_, "");
  const auto function = std::ranges::find(profile_->functions(), fault.group->name, &source::Function::name);
  if (function == profile_->functions().end() || !function->has_lines() || function->instructions.empty()) return "";
  source::Entries lines = source::find_waste(*function);
  std::erase_if(lines, [&](const Entry& entry) { return !entry.waste || !shows(*entry.waste, fault.id); });
  if (lines.empty()) lines = source::by_line(*function);
  std::erase_if(lines, [](const Entry& entry) { return !entry.place.known(); });
  const auto worst = std::ranges::max_element(lines, {}, [&](const Entry& entry) { return weight(entry, fault); });
  return worst == lines.end() ? "" : fmt::format("{}:{}", worst->place.file, worst->place.line);
}

}  // namespace warpglass::analysis::advise
