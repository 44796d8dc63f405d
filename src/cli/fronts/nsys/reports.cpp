// The reports of `nsys stats`.
#include <array>

#include "analysis/sql/query.h"
#include "base/demangle.h"
#include "base/error.h"
#include "cli/fronts/nsys/nsys.h"
#include "formats/export/timeline/names.h"
#include "metrics/names.h"
#include "report/import_tables.h"
#include "report/rank_tables.h"

namespace warpglass::fronts::nsys {
namespace {

using namespace report;
using analysis::Cell;
using analysis::stored;
using Columns = std::vector<Heading>;

struct Asked {
  const Report& report;
  bool is_old;
  std::string_view argument;
};

Columns operator+(Columns columns, const Columns& more) {
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

Columns columns_of(Kind kind, std::string_view headings) {
  Columns columns;
  for (const std::string& heading : split(headings, ',')) columns.push_back({heading, kind});
  return columns;
}

Columns statistics(const std::string& prefix = "") {
  return {{prefix + "Avg", Kind::kMeanTime},
          {prefix + "Med", Kind::kMeanTime},
          {prefix + "Min", Kind::kTime},
          {prefix + "Max", Kind::kTime},
          {prefix + "StdDev", Kind::kMeanTime}};
}

// With the share of the total first, if `with_share`.
Rows rows_of(std::vector<Group> groups, bool with_share) {
  return [groups = std::move(groups), with_share](const RowSink& sink) {
    const double total = total_of(groups);
    for (const Group& group : groups) {
      const analysis::Moments& of = group.moments;
      std::vector<Cell> cells = {analysis::total_cell(of.total), of.count, of.mean(), group.median, of.min, of.max,
                                 of.standard_deviation()};
      if (with_share) cells.emplace(cells.begin(), total > 0 ? 100 * group.total() / total : 0);
      cells.insert(cells.end(), group.labels.begin(), group.labels.end());
      sink(cells);
    }
  };
}

StatsTable time_summary(const Asked& asked, const std::vector<Source>& sources, const std::string& count,
                        std::string_view labels) {
  return {Columns{{"Time (%)", Kind::kMean}, {"Total Time", Kind::kTime}, {count, Kind::kCount}} + statistics() +
              columns_of(Kind::kText, labels),
          rows_of(summarise(asked.report, sources), true)};
}

Rows rows_of(analysis::ResultTable table) {
  return [table = std::move(table)](const RowSink& sink) {
    for (size_t row = 0; row < table.size(); ++row) sink(table.row(row));
  };
}

// ---- Names

std::string kernel_name(std::string_view argument, std::string_view name, std::string_view mangled) {
  return argument == "base" ? function_of(name)
                            : std::string(argument == "mangled" && !mangled.empty() ? mangled : name);
}

std::string copy_name(std::string_view direction, bool is_old, bool unified = false) {
  const auto side = [](char letter) { return letter == 'H' ? "Host" : letter == 'P' ? "Peer" : "Device"; };
  if (is_old || direction.empty())
    return fmt::format("[CUDA {}memcpy {}]", unified ? "Unified Memory " : "", direction);
  return fmt::format("[CUDA memcpy {}{}-to-{}]", unified ? "Unified " : "", side(direction[0]), side(direction.back()));
}

constexpr std::string_view kMemset = "[CUDA memset]";

// ---- Sources

Source kernels(const Asked& asked) {
  return {&Kernels::kTable, {Kernels::name, Kernels::mangled_name}, [argument = asked.argument](const Labels& keys) {
            return Labels{kernel_name(argument, keys[0], keys[1])};
          }};
}

std::vector<Source> memory_work(const Asked& asked) {
  const bool old = asked.is_old;
  return {{&Copies::kTable, {Copies::direction}, [=](const Labels& keys) { return Labels{copy_name(keys[0], old)}; }},
          {&Memsets::kTable, {Memsets::device}, [](const Labels&) { return Labels{std::string(kMemset)}; }},
          {&Migrations::kTable, {Migrations::direction}, [=](const Labels& keys) {
             return Labels{copy_name(keys[0], old, true)};
           }}};
}

Source calls() {
  return {&ApiCalls::kTable, {ApiCalls::name, ApiCalls::nested}, [](const Labels& keys) {
            return keys[1] == "1" ? Labels() : Labels{keys[0]};
          }};
}

Source ranges_of_kind(std::string_view kind) {
  return {&Ranges::kTable, {Ranges::kind, Ranges::name}, [kind](const Labels& keys) {
            return keys[0] == kind ? Labels{keys[1]} : Labels();
          }};
}

// With a label for the style, unless `only` names one.
Source nvtx_ranges(std::string_view only = {}) {
  return {&Ranges::kTable, {Ranges::kind, Ranges::style, Ranges::domain, Ranges::name}, [only](const Labels& keys) {
            const std::string style(style_name(keys[1]));
            const std::string name = range_name(keys[2], keys[3]);
            if (keys[0] != "nvtx" || (!only.empty() && style != only)) return Labels();
            return only.empty() ? Labels{style, name} : Labels{name};
          }};
}

Source in_category(Source source, const std::string& category) {
  source.label = [label = source.label, category](const Labels& keys) {
    Labels labels = label(keys);
    if (!labels.empty()) labels.insert(labels.begin(), category);
    return labels;
  };
  return source;
}

// ---- Reports

template <bool kWithCalls>
StatsTable by_category(const Asked& asked) {
  std::vector<Source> sources = {in_category(kernels(asked), "CUDA_KERNEL")};
  for (const Source& source : memory_work(asked)) sources.push_back(in_category(source, "MEMORY_OPER"));
  if (kWithCalls) sources.push_back(in_category(calls(), "CUDA_API"));
  return time_summary(asked, sources, "Instances", "Category,Operation");
}

StatsTable memory_sizes(const Asked& asked) {
  std::vector<Source> sources = memory_work(asked);
  for (Source& source : sources) source.measure = source.table->find("bytes");
  return {Columns{{"Total (MB)", Kind::kMegabytes}, {"Count", Kind::kCount}} +
              columns_of(Kind::kMegabytes, "Avg (MB),Med (MB),Min (MB),Max (MB),StdDev (MB)") +
              columns_of(Kind::kText, "Operation"),
          rows_of(summarise(asked.report, sources), false)};
}

// A message does not say which function sent it.
StatsTable message_sizes(const Asked& asked) {
  const auto of_collectives = [](size_t bytes, const char* source) {
    return Source{
        &Collectives::kTable,
        {Collectives::operation, Collectives::device},
        [=](const Labels& keys) { return keys[1].empty() ? Labels{source, "MPI_" + capitalised(keys[0])} : Labels(); },
        bytes};
  };
  const Source messages{
      &Messages::kTable, {Messages::tag}, [](const Labels&) { return Labels{"p2p", ""}; }, Messages::bytes};
  return {columns_of(Kind::kCount, "Total Message Volume,Instances") + columns_of(Kind::kMean, "Avg,Med") +
              columns_of(Kind::kCount, "Min,Max") + columns_of(Kind::kMean, "StdDev") +
              columns_of(Kind::kText, "Source,Name"),
          rows_of(summarise(asked.report, {messages, of_collectives(Collectives::input_bytes, "coll_send"),
                                           of_collectives(Collectives::output_bytes, "coll_recv")}),
                  false)};
}

// The rows of a captured graph's launches are left out: nothing was launched inside their range.
StatsTable projected_ranges(const Asked& asked) {
  const Columns columns =
      columns_of(Kind::kText, "Range,Style") + columns_of(Kind::kTime, "Total Proj Time,Total Range Time") +
      columns_of(Kind::kCount, "Range Instances") + statistics("Proj ") + columns_of(Kind::kCount, "Total GPU Ops") +
      columns_of(Kind::kMean, "Avg GPU Ops,Avg Range Lvl,Avg Num Child");
  const std::string statement = R"(
      WITH projected AS (SELECT range, max(end_ns) - min(start_ns) AS time, sum(operations) AS operations
                         FROM gpu_ranges WHERE correlation IS NULL GROUP BY range),
           children AS (SELECT parent, count(*) AS n FROM ranges WHERE kind = 'nvtx' GROUP BY parent)
      SELECT coalesce(r.domain, '') || ':' || r.name, iif(r.style = 'start_end', 'StartEnd', 'PushPop'),
             sum(time), sum(r.end_ns - r.start_ns), count(*),
             avg(time), median(time), min(time), max(time), coalesce(stddev(time), 0),
             sum(operations), avg(operations), avg(r.depth), avg(coalesce(n, 0))
      FROM projected JOIN ranges r ON r.id = range LEFT JOIN children ON children.parent = r.id
      WHERE r.kind = 'nvtx' GROUP BY 1, 2 ORDER BY 3 DESC)";
  analysis::TableCollector collector;
  analysis::sql::run_query(asked.report, statement, collector);
  return {columns, rows_of(collector.tables().front())};
}

StatsTable kernels_by_range(const Asked& asked) {
  const Columns columns = columns_of(Kind::kText, "NVTX Range,Style") +
                          columns_of(Kind::kCount, "PID,TID,NVTX Inst,Kern Inst") +
                          columns_of(Kind::kTime, "Total Time") + statistics() + columns_of(Kind::kText, "Kernel Name");
  return {columns, rows_of(kernels_in_ranges(asked.report))};
}

class GpuTrace {
 public:
  GpuTrace(const Asked& asked, const RowSink& sink) : asked_(asked), sink_(sink), devices_(asked.report) {}

  void operator()(const Frame& frame, size_t index) {
    if (frame.table == &Kernels::kTable) {
      const Kernels::Row row = frame.row<Kernels>(index);
      put(row, row, kNull, {}, {}, kernel_name(asked_.argument, row.name, row.mangled_name));
    } else if (frame.table == &Copies::kTable) {
      const Copies::Row row = frame.row<Copies>(index);
      put(row, {}, row.bytes, row.source_memory, row.destination_memory, copy_name(row.direction, asked_.is_old));
    } else {
      const Memsets::Row row = frame.row<Memsets>(index);
      put(row, {}, row.bytes, row.memory, {}, std::string(kMemset));
    }
  }

 private:
  template <class Row>
  void put(const Row& row, const Kernels::Row& kernel, int64_t bytes, std::string_view from, std::string_view to,
           const std::string& name) {
    const int64_t duration = row.end_ns - row.start_ns;
    const std::string source = capitalised(from);
    const std::string destination = capitalised(to);
    std::vector<Cell> cells = {row.start_ns, duration, stored(row.correlation)};
    for (const int64_t value : {kernel.grid_x, kernel.grid_y, kernel.grid_z, kernel.block_x, kernel.block_y,
                                kernel.block_z, kernel.registers}) {
      cells.push_back(stored(value));
    }
    cells.insert(cells.end(), {difference(kernel.shared_bytes, kernel.dynamic_shared_bytes),
                               stored(kernel.dynamic_shared_bytes), stored(bytes), bytes_a_second(bytes, duration),
                               source, destination, devices_[row.device], stored(row.context)});
    if (!asked_.is_old) cells.emplace_back();
    cells.insert(cells.end(), {stored(row.stream), name});
    sink_(cells);
  }

  const Asked& asked_;
  const RowSink& sink_;
  DeviceTitles devices_;
};

StatsTable gpu_trace(const Asked& asked) {
  return {
      columns_of(Kind::kTime, "Start,Duration") +
          columns_of(Kind::kCount, "CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd") +
          columns_of(Kind::kMegabytes, "StcSMem (MB),DymSMem (MB),Bytes (MB)") +
          columns_of(Kind::kMegabytes, asked.is_old ? "Throughput (MBps)" : "Throughput (MB/s)") +
          columns_of(Kind::kText, "SrcMemKd,DstMemKd,Device") +
          columns_of(Kind::kCount, asked.is_old ? "Ctx,Strm" : "Ctx,GreenCtx,Strm") + columns_of(Kind::kText, "Name"),
      [asked](const RowSink& sink) {
        in_time_order(asked.report, {&Kernels::kTable, &Copies::kTable, &Memsets::kTable}, {}, GpuTrace(asked, sink));
      }};
}

StatsTable call_trace(const Asked& asked) {
  return {columns_of(Kind::kTime, "Start,Duration") + columns_of(Kind::kText, "Name") +
              columns_of(Kind::kCount, "Result,CorrID,Pid,Tid,T-Pri") + columns_of(Kind::kText, "Thread Name"),
          [asked](const RowSink& sink) {
            const exporter::Names names(asked.report);
            in_time_order(asked.report, {&ApiCalls::kTable}, {}, [&](const Frame& frame, size_t index) {
              const ApiCalls::Row row = frame.row<ApiCalls>(index);
              if (row.nested == 1) return;
              sink({row.start_ns,
                    row.end_ns - row.start_ns,
                    row.name,
                    stored(row.result),
                    stored(row.correlation),
                    stored(names.process(row.process).pid),
                    stored(row.thread),
                    {},
                    stored(names.thread_name(row.process, row.thread))});
            });
          }};
}

}  // namespace

struct StatsReport::Definition {
  std::string_view name;
  std::string_view old_name;
  std::string_view title;
  std::string_view subject;
  StatsTable (*read)(const Asked&);
  bool names_kernels = false;  // it takes :base and :mangled
};

namespace {

#define SUMMARY(...) [](const Asked& asked) { return time_summary(asked, __VA_ARGS__); }

// clang-format off
constexpr auto kReports = std::to_array<StatsReport::Definition>({
    {"cuda_api_gpu_sum", "apigpusum", "CUDA Summary (API/Kernels/MemOps)", "CUDA trace", by_category<true>, true},
    {"cuda_api_sum", "cudaapisum", "CUDA API Summary", "CUDA trace", SUMMARY({calls()}, "Num Calls", "Name")},
    {"cuda_api_trace", "cudaapitrace", "CUDA API Trace", "CUDA trace", call_trace},
    {"cuda_gpu_kern_sum", "gpukernsum", "CUDA GPU Kernel Summary", "CUDA kernel",
     SUMMARY({kernels(asked)}, "Instances", "Name"), true},
    {"cuda_gpu_mem_size_sum", "gpumemsizesum", "CUDA GPU MemOps Summary (by Size)", "GPU memory", memory_sizes},
    {"cuda_gpu_mem_time_sum", "gpumemtimesum", "CUDA GPU MemOps Summary (by Time)", "GPU memory",
     SUMMARY(memory_work(asked), "Count", "Operation")},
    {"cuda_gpu_sum", "gpusum", "CUDA GPU Summary (Kernels/MemOps)", "GPU trace", by_category<false>, true},
    {"cuda_gpu_trace", "gputrace", "CUDA GPU Trace", "GPU trace", gpu_trace, true},
    {"mpi_event_sum", "mpieventsum", "MPI Event Summary", "MPI event",
     SUMMARY({in_category(ranges_of_kind("mpi"), "")}, "Instances", "Source,Name")},
    {"mpi_msg_size_sum", "mpimsgsizesum", "MPI Message Size Summary", "MPI message", message_sizes},
    {"nvtx_gpu_proj_sum", "nvtxgpuprojsum", "NVTX GPU Projection Summary", "NVTX or GPU", projected_ranges},
    {"nvtx_kern_sum", "nvtxkernsum", "NVTX Range Kernel Summary", "NVTX or CUDA kernel", kernels_by_range},
    {"nvtx_pushpop_sum", "nvtxppsum", "NVTX Push/Pop Range Summary", "NV Tools Extension (NVTX)",
     SUMMARY({nvtx_ranges("PushPop")}, "Instances", "Range")},
    {"nvtx_startend_sum", "nvtxsesum", "NVTX Start/End Range Summary", "NV Tools Extension (NVTX)",
     SUMMARY({nvtx_ranges("StartEnd")}, "Instances", "Range")},
    {"nvtx_sum", "nvtxsum", "NVTX Range Summary", "NV Tools Extension (NVTX)",
     SUMMARY({nvtx_ranges()}, "Instances", "Style,Range")},
    {"openacc_sum", "openaccsum", "OpenACC Summary", "OpenACC event",
     SUMMARY({ranges_of_kind("openacc")}, "Count", "Name")},
    {"openmp_sum", "openmpevtsum", "OpenMP Summary", "OpenMP event",
     SUMMARY({ranges_of_kind("openmp")}, "Count", "Name")},
    {"osrt_sum", "osrtsum", "OS Runtime Summary", "OS Runtime trace",
     SUMMARY({ranges_of_kind("os")}, "Num Calls", "Name")},
});
// clang-format on

#undef SUMMARY

}  // namespace

StatsReport::StatsReport(const std::string& asked) : name_(asked) {
  const std::string name = asked.substr(0, asked.find(':'));
  definition_ = std::ranges::find_if(
      kReports, [&](const Definition& known) { return known.name == name || known.old_name == name; });
  if (definition_ == kReports.end()) {
    Words names;
    for (const Definition& known : kReports) names.emplace_back(known.name);
    throw Error(
        "Warpglass has no report '{}'{}", name,
        metrics::suggestion(metrics::near_matches(name, names), "`warpglass nsys stats --help-reports` lists them"));
  }
  is_old_ = name == definition_->old_name;
  if (name == asked) return;
  argument_ = asked.substr(name.size() + 1);
  if (!definition_->names_kernels || (argument_ != "base" && argument_ != "mangled"))
    throw Error("--report {} is refused: only :base and :mangled are known, where kernels are listed", asked);
  name_[name.size()] = '_';
}

std::string_view StatsReport::title() const { return definition_->title; }
std::string_view StatsReport::subject() const { return definition_->subject; }
StatsTable StatsReport::read(const Report& report) const { return definition_->read({report, is_old_, argument_}); }

Words default_reports() {
  return {
      "nvtx_sum", "osrt_sum", "cuda_api_sum", "cuda_gpu_kern_sum", "cuda_gpu_mem_time_sum", "cuda_gpu_mem_size_sum"};
}

void list_reports(Log& log) {
  for (const StatsReport::Definition& known : kReports)
    log.line("  {}{} -- {} (once {})", known.name, known.names_kernels ? "[:base|:mangled]" : "", known.title,
             known.old_name);
}

}  // namespace warpglass::fronts::nsys
