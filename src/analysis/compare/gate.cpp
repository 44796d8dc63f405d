#include "analysis/compare/gate.h"

#include <algorithm>
#include <cmath>

#include "analysis/compare/conditions.h"
#include "analysis/kernel/choose.h"
#include "base/error.h"
#include "metrics/names.h"

namespace warpglass::analysis::compare {
namespace {

using metrics::Catalog;
using report::Warning;
using Status = Check::Status;
using Group = std::vector<const Matched*>;

constexpr double kRounding = 1e-9;
constexpr size_t kMostNamesSearched = 10'000;

struct Value {
  Sample sample;
  bool estimated = false;
};

// A run that is not whole would pass limits that the program does not.
void require_fit(const Sides& sides, const Rules& rules, std::span<const Warning> warnings) {
  for (const Warning& warning : warnings) {
    if (warning.incomplete)
      throw Error("data is missing, so no limit can be checked; record again. {}", warning.message);
    if (warning.code == "gpu_differs")
      throw Error("the baseline is from another GPU model: {}; record a baseline on this one", warning.message);
    if (warning.code == "separate_runs") throw Error("{}", warning.message);
  }
  std::vector<const Profile*> runs = {&sides.after.front()};
  for (const Profile& run : sides.before) runs.push_back(&run);
  const int64_t expected = rules.ranks.value_or(std::ranges::max(runs, {}, &Profile::world_size)->world_size);
  for (const Profile* run : runs) {
    if (const std::string missing = missing_ranks(*run, expected); !missing.empty())
      throw Error("{}; give the files of all ranks, or say how many are meant with `ranks = N` in the rules", missing);
  }
}

std::optional<Value> value_of_run(const Rule& rule, const Profile& profile) {
  if (rule.measure == Measure::kPeakMemory)
    return profile.peak_memory ? std::optional(Value{*profile.peak_memory}) : std::nullopt;
  const bool is_plain_wall = rule.measure == Measure::kPart && rule.part == kWall && rule.range.empty();
  const Sample& wall = profile.parts[kWall];
  if (std::isnan(wall.value) || (profile.gpu_count == 0 && !is_plain_wall)) return std::nullopt;
  if (rule.measure == Measure::kPart) return Value{profile.parts[rule.part]};
  const double share = profile.parts[kBusy].value / wall.value;
  return Value{{share, 0, share * wall.allowance / wall.value}};
}

// `run` counts the runs of the side.
std::optional<Value> value_of_events(const Rule& rule, const Group& group, Matched::Side Matched::* side, size_t run,
                                     const Profile& profile, const Catalog& catalog) {
  Tally sum;
  std::vector<std::string> names;
  for (const Matched* matched : group) {
    sum.add((matched->*side).runs[run]);
    names.push_back((matched->*side).name);
  }
  const bool is_time = rule.unit == "ns" && rule.measure != Measure::kCounter;
  if (is_time && std::isnan(sum.total_ns)) return std::nullopt;
  switch (rule.measure) {
    case Measure::kTotal:
      return Value{sum.total()};
    case Measure::kCount:
      return Value{{sum.count}};
    case Measure::kBytes:
      return Value{{sum.bytes}};
    case Measure::kMean:
      return sum.count > 0 ? std::optional(Value{sum.mean()}) : std::nullopt;
    case Measure::kLongest:
      return sum.longest_ns > 0 ? std::optional(Value{{sum.longest_ns, 0, sum.longest_ns}}) : std::nullopt;
    default:
      const auto counter =
          profile.counters ? read_counter(*profile.counters, names, rule.counter, catalog) : std::nullopt;
      return counter ? std::optional(Value{counter->sample(), counter->reading.estimated}) : std::nullopt;
  }
}

std::string why_no_value(const Rule& rule, std::string_view whose) {
  if (rule.measure == Measure::kCounter) {
    return fmt::format("{} has no counter '{}' for it; record with {}", whose, rule.measure_name,
                       rule.counter.figure != nullptr ? "--counters, or a larger set such as --counters=full"
                                                      : "--metrics " + rule.measure_name);
  }
  if (rule.measure == Measure::kPeakMemory) return fmt::format("{} holds no allocations", whose);
  if (rule.kind) return fmt::format("{} has no such event, or no time for it", whose);
  return rule.range.empty()
             ? fmt::format("{} holds no timeline of GPU work", whose)
             : fmt::format("{} has no GPU work inside a range that matches '{}'", whose, rule.range_expression);
}

std::string why_no_match(const Rule& rule, const Profile& profile) {
  std::set<std::string> names;
  for (const auto& [name, item] : profile.items[*rule.kind]) {
    if (names.size() < kMostNamesSearched) names.emplace(rule.kind == kKernels ? function_name(name) : name);
  }
  const std::string inside =
      rule.range.empty() ? "" : fmt::format(" inside a range that matches '{}'", rule.range_expression);
  return fmt::format(
      "no {}{} matches '{}'{}", kKinds[*rule.kind].rule_key, inside, rule.expression,
      metrics::suggestion(
          metrics::near_matches(rule.expression, std::vector(names.begin(), names.end())),
          fmt::format("`warpglass stats --report {} --format csv` lists the names", kKinds[*rule.kind].table)));
}

// Work on a GPU has calls behind it, so a report with work and no calls did not record them.
bool can_show(const Profile& run, Kind kind) {
  const bool has_work = !run.items[kKernels].empty() || !run.items[kCopies].empty() || !run.items[kMemsets].empty();
  if (kind == kCalls && has_work) return !run.items[kCalls].empty();
  return !run.is_empty();
}

class Checker {
 public:
  explicit Checker(const Catalog& catalog) : catalog_(catalog) {}

  void add(const Rule& rule, const Sides& sides) {
    const Profile& own = sides.after.front();
    if (!rule.range.empty() && own.is_empty())
      return add_error(rule, fmt::format("no range matches '{}'; `warpglass stats --report ranges` lists them",
                                         rule.range_expression));
    if (rule.kind) return add_events(rule, sides);
    std::vector<Value> before;
    for (const Profile& run : sides.before) {
      if (const auto value = value_of_run(rule, run)) before.push_back(*value);
    }
    for (const Limit& limit : rule.limits) add_check({&rule, &limit}, value_of_run(rule, own), before, false);
  }

  // Noise is judged last, when the number of comparisons is known.
  std::vector<Check> finish() && {
    const Judge judge(noisy_.size(), 0);
    for (const auto& [index, before, after] : noisy_) {
      Check& check = checks_[index];
      const Change change = judge(before, std::span(&after, 1));
      if (!std::isfinite(change.noise)) continue;
      check.noise = change.noise;
      check.noise_assumed = change.assumed;
      if (check.status != Status::kFailed || change.is_significant()) continue;
      check.status = Status::kWithinNoise;
      // Then even twice the baseline would pass.
      if (change.noise > std::abs(change.before)) {
        check.status = Status::kError;
        check.reason =
            "it is past its limit, but the baseline's noise is more than its mean; see `warpglass stats "
            "--report trend`, and take out the runs that stand out";
      }
    }
    return std::move(checks_);
  }

 private:
  struct Noisy {
    size_t index;
    std::vector<Sample> before;
    Sample after;
  };

  void add_error(const Rule& rule, std::string reason) {
    checks_.push_back({.rule = &rule, .status = Status::kError, .reason = std::move(reason)});
  }

  void add_events(const Rule& rule, const Sides& sides) {
    const Profile& own = sides.after.front();
    const auto is_folded = [&](const Profile& run) { return run.folded[*rule.kind]; };
    if (is_folded(own) || std::ranges::any_of(sides.before, is_folded))
      return add_error(rule,
                       "there are too many distinct names or shapes to count them all; narrow the rule with in_range");
    const std::vector<Matched> all = match(sides, *rule.kind);
    Group group;
    for (const Matched& matched : all) {
      if (rule.pattern.matches(matched.after.name) || rule.pattern.matches(matched.before.name))
        group.push_back(&matched);
    }
    const auto occurs = [](const Matched* matched) { return matched->after.occurrences() > 0; };
    const bool any = std::ranges::any_of(group, occurs);
    if (!any && !rule.may_be_absent) return add_error(rule, why_no_match(rule, own));
    if (!any && !can_show(own, *rule.kind)) {
      return add_error(rule, fmt::format("the report does not record {}, so it cannot show that none occurred",
                                         kKinds[*rule.kind].table));
    }
    if (!rule.each || !any) return add_group(rule, group, "", sides);

    const size_t first = checks_.size();
    for (const Matched* matched : group) {
      if (occurs(matched)) add_group(rule, {matched}, matched->after.name, sides);
    }
    const auto is_skipped = [](const Check& check) { return check.status == Status::kSkipped; };
    if (!rule.may_be_absent && std::ranges::all_of(std::span(checks_).subspan(first), is_skipped))
      add_error(rule, "none of the names that it matches could be checked");
  }

  void add_group(const Rule& rule, const Group& group, const std::string& subject, const Sides& sides) {
    const bool in_baseline =
        std::ranges::any_of(group, [](const Matched* one) { return one->before.occurrences() > 0; });
    std::vector<Value> before;
    for (size_t run = 0; run < sides.before.size() && (in_baseline || rule.may_be_absent); ++run) {
      if (const auto value = value_of_events(rule, group, &Matched::before, run, sides.before[run], catalog_))
        before.push_back(*value);
    }
    const auto value = value_of_events(rule, group, &Matched::after, 0, sides.after.front(), catalog_);
    // A kernel that is there must have its counter, unless it is one of many.
    const bool is_there = std::ranges::any_of(group, [](const Matched* one) { return one->after.occurrences() > 0; });
    const bool may_skip = rule.each || (rule.may_be_absent && (!is_there || (value && !in_baseline)));
    for (const Limit& limit : rule.limits) add_check({&rule, &limit, subject}, value, before, may_skip);
  }

  void add_check(Check check, const std::optional<Value>& value, std::span<const Value> before, bool may_skip) {
    const Limit& limit = *check.limit;
    if (value) {
      check.value = value->sample.value;
      check.estimated = value->estimated;
    }
    if (!value || (limit.is_relative() && before.empty())) {
      check.status = may_skip ? Status::kSkipped : Status::kError;
      check.reason = why_no_value(*check.rule, value ? "the baseline" : "the report");
      return checks_.push_back(std::move(check));
    }
    const double sign = limit.type == Limit::kMax || limit.type == Limit::kMaxIncrease ? 1 : -1;
    check.bound = limit.amount;
    if (limit.is_relative()) {
      Noisy noisy{checks_.size(), {}, value->sample};
      double sum = 0;
      for (const Value& earlier : before) {
        sum += noisy.before.emplace_back(earlier.sample).value;
        check.estimated |= earlier.estimated;
      }
      check.baseline = sum / static_cast<double>(before.size());
      check.bound =
          *check.baseline + sign * limit.amount * (limit.is_share_of_baseline ? std::abs(*check.baseline) : 1);
      if (before.size() > 1) noisy_.push_back(std::move(noisy));
    }
    const double slack = limit.is_relative() ? kRounding * std::abs(*check.bound - *check.baseline) : 0;
    if (sign * (*check.value - *check.bound) > slack) check.status = Status::kFailed;
    checks_.push_back(std::move(check));
  }

  const Catalog& catalog_;
  std::vector<Check> checks_;
  std::vector<Noisy> noisy_;
};

// The conditions under which the counters that rules compare were measured.
void add_counter_warnings(const Sides& sides, const Rules& rules, const Catalog& catalog,
                          std::vector<Warning>& warnings) {
  std::vector<Matched> kernels = match(sides, kKernels);
  std::erase_if(kernels, [&](const Matched& kernel) {
    return std::ranges::none_of(rules.rules, [&](const Rule& rule) {
      return rule.measure == Measure::kCounter && rule.needs_baseline() && rule.pattern.matches(kernel.after.name);
    });
  });
  std::ranges::move(pair_counters(sides, kernels, catalog, {}).warnings, std::back_inserter(warnings));
}

}  // namespace

std::string_view Check::status_name() const {
  constexpr auto kNames = std::to_array<std::string_view>({"passed", "within_noise", "skipped", "failed", "error"});
  return kNames[static_cast<size_t>(status)];
}

size_t GateOutcome::count(Status status) const { return std::ranges::count(checks, status, &Check::status); }

GateOutcome gate(const Run& run, std::span<const Run> baseline, const Rules& rules, const Catalog& catalog,
                 const Progress& progress) {
  const auto relative = std::ranges::find_if(rules.rules, &Rule::needs_baseline);
  if (relative != rules.rules.end() && baseline.empty())
    throw Error("{}: the rule needs a baseline; give --baseline a report, or a folder of earlier runs",
                relative->place);

  std::map<std::string, Sides> by_range;
  const auto sides_in = [&](const std::string& expression, const Pattern& range) -> const Sides& {
    Sides& sides = by_range[expression];
    if (!sides.after.empty()) return sides;
    sides.after.push_back(read_profile(run, range, progress));
    for (const Run& earlier : baseline) sides.before.push_back(read_profile(earlier, range, progress));
    return sides;
  };
  const Sides& whole = sides_in("", {});
  GateOutcome outcome{.warnings = warnings_of(whole)};
  require_fit(whole, rules, outcome.warnings);
  add_counter_warnings(whole, rules, catalog, outcome.warnings);

  Checker checker(catalog);
  for (const Rule& rule : rules.rules) checker.add(rule, sides_in(rule.range_expression, rule.range));
  outcome.checks = std::move(checker).finish();
  return outcome;
}

}  // namespace warpglass::analysis::compare
