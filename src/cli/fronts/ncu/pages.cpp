// ncu's details and raw pages, for each launch or summed up.
#include <array>
#include <cmath>

#include "base/demangle.h"
#include "base/text.h"
#include "cli/fronts/measured.h"
#include "cli/fronts/ncu/ncu.h"
#include "metrics/names.h"

namespace warpglass::fronts::ncu {
namespace {

using namespace report;
using State = metrics::Value::State;

struct Scale {
  std::string unit;
  double size = 1;
};

Scale scale_for(const std::string& unit, double value) {
  const auto steps =
      static_cast<size_t>(std::clamp(std::floor(std::log10(std::max(std::abs(value), 1.0)) / 3), 0.0, 4.0));
  if (unit == "ns") {
    const size_t step = std::min<size_t>(steps, 3);
    return {std::array{"ns", "us", "ms", "s"}[step], std::pow(1e3, step)};
  }
  if (unit != "hz" && !unit.starts_with("byte")) return {unit};
  return {std::array{"", "K", "M", "G", "T"}[steps] + unit, std::pow(1e3, steps)};
}

std::string text_of(int64_t number) { return number == kNull ? "" : std::to_string(number); }
std::string triple(int64_t x, int64_t y, int64_t z) { return x == kNull ? "" : fmt::format("({}, {}, {})", x, y, z); }

// A launch, or with --print-summary the launches of one kind.
struct Subject {
  size_t id;
  Launches launches;
};

// Figures under a title. The raw page has one, with none.
struct Block {
  std::string title;
  std::vector<Figure> figures;
  bool shows_gaps;
};

class Printer {
 public:
  Printer(Log& log, const Report& report, const MeasuredRun& run, const View& view)
      : log_(log),
        run_(run),
        view_(view),
        is_summary_(view.summary != "none"),
        is_marked_(view.marks_sample && run.is_sample()) {
    for (const Processes::Row& row : report.rows<Processes>()) processes_[row.process] = row;
    const auto figures_of = [&](const Words& metrics) {
      std::vector<Figure> figures;
      for (const std::string& metric : metrics)
        figures.push_back({metric, metric, unit_for(metric, run.unit_of(metric))});
      return figures;
    };
    if (view.page == "raw") {
      blocks_.push_back({"", figures_of(raw_metrics()), false});
      return;
    }
    if (!view.metrics.empty()) blocks_.push_back({"Command line profiler metrics", figures_of(view.metrics), true});
    for (const Section* section : view.sections)
      blocks_.push_back({std::string(section->title), section->figures(view.heads, view.bodies), false});
  }

  void print(const Launches& launches) {
    const std::vector<Subject> subjects = subjects_of(launches);
    if (!view_.csv) return print_text(subjects);
    view_.page == "raw" && !is_summary_ ? print_wide_csv(subjects) : print_long_csv(subjects);
  }

 private:
  // Scripts take the columns of a plain --metrics run by their position.
  Words raw_metrics() const {
    if (view_.sections.empty()) return view_.metrics;
    Words names = run_.metric_names();
    for (const std::string& name : view_.metrics) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    std::ranges::sort(names);
    return names;
  }

  std::vector<Subject> subjects_of(const Launches& launches) const {
    std::vector<Subject> subjects;
    std::map<std::pair<int64_t, const analysis::LaunchClass*>, size_t> kinds;
    for (const Launch* launch : launches) {
      const size_t at = is_summary_ ? kinds.try_emplace({launch->device, launch->group}, subjects.size()).first->second
                                    : subjects.size();
      if (at == subjects.size()) subjects.push_back({launch->number});
      subjects[at].launches.push_back(launch);
    }
    if (view_.summary == "per-gpu")
      std::ranges::stable_sort(subjects, {}, [](const Subject& subject) { return subject.launches[0]->device; });
    return subjects;
  }

  // ---- What a subject is

  Processes::Row process_of(const Launch& launch) const {
    const auto found = processes_.size() == 1 ? processes_.begin() : processes_.find(launch.process);
    return found == processes_.end() ? Processes::Row() : found->second;
  }

  static std::string program_of(const Processes::Row& process) {
    const bool quoted = process.command.starts_with('\'');
    std::string_view word = process.command.substr(quoted ? 1 : 0);
    word = word.substr(0, word.find(quoted ? '\'' : ' '));
    return std::string(word.substr(word.rfind('/') + 1));
  }

  std::string name_of(const Launch& launch) const {
    if (view_.kernel_base == "function") return function_of(launch.group->name);
    return view_.kernel_base == "mangled" ? run_.mangled_name(launch) : launch.group->name;
  }

  std::string capability_of(const Launch& launch) const {
    const auto found = run_.kernels().devices.find(launch.device);
    if (found == run_.kernels().devices.end() || found->second.compute_major == kNull) return "";
    return fmt::format("{}.{}", found->second.compute_major, found->second.compute_minor);
  }

  Words key_headings() const {
    return split(is_summary_
                     ? "Process ID,Process Name,Host Name,Kernel Name,Block Size,Grid Size,Device,CC,Invocations"
                     : "ID,Process ID,Process Name,Host Name,Kernel Name,Context,Stream,Block Size,Grid Size,Device,CC",
                 ',');
  }

  Words keys_of(const Subject& subject) const {
    const Launch& launch = *subject.launches[0];
    const Kernels::Row& shape = launch.group->shape;
    const Processes::Row process = process_of(launch);
    Words keys = {text_of(process.pid),
                  program_of(process),
                  "127.0.0.1",
                  name_of(launch),
                  triple(shape.block_x, shape.block_y, shape.block_z),
                  triple(shape.grid_x, shape.grid_y, shape.grid_z),
                  text_of(launch.device),
                  capability_of(launch)};
    if (is_summary_) {
      keys.push_back(std::to_string(run_.stand_for(subject.launches)));
    } else {
      keys.insert(keys.begin() + 4, {text_of(launch.context), text_of(launch.stream)});
      keys.insert(keys.begin(), std::to_string(subject.id));
    }
    return keys;
  }

  // ---- Its values

  std::string number_text(double value, const Scale& scale) const {
    const bool whole = scale.size == 1 && value == std::floor(value) && !view_.always_decimals && !is_summary_;
    return fmt::format("{:.{}f}", value / scale.size, whole ? 0 : 2);
  }

  // Name, unit and values; or nothing if the figure is left out.
  Words row_of(const Subject& subject, const Figure& figure, bool shows_gaps) const {
    const metrics::Value first = run_.value(*subject.launches[0], figure.metric);
    std::vector<double> values;
    if (is_summary_) {
      const Spread spread = run_.spread(subject.launches, figure.metric);
      if (spread.measured > 0) values = {spread.least, spread.greatest, spread.mean};
    } else if (first.known()) {
      values = {first.number};
    }
    if (values.empty() && !shows_gaps && (view_.only_known || first.state == State::kUnavailable)) return {};
    const Scale scale = view_.scaled && !values.empty() ? scale_for(figure.unit, values.back()) : Scale{figure.unit};
    Words row = {view_.metric_name == "label" ? figure.label : figure.metric, scale.unit};
    if (view_.metric_name == "label-name" && figure.label != figure.metric)
      row[0] = fmt::format("{} ({})", figure.label, figure.metric);
    for (const double value : values) row.push_back(number_text(value, scale));
    row.resize(value_headings().size(), "n/a");
    return row;
  }

  Words value_headings() const {
    return is_summary_ ? Words{"Metric Name", "Metric Unit", "Minimum", "Maximum", "Average"}
                       : Words{"Metric Name", "Metric Unit", "Metric Value"};
  }

  std::vector<Words> rows_of(const Subject& subject, const Block& block) const {
    std::vector<Words> rows;
    for (const Figure& figure : block.figures) {
      const bool is_named = std::ranges::binary_search(view_.metrics, figure.metric) && block.title.empty();
      if (Words row = row_of(subject, figure, block.shows_gaps || is_named); !row.empty())
        rows.push_back(std::move(row));
    }
    return rows;
  }

  // ---- The three forms

  std::string heading_of(const Subject& subject) const {
    const Launch& launch = *subject.launches[0];
    const Kernels::Row& shape = launch.group->shape;
    std::string text = printable(name_of(launch));
    if (shape.grid_x != kNull)
      text += fmt::format(" {}x{}", triple(shape.grid_x, shape.grid_y, shape.grid_z),
                          triple(shape.block_x, shape.block_y, shape.block_z));
    if (!is_summary_ && launch.context != kNull)
      text += fmt::format(", Context {}, Stream {}", launch.context, text_of(launch.stream));
    text += fmt::format(", Device {}, CC {}", text_of(launch.device), capability_of(launch));
    if (!is_summary_) return text;
    const int64_t all = run_.stand_for(subject.launches);
    text += fmt::format(", Invocations {}", all);
    return all > std::ssize(subject.launches) ? fmt::format("{} (estimated from {})", text, subject.launches.size())
                                              : text;
  }

  void print_text(const std::vector<Subject>& subjects) {
    std::optional<int64_t> last_process;
    for (const Subject& subject : subjects) {
      const Processes::Row process = process_of(*subject.launches[0]);
      if (std::exchange(last_process, process.process) != process.process)
        log_.line("[{}] {}@127.0.0.1", text_of(process.pid), printable(program_of(process)));
      log_.line("  {}", heading_of(subject));
      for (const Block& block : blocks_) {
        std::vector<Words> rows = rows_of(subject, block);
        if (rows.empty()) continue;
        rows.insert(rows.begin(), value_headings());
        if (!block.title.empty()) log_.line("    Section: {}", block.title);
        print_listing(log_, rows, 'l' + std::string(rows[0].size() - 1, 'r'), false, "    ");
        log_.line("");
      }
    }
  }

  // A negative number is no formula, so the last `numbers` cells are only quoted.
  void put(Words cells, const Words& more = {}, size_t numbers = 0) {
    cells.insert(cells.end(), more.begin(), more.end());
    for (size_t i = 0; i < cells.size(); ++i)
      cells[i] = i + numbers < cells.size() ? log_.field(cells[i]) : '"' + cells[i] + '"';
    log_.line("{}", joined(cells, ","));
  }

  void print_long_csv(const std::vector<Subject>& subjects) {
    Words headings = value_headings();
    const size_t numbers = headings.size() - 2;
    headings.insert(headings.begin(), "Section Name");
    const size_t before_rules = headings.size();
    if (is_marked_)
      headings.insert(headings.end(),
                      {"Rule Name", "Rule Type", "Rule Description", "Estimated Speedup Type", "Estimated Speedup"});
    put(key_headings(), headings);
    for (const Subject& subject : subjects) {
      const Words keys = keys_of(subject);
      for (const Block& block : blocks_) {
        for (Words row : rows_of(subject, block)) {
          row.insert(row.begin(), block.title);
          row.resize(headings.size());
          put(keys, row, numbers + headings.size() - before_rules);
        }
      }
    }
    if (!is_marked_) return;
    Words rule(before_rules);
    rule.insert(rule.end(), {"SampledLaunches", "WRN", run_.sampling_remark(), "", ""});
    put(keys_of(subjects.back()), rule);
  }

  void print_wide_csv(const std::vector<Subject>& subjects) {
    Words headings;
    Words units;
    std::vector<Scale> scales;
    for (const Figure& figure : blocks_[0].figures) {
      double greatest = 0;
      for (const Subject& subject : subjects)
        greatest = std::max(greatest, run_.value(*subject.launches[0], figure.metric).number);
      headings.push_back(figure.metric);
      units.push_back(scales.emplace_back(scale_for(figure.unit, view_.scaled ? greatest : 0)).unit);
    }
    std::map<const analysis::LaunchClass*, Launches> by_class;
    for (const Launch* launch : is_marked_ ? run_.launches() : Launches()) by_class[launch->group].push_back(launch);
    if (is_marked_) headings.emplace_back("Launches Represented");
    units.resize(headings.size());
    put(key_headings(), headings);
    put(Words(key_headings().size()), units);
    for (const Subject& subject : subjects) {
      Words values;
      for (size_t i = 0; i < scales.size(); ++i) {
        const metrics::Value value = run_.value(*subject.launches[0], headings[i]);
        values.push_back(value.known() ? number_text(value.number, scales[i]) : "n/a");
      }
      if (is_marked_) {
        const Launches& alike = by_class[subject.launches[0]->group];
        values.push_back(
            fmt::format("{:.2f}", static_cast<double>(run_.stand_for(alike)) / static_cast<double>(alike.size())));
      }
      put(keys_of(subject), values, values.size());
    }
  }

  Log& log_;
  const MeasuredRun& run_;
  const View& view_;
  bool is_summary_;
  bool is_marked_;
  std::map<int64_t, Processes::Row> processes_;
  std::vector<Block> blocks_;
};

}  // namespace

void print_page(Log& log, const Report& report, const MeasuredRun& run, const Launches& launches, const View& view) {
  Printer(log, report, run, view).print(launches);
}

}  // namespace warpglass::fronts::ncu
