#include "analysis/kernel/choose.h"

#include <algorithm>
#include <array>

#include "analysis/kernel/counter_rows.h"
#include "analysis/time_order.h"
#include "base/error.h"
#include "base/units.h"
#include "metrics/names.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kNumbersListed = 12;
constexpr int64_t kMeasuredUntimed = 2;  // in kernels.measured

[[noreturn]] void refuse_name(const RunKernels& run, const std::string& name) {
  std::vector<std::string> functions;
  for (const LaunchClass& group : run.classes) functions.emplace_back(function_name(group.name));
  throw Error("there is no file '{}', and no kernel of that name{}", name,
              metrics::suggestion(metrics::near_matches(name, functions), "`warpglass stats` lists the kernels"));
}

// A launch, by its row in the timeline or by its measurement.
struct Found {
  const LaunchClass* group = nullptr;
  int64_t kernel = kNull;
  int64_t measurement = kNull;
  std::optional<double> time_ns;
  int64_t device = kNull;
  bool time_is_estimated = false;
};

class LaunchSearch {
 public:
  LaunchSearch(const Report& report, std::span<const LaunchClass* const> classes, int64_t number)
      : report_(report), number_(number) {
    for (const LaunchClass* group : classes) classes_[{group->id, group->name}] = group;
    for_each_measured([&](const LaunchClass* group, int64_t kernel, int64_t measurement) {
      if (kernel == kNull) {
        outside_timeline_[measurement] = group;
      } else {
        measured_kernels_.insert(kernel);
      }
    });
    search_timeline();
    if (seen_ > 0) return;
    for (const auto& [measurement, group] : outside_timeline_) {
      if (!consider({group, kNull, measurement, std::nullopt, group->shape.device}, true)) break;
    }
  }

  Found found;
  std::vector<int64_t> measured_numbers;
  int64_t seen() const { return seen_; }

 private:
  const LaunchClass* class_of(int64_t id, std::string_view name) const {
    const auto known = classes_.find({id, name});
    return known == classes_.end() ? nullptr : known->second;
  }

  template <class Visit>
  void for_each_measured(const Visit& visit) const {
    for_each_row<LaunchMetrics>(report_, [&](const LaunchMetrics::Row& row, size_t /*file*/) {
      if (const LaunchClass* group = class_of(row.class_, row.name)) visit(group, row.kernel, row.measurement);
    });
  }

  // Returns whether to go on.
  bool consider(const Found& launch, bool measured) {
    if (++seen_ == number_) found = launch;
    if (measured && measured_numbers.size() < kNumbersListed) measured_numbers.push_back(seen_);
    return seen_ < number_ ||
           measured_numbers.size() < std::min(kNumbersListed, measured_kernels_.size() + outside_timeline_.size());
  }

  void search_timeline() {
    const auto visit = [&](const Frame& frame, size_t index) {
      const auto value = [&](size_t position) { return frame.column(position)[index]; };
      const LaunchClass* group = class_of(value(Kernels::class_), frame.text(value(Kernels::name)));
      if (group == nullptr) return true;
      const auto time_ns = static_cast<double>(value(Kernels::end_ns) - value(Kernels::start_ns));
      return consider({group, value(Kernels::id), kNull, time_ns, value(Kernels::device),
                       value(Kernels::measured) == kMeasuredUntimed},
                      measured_kernels_.contains(value(Kernels::id)));
    };
    const ColumnSet wanted = columns({Kernels::id, Kernels::start_ns, Kernels::end_ns, Kernels::name, Kernels::class_,
                                      Kernels::device, Kernels::measured});
    visit_in_time_order(report_, {}, Kernels::kTable, wanted, visit);
  }

  const Report& report_;
  int64_t number_;
  int64_t seen_ = 0;
  std::map<std::pair<int64_t, std::string_view>, const LaunchClass*> classes_;
  std::set<int64_t> measured_kernels_;
  std::map<int64_t, const LaunchClass*> outside_timeline_;
};

LaunchClass read_launch(const Report& report, const Found& found) {
  const auto is_it = [&](const auto& row) {
    return row.kernel == found.kernel && (found.kernel != kNull || row.measurement == found.measurement);
  };
  LaunchClass launch = *found.group;
  launch.launches = 1;
  launch.time_ns = found.time_ns;
  launch.time_is_estimated = found.time_is_estimated;
  launch.shape.device = found.device;
  launch.metrics.clear();
  launch.conditions = {};
  for_each_row<LaunchMetrics>(report, [&](const LaunchMetrics::Row& row, size_t /*file*/) {
    const std::optional<double> value = stored_real(row.value);
    if (value && is_it(row))
      launch.metrics[std::string(row.metric)] = {std::string(row.unit), *value, std::nullopt, 0, 1, 1};
  });
  for_each_row<Measurements>(report, [&](const Measurements::Row& row, size_t /*file*/) {
    if (is_it(row)) launch.conditions.add(row);
  });
  return launch;
}

}  // namespace

// A return type or a class may have template arguments too, so the function is the last word before the parameters.
std::string_view function_name(std::string_view name) {
  if (is_graph_name(name)) return name;
  size_t begin = 0;
  int angles = 0;
  int parentheses = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    const bool is_outside = angles == 0 && parentheses == 0;
    const bool opens_parameters = rest.starts_with('(') || rest.starts_with(" (");
    if (is_outside && opens_parameters && !rest.substr(rest.find('(')).starts_with("(anonymous namespace)")) break;
    if (is_outside && (rest[0] == ' ' || rest[0] == ':')) begin = at + 1;
    if (rest[0] == '(' || rest[0] == ')') parentheses += rest[0] == '(' ? 1 : -1;
    if (parentheses == 0 && (rest[0] == '<' || rest[0] == '>')) angles += rest[0] == '<' ? 1 : -1;
  }
  name.remove_prefix(begin);
  return name.substr(0, name.find_first_of("<( "));
}

std::set<std::string_view> names_meant(std::span<const std::string_view> names, const std::string& name) {
  std::set<std::string_view> found;
  const auto take = [&](const auto& matches) {
    std::ranges::copy_if(names, std::inserter(found, found.end()), matches);
    return !found.empty();
  };
  if (take([&](std::string_view whole) { return name.empty() || whole == name || function_name(whole) == name; }) ||
      take([&](std::string_view whole) { return whole.find(name) != std::string_view::npos; })) {
    return found;
  }
  const Pattern pattern(name, "NAME");
  take([&](std::string_view whole) { return pattern.matches(whole); });
  return found;
}

std::vector<const LaunchClass*> classes_named(const RunKernels& run, const std::string& name) {
  if (run.classes.empty()) throw Error("the report holds no kernels; `warpglass stats` shows what it does hold");
  std::vector<std::string_view> names;
  for (const LaunchClass& group : run.classes) names.push_back(group.name);
  const std::set<std::string_view> meant = names_meant(names, name);
  std::vector<const LaunchClass*> found;
  for (const LaunchClass& group : run.classes) {
    if (meant.contains(group.name)) found.push_back(&group);
  }
  if (found.empty()) refuse_name(run, name);
  return found;
}

const LaunchClass* counterpart_in(const RunKernels& other, const LaunchClass& group) {
  const std::array<std::function<bool(const LaunchClass&)>, 3> tests = {
      [&](const LaunchClass& candidate) { return candidate.id == group.id && candidate.name == group.name; },
      [&](const LaunchClass& candidate) { return candidate.name == group.name; },
      [&](const LaunchClass& candidate) { return function_name(candidate.name) == function_name(group.name); }};
  for (const auto& test : tests) {
    const auto found = std::ranges::find_if(other.classes, test);
    if (found != other.classes.end()) return &*found;
  }
  return nullptr;
}

OneLaunch one_launch(const Report& report, std::span<const LaunchClass* const> classes, int64_t number) {
  if (number < 1) throw Error("--launch: launches are counted from 1");
  const LaunchSearch search(report, classes, number);
  if (search.found.group == nullptr) {
    throw Error("--launch: there is no launch {}; the report has {} of these", number, format_count(search.seen()));
  }
  OneLaunch result{read_launch(report, search.found), search.measured_numbers};
  result.launch.launch = number;
  return result;
}

}  // namespace warpglass::analysis
