#include "check/results/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "report/source_file.h"

namespace warpglass::check {
namespace {

// Lengths keep one text from running into the next.
std::string key_of(const std::string& text) { return fmt::format("{}:{}", text.size(), text); }

std::string key_of(const Place& place) {
  return place.line > 0 ? key_of(place.file) + fmt::format("{};", place.line)
                        : key_of(place.function) + key_of(place.binary);
}

std::string key_of(const Stack& stack) {
  std::string key;
  for (const Place& place : stack) key += key_of(place);
  return key_of(key);
}

std::string key_of(const std::optional<Use>& use) { return use ? key_of(use->place) + key_of(use->action) : "-"; }

std::string key_of(const Finding& finding) {
  const std::string key =
      fmt::format("{};{}{}", static_cast<int>(finding.kind), key_of(finding.kernel), key_of(finding.space));
  if (finding.use) {
    std::string first = key_of(finding.use);
    std::string second = key_of(finding.other);
    const bool is_symmetric = finding.kind == Kind::kWriteWrite || finding.kind == Kind::kDivergentBarrier;
    if (is_symmetric && second < first) std::swap(first, second);
    return key + first + second;
  }
  // Other details hold addresses and sizes, which differ from one time to the next.
  const bool names_an_error = finding.kind == Kind::kFailedCall || finding.kind == Kind::kGpuFault;
  return key + key_of(finding.stack) + key_of(finding.object ? finding.object->allocated : Stack()) +
         (names_an_error ? finding.detail : "");
}

uint64_t leaked_bytes(const Finding& leak) {
  return leak.bytes > 0 || !leak.object ? leak.bytes : leak.object->bytes * leak.count;
}

template <class T, class KeyOf>
void drop_repeats(std::vector<T>& items, KeyOf key) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const T& item) { return !seen.insert(key(item)).second; });
}

void load_source(Outcome& outcome) {
  const auto load_all = [&](const Stack& stack) {
    for (const Place& place : stack) outcome.source.load(place);
  };
  for (const Finding& finding : outcome.findings) {
    if (finding.use) outcome.source.load(finding.use->place);
    if (finding.other) outcome.source.load(finding.other->place);
    load_all(finding.stack);
    if (finding.object) load_all(finding.object->allocated);
    if (finding.object) load_all(finding.object->freed);
  }
}

}  // namespace

void SourceLines::load(const Place& place) {
  if (place.line <= 0 || files_.contains(place.file)) return;
  const std::optional<report::SourceFile> file = report::read_source_file(place.file);
  files_[place.file] = file ? file->lines() : std::vector<std::string>();
}

std::optional<std::string_view> SourceLines::find(const std::string& file, int64_t line) const {
  const auto found = files_.find(file);
  if (found == files_.end() || line < 1 || line > std::ssize(found->second)) return std::nullopt;
  return found->second[line - 1];
}

std::string_view SourceLines::text(const Place& place) const {
  return trimmed(find(place.file, place.line).value_or(""));
}

int64_t Outcome::kernels_at(Level level) const { return std::ranges::count(run.kernels, level, &Coverage::level); }

int64_t Outcome::suppressed() const {
  int64_t total = 0;
  for (const RuleUse& rule : rules) total += rule.findings;
  return total;
}

bool Outcome::is_complete() const {
  return run.cuda_processes > 0 && run.gaps.empty() && std::ranges::all_of(run.kernels, [](const Coverage& kernel) {
           return kernel.level == Level::kPrecise && kernel.unfollowed.empty();
         });
}

std::vector<FoldedFinding> fold(std::vector<Finding> findings) {
  struct Seen {
    size_t index;
    std::set<int64_t> pids;
  };
  std::map<std::string, Seen> places;
  std::vector<FoldedFinding> folded;
  for (Finding& finding : findings) {
    const bool is_leak = finding.kind == Kind::kLeak;
    if (is_leak) finding.bytes = leaked_bytes(finding);
    const auto [place, is_new] = places.try_emplace(key_of(finding), Seen{folded.size()});
    place->second.pids.insert(finding.pid);
    if (is_new) {
      folded.push_back({std::move(finding)});
      continue;
    }
    FoldedFinding& first = folded[place->second.index];
    first.count += finding.count;
    first.processes = std::ssize(place->second.pids);
    if (is_leak) first.bytes += finding.bytes;
  }
  return folded;
}

std::vector<Coverage> fold(std::vector<Coverage> kernels) {
  std::map<std::tuple<std::string, Level, std::string>, Coverage> by_key;
  for (Coverage& kernel : kernels) {
    Coverage& all = by_key
                        .try_emplace({kernel.kernel, kernel.level, kernel.reason},
                                     Coverage{kernel.kernel, kernel.level, kernel.reason})
                        .first->second;
    all.launches += kernel.launches;
    std::ranges::move(kernel.unfollowed, std::back_inserter(all.unfollowed));
  }
  std::vector<Coverage> folded;
  for (auto& [key, kernel] : by_key) {
    drop_repeats(kernel.unfollowed, [](const Unfollowed& one) { return key_of(one.place) + one.instruction; });
    folded.push_back(std::move(kernel));
  }
  std::ranges::stable_sort(folded, std::greater(), &Coverage::launches);
  return folded;
}

// Rules see each finding before it is folded, since the same line may be reached from a stack that no rule names.
Outcome outcome_of(Results results, std::span<const Suppression> rules, bool leaks) {
  Outcome outcome;
  std::vector<Finding> kept;
  std::vector<std::set<std::string>> hidden(rules.size());
  for (Finding& finding : std::exchange(results.findings, {})) {
    if (finding.kind == Kind::kLeak && !leaks) {
      outcome.unfreed += finding.count;
      outcome.unfreed_bytes += leaked_bytes(finding);
      continue;
    }
    const auto rule = std::ranges::find_if(rules, [&](const Suppression& each) { return each.matches(finding); });
    if (rule == rules.end()) {
      kept.push_back(std::move(finding));
    } else {
      hidden[rule - rules.begin()].insert(key_of(finding));
    }
  }
  for (size_t i = 0; i < rules.size(); ++i) {
    outcome.rules.push_back({rules[i].place, rules[i].reason, std::ssize(hidden[i])});
  }
  outcome.findings = fold(std::move(kept));
  results.kernels = fold(std::move(results.kernels));
  drop_repeats(results.gaps, std::identity());
  outcome.run = std::move(results);
  load_source(outcome);
  return outcome;
}

}  // namespace warpglass::check
