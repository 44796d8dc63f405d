#include "check/results/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/units.h"
#include "base/words.h"
#include "check/results/names.h"
#include "check/results/outcome.h"
#include "report/code_owner.h"

namespace warpglass::check {
namespace {

std::string object_text(const Finding& finding) {
  const Object& object = *finding.object;
  const std::string size = counted(object.bytes, "byte");
  if (!object.name.empty()) return fmt::format("`{}`, which has {}", object.name, size);
  const bool is_freed = !object.freed.empty() || finding.kind == Kind::kUseAfterFree;
  const bool is_global = finding.space.empty() || finding.space == "global";
  const std::string what = is_freed ? "a freed allocation" : is_global ? "an allocation" : finding.space + " memory";
  return fmt::format("{} of {} at {}", what, size, hex(object.address));
}

// Distances are to the nearest byte of the object, so the first byte behind it is "just past" it.
std::string relation(uint64_t address, uint64_t bytes, const Object& object) {
  if (address < object.address) return counted(object.address - address, "byte") + " before the start of";
  const uint64_t offset = address - object.address;
  if (offset == object.bytes) return "just past the end of";
  if (offset > object.bytes) return counted(offset - object.bytes, "byte") + " past the end of";
  if (bytes > object.bytes - offset)
    return fmt::format("running {} past the end of", counted(bytes - (object.bytes - offset), "byte"));
  return offset == 0 ? "at the start of" : counted(offset, "byte") + " into";
}

std::string extent(const Outcome& outcome) {
  const size_t kernels = outcome.run.kernels.size();
  if (outcome.is_complete()) {
    if (kernels == 0) return "No kernel was launched";
    return kernels == 1 ? "The one kernel was checked precisely"
                        : fmt::format("All {} were checked precisely", counted(kernels, "kernel"));
  }
  std::vector<std::string> limits;
  const auto add = [&](int64_t count, std::string_view what) {
    const std::string of_all = limits.empty() ? " of " + counted(kernels, "kernel") : "";
    if (count > 0) limits.push_back(fmt::format("{}{} {}", format_count(count), of_all, what));
  };
  add(outcome.kernels_at(Level::kGuards), "had guards alone");
  add(outcome.kernels_at(Level::kUnchecked), "went unchecked");
  add(std::ranges::count_if(outcome.run.kernels, [](const Coverage& kernel) { return !kernel.unfollowed.empty(); }),
      "had instructions that were not followed");
  if (!outcome.run.gaps.empty()) limits.push_back("the check had " + counted(outcome.run.gaps.size(), "gap"));
  return "Not all was checked precisely: " + listed(limits, "and");
}

}  // namespace

std::string hex(uint64_t address) { return fmt::format("{:#x}", address); }

std::string index_text(const Index& index) { return fmt::format("({}, {}, {})", index[0], index[1], index[2]); }

const Stack& blamed_stack(const Finding& finding) {
  return finding.stack.empty() && finding.object ? finding.object->allocated : finding.stack;
}

std::string_view stack_role(const Finding& finding) { return finding.kernel.empty() ? "called" : "launched"; }

bool is_users_line(const Place& place) { return place.line > 0 && !report::is_library_path(place.file); }

Place main_place(const Finding& finding) {
  if (finding.use && finding.use->place.line > 0) return finding.use->place;
  const Stack& stack = blamed_stack(finding);
  if (const auto own = std::ranges::find_if(stack, is_users_line); own != stack.end()) return *own;
  if (finding.use) return finding.use->place;
  return stack.empty() ? Place() : stack.front();
}

std::string near_path(const std::string& path) {
  std::error_code unknown;
  const std::string folder = std::filesystem::current_path(unknown).string() + '/';
  return !unknown && path.starts_with(folder) ? path.substr(folder.size()) : path;
}

std::string headline(const Finding& finding) {
  const std::string title(about(finding.kind).title);
  const std::string action = finding.use && !finding.use->action.empty() ? finding.use->action : "access";
  const std::string size = finding.bytes > 0 ? " of " + counted(finding.bytes, "byte") : "";
  const std::string space = finding.space.empty() ? "" : fmt::format(" in {} memory", finding.space);
  switch (finding.kind) {
    case Kind::kOutOfBounds:
      return "Out-of-bounds " + action + size + space;
    case Kind::kMisaligned:
      return "Misaligned " + action + size + space;
    case Kind::kUseAfterFree:
      return finding.use ? fmt::format("{}: {}{}", title, action, size) : title;
    case Kind::kUninitialised:
      return fmt::format("{}: {}{}{}", title, action, size, space);
    case Kind::kLeak:
      return title + size;
    case Kind::kBadCopy:
      return "Out-of-bounds copy or fill" + size;
    case Kind::kWrongMask:
      return finding.use ? fmt::format("{} in {}", title, action) : title;
    default:
      return about(finding.kind).tool == kRace ? title + space : title;
  }
}

std::optional<int64_t> offset_of(const Finding& finding) {
  if (!finding.address || !finding.object) return std::nullopt;
  return static_cast<int64_t>(*finding.address - finding.object->address);
}

std::string whereabouts(const Finding& finding) {
  if (finding.object && (!finding.address || finding.kind == Kind::kLeak)) return object_text(finding);
  if (!finding.address) return "";
  std::string text = hex(*finding.address);
  if (finding.kind == Kind::kMisaligned && finding.bytes > 0)
    text += fmt::format(", which is no multiple of {}", finding.bytes);
  if (finding.object)
    return fmt::format("{}, {} {}", text, relation(*finding.address, finding.bytes, *finding.object),
                       object_text(finding));
  const bool is_astray = finding.kind == Kind::kOutOfBounds && finding.space == "global";
  return is_astray ? text + ", which is in no allocation" : text;
}

std::string verdict(const Outcome& outcome, std::string_view between) {
  if (outcome.run.cuda_processes == 0 && outcome.findings.empty())
    return "Nothing was checked: no process was seen to use CUDA.";
  std::string text = outcome.findings.empty() ? "No findings" : counted(outcome.findings.size(), "finding");
  text += " by " + listed(tool_names(outcome.run.tools), "and");
  if (outcome.suppressed() > 0) text += fmt::format(" ({} suppressed)", format_count(outcome.suppressed()));
  return fmt::format("{}.{}{}.", text, between, extent(outcome));
}

std::vector<std::string> remarks(const Outcome& outcome) {
  std::vector<std::string> said;
  const Results& run = outcome.run;
  if (run.signal) {
    said.push_back(fmt::format("The program was ended by signal {} ({}).", *run.signal, strsignal(*run.signal)));
  } else if (run.exit_code.value_or(0) != 0) {
    said.push_back(fmt::format("The program exited with status {}.", *run.exit_code));
  }
  for (const RuleUse& rule : outcome.rules) {
    said.push_back(rule.findings == 0
                       ? fmt::format("The rule at {} suppressed nothing.", rule.place)
                       : fmt::format("The rule at {} suppressed {}{}", rule.place, counted(rule.findings, "finding"),
                                     rule.reason.empty() ? "." : ": " + rule.reason));
  }
  if (outcome.unfreed > 0) {
    said.push_back(fmt::format(
        "{} of {} {} never freed; with --leaks that is a finding.", counted(outcome.unfreed, "allocation"),
        format_bytes(static_cast<double>(outcome.unfreed_bytes)), outcome.unfreed == 1 ? "was" : "in all were"));
  }
  return said;
}

}  // namespace warpglass::check
