#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>
#include <utility>

#include "base/demangle.h"
#include "base/text.h"
#include "base/units.h"
#include "check/results/names.h"
#include "check/results/render.h"
#include "check/results/wording.h"

namespace warpglass::check {
namespace {

constexpr size_t kMostFindings = 100;
constexpr size_t kMostFrames = 5;
constexpr size_t kMostListed = 20;
constexpr size_t kWidth = 110;
constexpr size_t kLongestCode = 160;

constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kGreen = "1;32";

std::string cut(std::string_view text, size_t longest) {
  if (text.size() <= longest) return std::string(text);
  while (longest > 0 && (text[longest] & 0xc0) == 0x80) --longest;  // not inside a UTF-8 character
  return std::string(text.substr(0, longest)) + "…";
}

std::string short_function(const std::string& name) { return cut(function_of(name), kWidth); }

std::string line_text(const Place& place) { return fmt::format("{}:{}", near_path(place.file), place.line); }

std::string frame_text(const Place& place) {
  std::string function = place.function.empty() ? "unknown code" : short_function(place.function);
  if (place.line > 0) return line_text(place) + (place.function.empty() ? "" : " in " + function);
  if (place.binary.empty()) return function;
  return fmt::format("{} in {}", function, std::filesystem::path(place.binary).filename().string());
}

// The innermost frame, and the user's innermost ones if there are any. Nothing above main.
std::vector<size_t> shown_frames(const Stack& stack) {
  const bool has_own = std::ranges::any_of(stack, is_users_line);
  std::vector<size_t> shown;
  for (size_t depth = 0; depth < stack.size() && shown.size() < kMostFrames; ++depth) {
    if (depth == 0 || !has_own || is_users_line(stack[depth])) shown.push_back(depth);
    if (stack[depth].function == "main") break;
  }
  return shown;
}

class Text {
 public:
  Text(const Outcome& outcome, bool colour) : outcome_(outcome), colour_(colour) {}

  std::string take() {
    line(fmt::format("{}: {}", kTextStart, cut(shell_join(outcome_.run.command), 2 * kWidth)), kBold);
    const std::vector<FoldedFinding>& findings = outcome_.findings;
    for (size_t i = 0; i < std::min(findings.size(), kMostFindings); ++i) add_finding(i + 1, findings[i]);
    if (findings.size() > kMostFindings) {
      line("");
      line(counted(findings.size() - kMostFindings, "more finding") + ": --format json or -o gives them all.");
    }
    line("");
    add_kernels(Level::kPrecise, "Checked precisely");
    add_kernels(Level::kGuards, "Checked by guards alone, which find only stray writes and GPU faults");
    add_kernels(Level::kUnchecked, "Not checked");
    add_unfollowed();
    if (!outcome_.run.gaps.empty()) line("Gaps in the check:", kBold);
    for (const std::string& gap : outcome_.run.gaps) line("  " + gap);
    for (const std::string& remark : remarks(outcome_)) line(remark);
    if (!out_.ends_with("\n\n")) line("");
    const std::string_view style = !findings.empty() ? kRed : outcome_.is_complete() ? kGreen : kYellow;
    std::istringstream sentences(verdict(outcome_, "\n"));
    for (std::string sentence; std::getline(sentences, sentence);) line(sentence, style);
    return std::move(out_);
  }

 private:
  // All text goes through here, so that none of the user's can steer the terminal.
  void put(std::string_view text, std::string_view style = {}) {
    const bool styled = colour_ && !style.empty();
    out_ += styled ? fmt::format("\x1b[{}m{}\x1b[0m", style, printable(text)) : printable(text);
  }

  void line(std::string_view text, std::string_view style = {}) {
    put(text, style);
    out_ += '\n';
  }

  void field(std::string_view label, std::string_view text, std::string_view style = {}) {
    if (text.empty()) return;
    put(fmt::format("   {:<13}", label), kFaint);
    line(text, style);
  }

  void add_source(const Place& place) {
    std::string code = cut(outcome_.source.text(place), kLongestCode);
    std::ranges::replace(code, '\t', ' ');
    if (!code.empty()) field("", "| " + code, kBold);
  }

  void add_finding(size_t number, const FoldedFinding& finding) {
    std::string times;
    if (finding.count > 1) {
      times = finding.kind == Kind::kLeak ? " in " + counted(finding.count, "allocation")
                                          : ", " + counted(finding.count, "time");
    }
    if (finding.processes > 1) times += fmt::format(", in {} processes", finding.processes);
    line("");
    put(fmt::format("{}. {}{}", number, headline(finding), times), kRed);
    line(fmt::format("  [{}]", about(finding.kind).name), kFaint);
    field(finding.use && finding.address ? "variable" : "cause", finding.detail);
    const std::string launch = finding.launch ? fmt::format(", launch {}", *finding.launch) : "";
    if (!finding.kernel.empty()) field("kernel", cut(finding.kernel, kLongestCode) + launch);
    if (outcome_.run.cuda_processes > 1) field("process", std::to_string(finding.pid));

    const bool is_barrier = finding.kind == Kind::kDivergentBarrier;
    const bool is_race = about(finding.kind).tool == kRace;
    if (finding.use) add_use(is_race ? finding.use->action : "at", *finding.use, finding.block);
    if (finding.other) add_use(is_barrier ? "others at" : "after " + finding.other->action, *finding.other, {});
    field(finding.address && finding.kind != Kind::kLeak ? "address" : "memory", whereabouts(finding));
    add_stack(stack_role(finding), finding.stack);
    if (finding.object) add_stack("allocated", finding.object->allocated);
    if (finding.object) add_stack("freed", finding.object->freed);
  }

  void add_use(const std::string& label, const Use& use, const std::optional<Index>& block) {
    std::string text = use.place.line > 0 ? line_text(use.place) : "an unknown line (compile with -lineinfo)";
    if (use.thread) text += ", by thread " + index_text(*use.thread);
    if (block) text += (use.thread ? " of block " : ", in block ") + index_text(*block);
    field(label, text);
    add_source(use.place);
  }

  void add_stack(std::string_view label, const Stack& stack) {
    const size_t own = std::ranges::find_if(stack, is_users_line) - stack.begin();
    size_t next = 0;
    for (const size_t depth : shown_frames(stack)) {
      if (depth > next) field("", fmt::format("({})", counted(depth - next, "more frame")), kFaint);
      field(depth == 0 ? label : "", frame_text(stack[depth]));
      if (depth == own) add_source(stack[depth]);
      next = depth + 1;
    }
  }

  // Instances of one template share a name here.
  void add_names(const std::vector<const Coverage*>& kernels, std::string_view indent) {
    std::vector<std::string> names;
    std::map<std::string, size_t> instances;
    for (const Coverage* kernel : kernels) {
      std::string name = short_function(kernel->kernel);
      if (++instances[name] == 1) names.push_back(std::move(name));
    }
    const size_t left_out = names.size() - std::min(names.size(), kMostListed);
    names.resize(names.size() - left_out);
    for (std::string& name : names) {
      if (const size_t count = instances[name]; count > 1) name += fmt::format(" ({} versions)", count);
    }
    if (left_out > 0) names.push_back(fmt::format("and {} more that --format json lists", left_out));
    std::string row;
    for (const std::string& name : names) {
      if (!row.empty() && row.size() + name.size() > kWidth) line(std::exchange(row, "") + ",");
      row += (row.empty() ? std::string(indent) : ", ") + name;
    }
    line(row);
  }

  void add_kernels(Level level, std::string_view title) {
    std::map<std::string, std::vector<const Coverage*>> by_reason;
    uint64_t launches = 0;
    for (const Coverage& kernel : outcome_.run.kernels) {
      if (kernel.level != level) continue;
      by_reason[kernel.reason].push_back(&kernel);
      launches += kernel.launches;
    }
    if (by_reason.empty()) return;
    put(fmt::format("{}: ", title), kBold);
    line(counted(outcome_.kernels_at(level), "kernel") + ", " + counted(launches, "launch", "launches"));
    for (const auto& [reason, kernels] : by_reason) {
      if (!reason.empty()) line("  " + capitalised(reason));
      add_names(kernels, reason.empty() ? "  " : "    ");
    }
  }

  void add_unfollowed() {
    size_t count = 0;
    for (const Coverage& kernel : outcome_.run.kernels) {
      for (const Unfollowed& one : kernel.unfollowed) {
        if (++count == 1) line("Instructions that were not followed:", kBold);
        if (count > kMostListed) continue;
        line(fmt::format("  {} in {}{}", one.instruction, short_function(kernel.kernel),
                         one.place.line > 0 ? " at " + line_text(one.place) : ""));
      }
    }
    if (count > kMostListed) line(fmt::format("  and {} more that --format json lists", count - kMostListed));
  }

  const Outcome& outcome_;
  bool colour_;
  std::string out_;
};

}  // namespace

std::string to_text(const Outcome& outcome, bool colour) { return Text(outcome, colour).take(); }

}  // namespace warpglass::check
