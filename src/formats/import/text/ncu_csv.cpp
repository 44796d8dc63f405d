// Nsight Compute's `--csv`. The details page has a row for each metric of a launch, or with `--print-summary` of a kind
// of launch; the raw page has a row for each launch.
#include <array>
#include <cmath>

#include "base/error.h"
#include "formats/import/cuda_words.h"
#include "formats/import/io/decimal.h"
#include "formats/import/text/ncu_labels.h"
#include "formats/import/text/tables.h"
#include "metrics/names.h"

namespace warpglass::importer {
namespace {

using namespace report;

// A spreadsheet may have sorted the rows, so launches stay open for this many.
constexpr size_t kMostOpenRows = 200'000;

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

struct Launch {
  int64_t measurement = kNull;
  std::string name;
  Kernels::Row kernel;
  std::vector<MetricValue> metrics;
  std::map<std::string, double, std::less<>> values;

  int64_t whole(std::string_view metric) const {
    const auto found = values.find(metric);
    return found == values.end() || std::abs(found->second) > 0x1p62 ? kNull : std::llround(found->second);
  }
};

// Nothing for words such as "n/a". A count of instances may follow the number: "12 {4}".
std::optional<MetricValue> parse_metric(const NumberStyle& numbers, std::string_view label,
                                        std::string_view printed_unit, std::string_view text) {
  BaseUnit unit = base_unit(printed_unit, Prefixes::kDecimal);
  const auto [number, rest] = split_quantity(text);
  const bool alone = rest.empty() || rest == "%" || rest.starts_with('{') || rest.starts_with('(');
  const std::optional<double> value = alone ? numbers.real(number, unit) : std::nullopt;
  if (!value) return std::nullopt;
  std::string metric(ncu_metric_name(label, unit.name));
  if (unit.name.empty() && metrics::looks_like_metric(metric)) unit.name = metrics::unit_of(metric);
  if ((label == "Duration" || metric.starts_with("gpu__time_duration.")) && !unit.name.empty() && unit.name != "ns")
    throw Error("the unit of {} is '{}', which is not known: it must be ns, us, ms or s", label, printed_unit);
  return MetricValue{std::move(metric), std::move(unit.name), *value};
}

class NcuTable {
 public:
  NcuTable(TextContext& text, const CsvHeader& header, size_t last_needed)
      : text_(text), run_(text.run), table_(text.lines, header, last_needed, run_), header_(table_.header()) {}

  void read_details() {
    table_.for_each([&](const CsvRow& row) {
      text_.is_sample |= row[advice_].starts_with("Sampled: ");
      if (!row[name_].empty()) return add_detail(row);
      if (!row[label_].empty()) run_.count_unreadable();
    });
    close_launches();
  }

  void read_raw() {
    const CsvRow units = table_.take_units(name_);
    text_.is_sample |= header_.has("Launches Represented");
    if (units.cells.empty())
      run_.note("no_units", run_.input().path + " has no row of units: its numbers are taken as unscaled");
    table_.for_each([&](const CsvRow& row) {
      if (row[name_].empty()) return run_.count_unreadable();
      Launch launch = begin_launch(row);
      for (size_t column = 0; column < header_.names.size(); ++column) {
        const std::string& spelled = header_.names[column];
        const std::string label = std::ranges::any_of(spelled, is_lower) ? spelled : lower_case(spelled);
        if (label.find("__") == std::string::npos) continue;
        if (label == "device__attribute_display_name") gpu_of(row).name = run_.keep(row[column]);
        add_metric(launch, {.label = label, .unit = units[column], .text = row[column]});
      }
      describe_gpu(gpu_of(row), launch);
      close(launch);
    });
  }

 private:
  int64_t integer(const CsvRow& row, size_t column) const { return table_.numbers().integer(row[column]); }

  Devices::Row& gpu_of(const CsvRow& row) { return run_.describe_device(integer(row, device_)); }

  // "(128, 1, 1)"
  static std::array<int64_t, 3> dimensions(std::string_view text) {
    std::array<int64_t, 3> sizes = {kNull, kNull, kNull};
    if (!text.starts_with('(')) return sizes;
    for (int64_t& size : sizes) {
      text.remove_prefix(std::min<size_t>(1, text.size()));
      const std::string_view number = text.substr(0, text.find_first_of(",)"));
      size = parse_decimal(trimmed(number));
      text.remove_prefix(number.size());
    }
    return sizes;
  }

  Launch begin_launch(const CsvRow& row) {
    Launch launch{run_.new_measurement(), std::string(row[name_])};
    Kernels::Row& kernel = launch.kernel;
    Processes::Row& process = run_.process(integer(row, pid_));
    process.command = run_.keep(row[command_]);
    if (row[host_] != "127.0.0.1") process.host = run_.keep(row[host_]);
    kernel.process = process.process;
    kernel.device = run_.device(integer(row, device_));
    kernel.context = integer(row, context_);
    kernel.stream = integer(row, stream_);
    kernel.correlation = integer(row, id_);
    std::tie(kernel.grid_x, kernel.grid_y, kernel.grid_z) = std::tuple_cat(dimensions(row[grid_]));
    std::tie(kernel.block_x, kernel.block_y, kernel.block_z) = std::tuple_cat(dimensions(row[block_]));
    const std::string_view capability = row[capability_];
    if (const size_t point = std::min(capability.find_first_of(".,"), capability.size()); point > 0) {
      gpu_of(row).compute_major = parse_decimal(capability.substr(0, point));
      gpu_of(row).compute_minor = point == capability.size() ? 0 : parse_decimal(capability.substr(point + 1, 1));
    }
    return launch;
  }

  // A launch can have one metric under two labels.
  void add_metric(Launch& launch, PrintedMetrics::Row printed) {
    const std::optional<MetricValue> metric = parse_metric(table_.numbers(), printed.label, printed.unit, printed.text);
    if (metric) printed.metric = metric->metric;
    if (metric && launch.values.emplace(metric->metric, metric->value).second) launch.metrics.push_back(*metric);
    keep_printed(launch, printed);
  }

  void keep_printed(const Launch& launch, PrintedMetrics::Row printed) {
    printed.measurement = launch.measurement;
    printed.name = launch.name;
    run_.writer().add(printed);
  }

  void add_detail(const CsvRow& row) {
    if (invocations_ != CsvHeader::kAbsent) return add_mean(row);
    const std::tuple key(integer(row, id_), integer(row, pid_), std::string(row[name_]));
    if (!open_.contains(key) && open_rows_ > kMostOpenRows) close_launches();
    auto found = open_.find(key);
    if (found == open_.end()) found = open_.emplace(key, begin_launch(row)).first;
    Launch& launch = found->second;
    ++open_rows_;
    if (row[label_].empty()) {
      return keep_printed(
          launch, {.section = row[section_], .label = row[rule_], .text = row[advice_], .rule_type = row[rule_type_]});
    }
    add_metric(launch, {.section = row[section_], .label = row[label_], .unit = row[unit_], .text = row[value_]});
    if (row[label_] == "# SMs") gpu_of(row).sm_count = launch.whole("launch__sm_count");
  }

  void add_mean(const CsvRow& row) {
    Launch launch = begin_launch(row);
    launch.measurement = kNull;
    launch.kernel.name = launch.name;
    add_metric(launch, {.section = row[section_], .label = row[label_], .unit = row[unit_], .text = row[mean_]});
    for (const MetricValue& mean : launch.metrics) {
      text_.measured.add_mean(launch.kernel, integer(row, invocations_), mean);
    }
  }

  static void describe_gpu(Devices::Row& gpu, const Launch& launch) {
    using Fact = std::pair<std::string_view, int64_t Devices::Row::*>;
    static constexpr auto kFacts =
        std::to_array<Fact>({{"compute_capability_major", &Devices::Row::compute_major},
                             {"compute_capability_minor", &Devices::Row::compute_minor},
                             {"multiprocessor_count", &Devices::Row::sm_count},
                             {"total_memory", &Devices::Row::memory_bytes},
                             {"l2_cache_size", &Devices::Row::l2_bytes},
                             {"clock_rate", &Devices::Row::sm_clock_khz},
                             {"memory_clock_rate", &Devices::Row::memory_clock_khz},
                             {"global_memory_bus_width", &Devices::Row::memory_bus_bits},
                             {"warp_size", &Devices::Row::warp_size},
                             {"max_threads_per_multiprocessor", &Devices::Row::max_threads_per_sm},
                             {"max_blocks_per_multiprocessor", &Devices::Row::max_blocks_per_sm},
                             {"max_threads_per_block", &Devices::Row::max_threads_per_block},
                             {"max_registers_per_multiprocessor", &Devices::Row::registers_per_sm},
                             {"max_registers_per_block", &Devices::Row::registers_per_block},
                             {"max_shared_memory_per_multiprocessor", &Devices::Row::shared_bytes_per_sm},
                             {"max_shared_memory_per_block_optin", &Devices::Row::shared_bytes_per_block},
                             {"reserved_shared_memory_per_block", &Devices::Row::reserved_shared_bytes_per_block}});
    for (const auto& [name, field] : kFacts) {
      if (const int64_t value = launch.whole("device__attribute_" + std::string(name)); value != kNull)
        gpu.*field = value;
    }
  }

  void close(Launch& launch) {
    Kernels::Row& kernel = launch.kernel;
    const auto fill = [&](int64_t& column, std::string_view metric) {
      if (column == kNull) column = launch.whole(metric);
    };
    kernel.name = launch.name;
    fill(kernel.grid_x, "launch__grid_dim_x");
    fill(kernel.grid_y, "launch__grid_dim_y");
    fill(kernel.grid_z, "launch__grid_dim_z");
    fill(kernel.block_x, "launch__block_dim_x");
    fill(kernel.block_y, "launch__block_dim_y");
    fill(kernel.block_z, "launch__block_dim_z");
    fill(kernel.registers, "launch__registers_per_thread");
    fill(kernel.dynamic_shared_bytes, "launch__shared_mem_per_block_dynamic");
    fill(kernel.shared_config_bytes, "launch__shared_mem_config_size");
    kernel.shared_bytes = sum_or_null(launch.whole("launch__shared_mem_per_block_static"), kernel.dynamic_shared_bytes);
    int64_t duration = launch.whole(metrics::kDuration);
    fill(duration, "gpu__time_duration.avg");
    text_.measured.add(launch.measurement, kernel, duration, launch.metrics);
  }

  void close_launches() {
    for (auto& [key, launch] : open_) close(launch);
    open_.clear();
    open_rows_ = 0;
  }

  TextContext& text_;
  RunBuilder& run_;
  CsvTable table_;
  const CsvHeader& header_;
  size_t id_ = header_.find("ID");
  size_t pid_ = header_.find("Process ID");
  size_t command_ = header_.find("Process Name");
  size_t host_ = header_.find("Host Name");
  size_t name_ = header_.find("Kernel Name");
  size_t context_ = header_.find("Context");
  size_t stream_ = header_.find("Stream");
  size_t block_ = header_.find("Block Size");
  size_t grid_ = header_.find("Grid Size");
  size_t device_ = header_.find("Device");
  size_t capability_ = header_.find("CC");
  size_t invocations_ = header_.find("Invocations");
  size_t section_ = header_.find("Section Name");
  size_t label_ = header_.find("Metric Name");
  size_t unit_ = header_.find("Metric Unit");
  size_t value_ = header_.find("Metric Value");
  size_t mean_ = header_.find("Average");
  size_t rule_ = header_.find("Rule Name");
  size_t rule_type_ = header_.find("Rule Type");
  size_t advice_ = header_.find("Rule Description");
  std::map<std::tuple<int64_t, int64_t, std::string>, Launch> open_;  // by ID, process and kernel
  size_t open_rows_ = 0;
};

}  // namespace

bool read_ncu_csv(TextContext& text, const CsvHeader& header) {
  if (!header.has("Kernel Name")) return false;
  const auto last_metric = std::find_if(header.names.rbegin(), header.names.rend(), metrics::looks_like_metric);
  const size_t value = header.find(header.has("Invocations") ? "Average" : "Metric Value");
  if (header.has("Metric Name") && value != CsvHeader::kAbsent) {
    NcuTable(text, header, value).read_details();
  } else if (last_metric != header.names.rend()) {
    NcuTable(text, header, header.names.rend() - last_metric - 1).read_raw();
  } else {
    return false;
  }
  text.run.input().format = "ncu";
  text.run.input().producer = "Nsight Compute";
  return true;
}

}  // namespace warpglass::importer
