// `nvprof --csv` with `--print-gpu-trace`, `--print-api-trace` or both. The second row gives each column's unit.
#include "base/error.h"
#include "formats/import/cuda_words.h"
#include "formats/import/io/decimal.h"
#include "formats/import/text/tables.h"

namespace warpglass::importer {
namespace {

using namespace report;

// Takes a number in brackets off the end, as in "Tesla K20m (0)" or "saxpy(int) [117]".
int64_t take_last_number(std::string_view& text, std::string_view opening, char closing) {
  const size_t open = text.rfind(opening);
  if (open == text.npos || !text.ends_with(closing)) return kNull;
  const int64_t number = parse_decimal(text.substr(open + opening.size(), text.size() - open - opening.size() - 1));
  if (number != kNull) text = text.substr(0, open);
  return number;
}

class NvprofTrace {
 public:
  NvprofTrace(TextContext& text, const CsvHeader& header)
      : run_(text.run),
        table_(text.lines, header, header.find("Name"), run_),
        units_(table_.take_units(header.find("Name"))),
        process_(nvprof_process(run_, table_.remarks())) {
    for (size_t column = 0; column < header.names.size(); ++column) columns_.emplace(header.names[column], column);
  }

  void read() {
    table_.for_each([&](const CsvRow& row) {
      row_ = &row;
      add_row();
    });
  }

 private:
  size_t column(std::string_view name) {
    const auto found = columns_.find(name);
    return found != columns_.end() ? found->second : columns_.emplace(name, table_.header().find(name)).first->second;
  }
  std::string_view cell(std::string_view name) { return (*row_)[column(name)]; }
  int64_t count(std::string_view name) { return table_.numbers().integer(cell(name)); }

  int64_t quantity(std::string_view name) {
    auto [number, unit] = split_quantity(cell(name));
    if (unit.empty()) unit = units_[column(name)];
    if (number.empty()) return kNull;
    const BaseUnit base = base_unit(unit, Prefixes::kBinary);
    if (base.name != "ns" && base.name != "byte") {
      throw Error("the column {} has no unit: keep the row of units that nvprof prints under the header", name);
    }
    return table_.numbers().integer(number, base);
  }

  template <class Row>
  void add_work(Row row) {
    row.start_ns = start_;
    row.end_ns = end_;
    row.process = process_;
    row.device = nvprof_device(run_, cell("Device"));
    if constexpr (requires { row.stream; }) {
      row.context = count("Context");
      row.stream = count("Stream");
      row.correlation = correlation_;
    }
    run_.add(row);
  }

  void add_kernel(std::string_view name) {
    Kernels::Row row{.name = name,
                     .grid_x = count("Grid X"),
                     .grid_y = count("Grid Y"),
                     .grid_z = count("Grid Z"),
                     .block_x = count("Block X"),
                     .block_y = count("Block Y"),
                     .block_z = count("Block Z"),
                     .registers = count("Registers Per Thread"),
                     .dynamic_shared_bytes = quantity("Dynamic SMem")};
    row.shared_bytes = sum_or_null(quantity("Static SMem"), row.dynamic_shared_bytes);
    add_work(row);
  }

  // The column "Unified Memory" holds a size for a migration, and a count for faults.
  void add_unified_memory(std::string_view name) {
    if (name.find("Memcpy") != name.npos) {
      add_work(Migrations::Row{.direction = copy_direction(name), .bytes = quantity("Unified Memory")});
    } else if (name.find("page faults") != name.npos) {
      if (end_ == kNull) end_ = start_;
      const bool on_gpu = name.find("GPU") != name.npos;
      add_work(PageFaults::Row{.side = on_gpu ? "gpu" : "cpu", .faults = on_gpu ? count("Unified Memory") : 1});
    }
  }

  // A launch is printed as "cudaLaunchKernel (saxpy(int) [117])".
  void add_call(std::string_view name) {
    if (correlation_ == kNull && name.ends_with("])")) {
      std::string_view launch = name.substr(0, name.size() - 1);
      correlation_ = take_last_number(launch, " [", ']');
    }
    ApiCalls::Row row = api_call(name.substr(0, name.find(' ')), start_, end_);
    row.process = process_;
    row.correlation = correlation_;
    run_.add(row);
  }

  void add_row() {
    std::string_view name = cell("Name");
    if (name.empty()) return run_.count_unreadable();
    start_ = quantity("Start");
    end_ = sum_or_null(start_, quantity("Duration"));
    correlation_ = std::max(take_last_number(name, " [", ']'), count("Correlation_ID"));
    if (name.starts_with("[CUDA memcpy")) {
      add_work(Copies::Row{.direction = copy_direction(name),
                           .bytes = quantity("Size"),
                           .source_memory = memory_kind(cell("SrcMemType")),
                           .destination_memory = memory_kind(cell("DstMemType"))});
    } else if (name.starts_with("[CUDA memset")) {
      add_work(Memsets::Row{.bytes = quantity("Size"), .memory = memory_kind(cell("SrcMemType"))});
    } else if (name.starts_with("[Unified Memory")) {
      add_unified_memory(name);
    } else if (name.starts_with("[Range") || name.starts_with("[Marker")) {
      run_.add(Marks::Row{start_, name, process_});
    } else if (cell("Device").empty() && cell("Grid X").empty() && name.starts_with("cu")) {
      add_call(name);
    } else if (column("Grid X") != CsvHeader::kAbsent && cell("Grid X").empty()) {
      run_.count_unreadable();
    } else {
      add_kernel(name);
    }
  }

  RunBuilder& run_;
  CsvTable table_;
  CsvRow units_;
  int64_t process_;
  std::map<std::string, size_t, std::less<>> columns_;
  // Of the row in hand.
  const CsvRow* row_ = nullptr;
  int64_t start_ = kNull;
  int64_t end_ = kNull;
  int64_t correlation_ = kNull;
};

}  // namespace

int64_t nvprof_process(RunBuilder& run, const Remarks& remarks) {
  run.input().format = "nvprof_text";
  run.input().producer = "nvprof";
  run.input().starts_at_zero = true;
  Processes::Row& process = run.process(remarks.pid);
  if (!remarks.command.empty()) process.command = run.keep(remarks.command);
  return process.process;
}

int64_t nvprof_device(RunBuilder& run, std::string_view device) {
  const int64_t ordinal = take_last_number(device, " (", ')');
  if (ordinal != kNull) run.describe_device(ordinal).name = run.keep(device);
  return run.device(ordinal);
}

bool read_nvprof_trace(TextContext& text, const CsvHeader& header) {
  if (!header.has("Start") || !header.has("Duration") || !header.has("Name")) return false;
  NvprofTrace(text, header).read();
  return true;
}

}  // namespace warpglass::importer
