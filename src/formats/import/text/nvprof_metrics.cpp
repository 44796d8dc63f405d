// nvprof's metrics and events: a mean for each kernel, as CSV or as a log, or with `--print-gpu-trace` a row for each
// launch. Its default summary of times is such a mean too.
#include <algorithm>

#include "formats/import/io/decimal.h"
#include "formats/import/text/tables.h"
#include "metrics/names.h"

namespace warpglass::importer {
namespace {

using namespace report;

// As in "25.1%", "1.1GB/s", or "Low (2)", a level from 0 to 10.
std::optional<MetricValue> parse_metric(const NumberStyle& numbers, std::string_view metric, std::string_view text,
                                        std::string_view column_unit = {}) {
  if (const size_t open = text.find(" ("); open != text.npos && text.ends_with(')')) {
    text = text.substr(open + 2, text.size() - open - 3);
  }
  const auto [number, printed_unit] = split_quantity(text);
  BaseUnit unit = base_unit(printed_unit.empty() ? column_unit : printed_unit, Prefixes::kBinary);
  const std::optional<double> value = numbers.real(number, unit);
  if (!value) return std::nullopt;
  return MetricValue{std::string(metric), std::move(unit.name), *value};
}

bool is_count(std::string_view metric) {
  if (metric.find("_per_") != metric.npos || metric.ends_with("_overhead")) return false;
  return metric.starts_with("flop_count") || metric.starts_with("inst_") || metric.ends_with("_transactions") ||
         metric.ends_with("_bytes") || metric.ends_with("_requests") || metric.ends_with("_issued") ||
         metric.ends_with("_executed");
}

// Warpglass ends the description of an estimate with how many launches it measured.
int64_t sample_size(std::string_view description) {
  constexpr std::string_view kLead = "(estimated from ";
  const size_t lead = description.rfind(kLead);
  if (lead == description.npos) return kNull;
  description.remove_prefix(lead + kLead.size());
  return parse_decimal(description.substr(0, description.find(')')));
}

struct Mean {
  Kernels::Row kernel;
  int64_t launches;
  std::string_view metric;
  std::string_view text;
  std::string_view unit;
  bool is_event = false;
  int64_t sampled = kNull;
};

void add_mean(TextContext& text, const NumberStyle& numbers, const Mean& mean) {
  PrintedMetrics::Row printed{.name = mean.kernel.name, .label = mean.metric, .unit = mean.unit, .text = mean.text};
  if (auto value = parse_metric(numbers, mean.metric, mean.text, mean.unit)) {
    printed.metric = mean.metric;
    value->adds_up = mean.is_event || is_count(mean.metric);
    text.measured.add_mean(mean.kernel, mean.launches, *value, mean.sampled);
  }
  text.run.writer().add(printed);
}

// In a summary of times, calls and copies are listed too.
bool is_kernel(std::string_view type, std::string_view name) {
  return !name.empty() && !name.starts_with('[') && type.starts_with("GPU");
}

void read_means(TextContext& text, const CsvHeader& header) {
  const bool events = header.has("Event Name");
  const size_t metric = header.find(events ? "Event Name" : "Metric Name");
  const size_t kernel = header.find("Kernel");
  const size_t device = header.find("Device");
  const size_t launches = header.find("Invocations");
  const size_t description = header.find("Metric Description");
  const size_t greatest = header.find("Max");
  const size_t mean = header.find("Avg");
  CsvTable table(text.lines, header, mean, text.run);
  nvprof_process(text.run, table.remarks());
  table.for_each([&](const CsvRow& row) {
    // Nothing but the unit shows that a last cell without quotes is whole.
    if (split_quantity(row[mean]).second.empty() && !split_quantity(row[greatest]).second.empty() &&
        row[greatest][0] != '<') {
      return text.run.note_cut_short();
    }
    add_mean(text, table.numbers(),
             {{.name = row[kernel], .device = nvprof_device(text.run, row[device])},
              table.numbers().integer(row[launches]),
              row[metric],
              row[mean],
              {},
              events,
              sample_size(row[description])});
  });
}

void read_times(TextContext& text, const CsvHeader& header) {
  const size_t type = header.find("Type");
  const size_t name = header.find("Name");
  const size_t calls = header.find("Calls");
  const size_t mean = header.find("Avg");
  CsvTable table(text.lines, header, name, text.run);
  const bool of_others = table.remarks().in_api_calls || table.remarks().in_ranges;
  const CsvRow units = table.take_units(name);
  nvprof_process(text.run, table.remarks());
  table.for_each([&](const CsvRow& row) {
    if (of_others || !is_kernel(type == CsvHeader::kAbsent ? "GPU" : row[type], row[name])) return;
    add_mean(text, table.numbers(),
             {{.name = row[name]}, table.numbers().integer(row[calls]), metrics::kDuration, row[mean], units[mean]});
  });
}

void read_launches(TextContext& text, const CsvHeader& header) {
  const size_t kernel = header.find("Kernel");
  const size_t device = header.find("Device");
  const size_t correlation = header.find("Correlation_ID");
  CsvTable table(text.lines, header, header.names.size() - 1, text.run);
  const CsvRow units = table.take_units(kernel);
  nvprof_process(text.run, table.remarks());
  table.for_each([&](const CsvRow& row) {
    const int64_t measurement = text.run.new_measurement();
    std::vector<MetricValue> values;
    for (size_t column = kernel + 1; column < header.names.size(); ++column) {
      if (column == correlation) continue;
      const std::string& metric = header.names[column];
      PrintedMetrics::Row printed{measurement, row[kernel], {}, metric, units[column], row[column]};
      if (auto value = parse_metric(table.numbers(), metric, row[column], units[column])) {
        printed.metric = metric;
        value->adds_up = is_count(metric);
        values.push_back(std::move(*value));
      }
      text.run.writer().add(printed);
    }
    text.measured.add(measurement, {.name = row[kernel], .device = nvprof_device(text.run, row[device])}, kNull,
                      values);
  });
}

std::vector<std::string_view> words_of(std::string_view line, size_t most) {
  std::vector<std::string_view> words;
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(words.back().size()))) {
    words.push_back(words.size() + 1 == most ? line : line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

// Under "Device" and "Kernel:" lines, each has a count, a name, for a metric its description, and then the least,
// greatest and mean values, and for an event perhaps the total.
class MetricLog {
 public:
  MetricLog(TextContext& text, std::string_view header)
      : text_(text), events_(header.find("Event Name") != header.npos), has_total_(header.ends_with("Total")) {}

  // False at the first line that is not the table's.
  bool read(std::string_view line) {
    constexpr std::string_view kDevice = "Device \"";
    constexpr std::string_view kKernel = "Kernel: ";
    constexpr size_t kMostWords = 100;
    if (line.starts_with(kDevice) && line.ends_with('"')) {
      device_ = nvprof_device(text_.run, line.substr(kDevice.size(), line.size() - kDevice.size() - 1));
    } else if (line.starts_with(kKernel)) {
      kernel_ = line.substr(kKernel.size());
    } else if (!line.empty()) {
      const std::vector<std::string_view> words = words_of(line, kMostWords);
      if (numbers_.integer(words[0]) == kNull || kernel_.empty()) return false;
      add(words);
    }
    return true;
  }

 private:
  void add(std::span<const std::string_view> words) {
    constexpr size_t kFewestWords = 5;
    const size_t last = words.size() - (has_total_ && words.size() > 1 ? 2 : 1);
    const bool is_level = words[last].starts_with('(') && last > 0;
    const std::string_view mean(words[last - (is_level ? 1 : 0)].data(), words[last].data() + words[last].size());
    // Columns are aligned, so a last line that is shorter than the one before has lost its end.
    const size_t width = text_.lines.text().size();
    if (words.size() < kFewestWords || (text_.lines.is_open() && width < width_)) return text_.run.note_cut_short();
    width_ = width;
    numbers_.learn(mean);
    add_mean(text_, numbers_,
             {{.name = kernel_, .device = device_},
              numbers_.integer(words[0]),
              words[1],
              mean,
              {},
              events_,
              sample_size(text_.lines.text())});
  }

  TextContext& text_;
  bool events_;
  bool has_total_;
  NumberStyle numbers_;
  int64_t device_ = kNull;
  std::string kernel_;
  size_t width_ = 0;
};

// " GPU activities:  45.1%  1.2ms  10  120us  100us  130us  name". The type is printed only where it changes.
class TimeLog {
 public:
  explicit TimeLog(TextContext& text)
      : text_(text),
        type_(text.lines.remarks().in_api_calls ? "API" : "GPU"),
        in_ranges_(text.lines.remarks().in_ranges) {}

  bool read(std::string_view line) {
    enum Word : size_t { kShare, kTime, kCalls, kMean, kLeast, kGreatest, kName, kWords };
    if (const size_t colon = line.find(':'); colon < line.find_first_of("0123456789")) {
      type_ = line.substr(0, colon);
      line.remove_prefix(colon + 1);
    }
    const std::vector<std::string_view> words = words_of(line, kWords);
    if (words.size() > 2 && words[0] == "%") {  // the row of units, which has none for the calls
      mean_unit_ = words[2];
      return true;
    }
    if (words.size() < kWords || (mean_unit_.empty() && !words[kShare].ends_with('%'))) return false;
    if (split_quantity(words[kShare]).first.empty()) return false;
    numbers_.learn(words[kShare]);
    if (in_ranges_ || !is_kernel(type_, words[kName])) return true;
    add_mean(text_, numbers_,
             {{.name = words[kName]},
              numbers_.integer(words[kCalls]),
              metrics::kDuration,
              words[kMean],
              mean_unit_.empty() ? std::string_view() : mean_unit_});
    return true;
  }

 private:
  TextContext& text_;
  std::string type_;
  bool in_ranges_;
  std::string mean_unit_;
  NumberStyle numbers_;
};

template <class Log>
bool read_log(TextContext& text, Log log) {
  nvprof_process(text.run, text.lines.remarks());
  do {
    text.lines.advance();
  } while (!text.lines.at_end() && log.read(trimmed(text.lines.text())));
  return true;
}

}  // namespace

bool read_nvprof_metrics(TextContext& text, const CsvHeader& header) {
  if (header.has("Kernel") && header.has("Avg") && (header.has("Metric Name") || header.has("Event Name"))) {
    read_means(text, header);
  } else if (header.has("Time(%)") && header.has("Calls") && header.has("Avg") && header.has("Name")) {
    read_times(text, header);
  } else if (header.has("Kernel") && header.has("Device") && header.has("Stream")) {
    read_launches(text, header);
  } else {
    return false;
  }
  return true;
}

bool read_nvprof_log(TextContext& text) {
  const std::string_view line = trimmed(text.lines.text());
  const auto has = [&](std::string_view part) { return line.find(part) != line.npos; };
  if (line.starts_with("Invocations ") && (has("Metric Name") || has("Event Name")) && has("Avg")) {
    return read_log(text, MetricLog(text, line));
  }
  return has("Time(%) ") && has(" Calls ") && line.ends_with(" Name") && read_log(text, TimeLog(text));
}

}  // namespace warpglass::importer
