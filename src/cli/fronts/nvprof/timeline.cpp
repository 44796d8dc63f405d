// nvprof's summaries and traces.
#include <unordered_map>

#include "base/text.h"
#include "cli/fronts/nvprof/nvprof.h"
#include "report/interner.h"

namespace warpglass::fronts::nvprof {
namespace {

using namespace report;
using analysis::Cell;
using analysis::stored;

constexpr std::string_view kMemset = "[CUDA memset]";

std::string copy_name(std::string_view direction) { return fmt::format("[CUDA memcpy {}]", direction); }

std::string_view kernel_name(const Style& style, std::string_view name, std::string_view mangled) {
  return style.mangled && !mangled.empty() ? mangled : name;
}

// A driver call inside a runtime call would count twice.
bool is_listed(const Style& style, std::string_view api, bool nested) {
  return style.api == "all" ? !nested : style.api == api;
}

std::vector<Source> gpu_work(const Style& style) {
  return {{&Kernels::kTable,
           {Kernels::name, Kernels::mangled_name},
           [&](const Labels& keys) { return Labels{std::string(kernel_name(style, keys[0], keys[1]))}; }},
          {&Copies::kTable, {Copies::direction}, [](const Labels& keys) { return Labels{copy_name(keys[0])}; }},
          {&Memsets::kTable, {Memsets::device}, [](const Labels&) { return Labels{std::string(kMemset)}; }}};
}

Source calls(const Style& style) {
  return {&ApiCalls::kTable, {ApiCalls::name, ApiCalls::api, ApiCalls::nested}, [&](const Labels& keys) {
            return is_listed(style, keys[1], keys[2] == "1") ? Labels{keys[0]} : Labels();
          }};
}

struct Part {
  std::string_view type;
  std::vector<Group> groups;
};

void print_parts(const Page& page, const std::vector<Part>& parts) {
  const std::vector<Heading> columns = {
      {"Type", Kind::kText, 16}, {"Time(%)", Kind::kPercent, 7}, {"Time", Kind::kTime, 8}, {"Calls", Kind::kCount, 8},
      {"Avg", Kind::kTime, 8},   {"Min", Kind::kTime, 8},        {"Max", Kind::kTime, 8},  {"Name", Kind::kText, 0}};
  print_table(page, columns, [&](const RowSink& sink) {
    for (const auto& [type, groups] : parts) {
      const double total = total_of(groups);
      for (const Group& group : groups) {
        const bool is_repeat = !page.style.csv && &group != groups.data();
        const std::string shown = is_repeat ? "" : fmt::format("{}{}", type, page.style.csv ? "" : ":");
        const analysis::Moments& times = group.moments;
        sink({shown, total > 0 ? 100 * group.total() / total : 0, group.total(), times.count, times.mean(), times.min,
              times.max, group.labels.back()});
      }
    }
  });
}

// One line of a trace.
struct Activity {
  int64_t start_ns;
  int64_t end_ns;
  std::string name;
  Kernels::Row work;  // for a copy or a memset, only where it ran
  int64_t bytes = kNull;
  std::string source, destination;
  bool on_gpu = true;
};

class Trace {
 public:
  Trace(const Page& page, bool gpu, bool api) : page_(page), gpu_(gpu), api_(api), devices_(page.report) {
    if (!api) return;
    in_time_order(page.report, {&Kernels::kTable}, page.filter, [&](const Frame& frame, size_t index) {
      const Kernels::Row row = frame.row<Kernels>(index);
      if (row.graph != kNull || row.correlation == kNull) return;
      launched_[row.correlation] = names_.intern(kernel_name(page.style, row.name, row.mangled_name));
    });
  }

  bool print() {
    std::vector<const Table*> tables;
    if (gpu_) tables = {&Kernels::kTable, &Copies::kTable, &Memsets::kTable};
    if (api_) tables.push_back(&ApiCalls::kTable);
    return print_table(page_, columns(), [&](const RowSink& sink) {
      in_time_order(page_.report, tables, page_.filter, [&](const Frame& frame, size_t index) {
        if (const std::optional<Activity> activity = read(frame, index)) put(*activity, sink);
      });
    });
  }

 private:
  std::vector<Heading> columns() const {
    std::vector<Heading> all = {{"Start", Kind::kTime, 8}, {"Duration", Kind::kTime, 8}};
    const auto add = [&](std::initializer_list<Heading> more) { all.insert(all.end(), more); };
    if (gpu_ && page_.style.csv) {
      for (const char* name : {"Grid X", "Grid Y", "Grid Z", "Block X", "Block Y", "Block Z", "Registers Per Thread"})
        add({{name, Kind::kCount}});
      add({{"Static SMem", Kind::kBytes}, {"Dynamic SMem", Kind::kBytes}});
    } else if (gpu_) {
      add({{"Grid Size", Kind::kText, 19}, {"Block Size", Kind::kText, 14}, {"Regs*", Kind::kCount, 8}});
      add({{"SSMem*", Kind::kBytes, 8}, {"DSMem*", Kind::kBytes, 8}});
    }
    if (gpu_) {
      add({{"Size", Kind::kBytes, 8}, {"Throughput", Kind::kBytesASecond, 10}});
      if (!page_.style.csv) add({{"SrcMemType", Kind::kText, 10}, {"DstMemType", Kind::kText, 10}});
      add({{"Device", Kind::kText, std::max<size_t>(15, devices_.widest())}});
      add({{"Context", Kind::kText, 8}, {"Stream", Kind::kText, 8}});
    }
    add({{"Name", Kind::kText, 0}});
    return all;
  }

  template <class Row>
  static Activity memory_work(const Row& row, std::string name, std::string_view source, std::string_view destination) {
    const Kernels::Row where{.device = row.device, .context = row.context, .stream = row.stream};
    return {row.start_ns, row.end_ns, std::move(name), where, row.bytes, capitalised(source), capitalised(destination)};
  }

  std::optional<Activity> read(const Frame& frame, size_t index) const {
    if (frame.table == &Kernels::kTable) {
      const Kernels::Row row = frame.row<Kernels>(index);
      std::string name(kernel_name(page_.style, row.name, row.mangled_name));
      if (row.correlation != kNull) name += fmt::format(" [{}]", row.correlation);
      return Activity{row.start_ns, row.end_ns, name, row};
    }
    if (frame.table == &Copies::kTable) {
      const Copies::Row row = frame.row<Copies>(index);
      return memory_work(row, copy_name(row.direction), row.source_memory, row.destination_memory);
    }
    if (frame.table == &Memsets::kTable) {
      const Memsets::Row row = frame.row<Memsets>(index);
      return memory_work(row, std::string(kMemset), row.memory, {});
    }
    const ApiCalls::Row row = frame.row<ApiCalls>(index);
    if (!is_listed(page_.style, row.api, row.nested == 1)) return std::nullopt;
    Activity call{.start_ns = row.start_ns, .end_ns = row.end_ns, .name = std::string(row.name), .on_gpu = false};
    if (const auto kernel = launched_.find(row.correlation); kernel != launched_.end())
      call.name += fmt::format(" ({} [{}])", names_.at(kernel->second), row.correlation);
    return call;
  }

  void put(const Activity& activity, const RowSink& sink) {
    const Kernels::Row& work = activity.work;
    const int64_t duration = activity.end_ns - activity.start_ns;
    const auto triple = [](int64_t x, int64_t y, int64_t z) {
      return x == kNull ? "" : fmt::format("({} {} {})", x, y, z);
    };
    const auto or_null = [](const std::string& text) { return text.empty() ? Cell() : Cell(text); };
    const std::string grid = triple(work.grid_x, work.grid_y, work.grid_z);
    const std::string block = triple(work.block_x, work.block_y, work.block_z);

    std::vector<Cell> cells = {activity.start_ns, duration};
    const auto add = [&](std::initializer_list<Cell> more) { cells.insert(cells.end(), more); };
    if (gpu_) {
      if (page_.style.csv) {
        for (const int64_t size : {work.grid_x, work.grid_y, work.grid_z, work.block_x, work.block_y, work.block_z})
          add({stored(size)});
      } else {
        add({or_null(grid), or_null(block)});
      }
      add({stored(work.registers), difference(work.shared_bytes, work.dynamic_shared_bytes),
           stored(work.dynamic_shared_bytes), stored(activity.bytes), bytes_a_second(activity.bytes, duration)});
      if (!page_.style.csv) add({or_null(activity.source), or_null(activity.destination)});
      add({activity.on_gpu ? Cell(devices_[work.device]) : Cell(), stored(work.context), stored(work.stream)});
    }
    add({activity.name});
    sink(cells);
  }

  const Page& page_;
  bool gpu_;
  bool api_;
  DeviceTitles devices_;
  Interner names_;
  std::unordered_map<int64_t, uint32_t> launched_;  // by correlation
};

// By device and name.
using Transfers = std::map<Labels, std::pair<analysis::Moments, double>>;

Transfers migrations_and_faults(const Page& page) {
  const auto migration = [](const Labels& keys) {
    const auto side = [](char letter) { return letter == 'H' ? "Host" : "Device"; };
    return keys[1].empty() ? Labels()
                           : Labels{keys[0], fmt::format("{} To {}", side(keys[1][0]), side(keys[1].back()))};
  };
  const auto fault = [](const Labels& keys) {
    return keys[1] == "gpu" ? Labels{keys[0], "Gpu page fault groups"} : Labels();
  };
  std::vector<Source> sources = {{&Migrations::kTable, {Migrations::device, Migrations::direction}, migration},
                                 {&PageFaults::kTable, {PageFaults::device, PageFaults::side}, fault}};
  Transfers transfers;
  for (const Group& group : summarise(page.report, sources, page.filter))
    transfers[group.labels].second = group.total();
  sources[0].measure = Migrations::bytes;
  sources[1].measure = PageFaults::faults;
  for (const Group& group : summarise(page.report, sources, page.filter)) transfers[group.labels].first = group.moments;
  return transfers;
}

}  // namespace

void print_summary(const Page& page, bool gpu, bool api) {
  std::vector<Part> parts;
  if (gpu) parts.push_back({"GPU activities", summarise(page.report, gpu_work(page.style), page.filter)});
  if (api) parts.push_back({"API calls", summarise(page.report, {calls(page.style)}, page.filter)});
  if (gpu && parts.front().groups.empty()) page.log.line("No kernels were profiled.");
  print_parts(page, parts);
  if (api && parts.back().groups.empty()) page.log.line("No API activities were profiled.");
}

void print_ranges(const Page& page) {
  const Source ranges{
      &Ranges::kTable, {Ranges::kind, Ranges::thread, Ranges::domain, Ranges::name}, [](const Labels& keys) {
        return keys[0] == "nvtx" ? Labels(keys.begin() + 1, keys.end()) : Labels();
      }};
  std::vector<Group> groups = summarise(page.report, {ranges}, page.filter);
  if (groups.empty()) return;
  std::ranges::sort(groups, {}, &Group::labels);
  const auto named = [](std::string_view name) { return name.empty() ? "<unnamed>" : printable(name); };
  std::map<std::string, std::string_view> thread_names;
  for (const Threads::Row& row : page.report.rows<Threads>()) {
    if (page.filter.keeps_process(row.process)) thread_names[std::to_string(row.thread)] = row.name;
  }
  page.log.line("\n{}NVTX result:", page.tag());
  for (const Group& group : groups) {
    const Labels& labels = group.labels;
    const Labels* before = &group == groups.data() ? nullptr : &(&group - 1)->labels;
    const bool new_thread = before == nullptr || (*before)[0] != labels[0];
    if (before != nullptr) page.log.line("");
    if (new_thread) page.log.line("{}  Thread \"{}\" (id = {})", page.tag(), named(thread_names[labels[0]]), labels[0]);
    if (new_thread || (*before)[1] != labels[1]) page.log.line("{}    Domain \"{}\"", page.tag(), named(labels[1]));
    page.log.line("{}      Range \"{}\"", page.tag(), printable(labels[2]));
    print_parts(page, {{"Range", {group}}});
  }
}

void print_unified_memory(const Page& page) {
  const Transfers transfers = migrations_and_faults(page);
  const Source faults{&PageFaults::kTable,
                      {PageFaults::side},
                      [](const Labels& keys) { return keys[0] == "cpu" ? keys : Labels(); },
                      PageFaults::faults};
  const double cpu_faults = total_of(summarise(page.report, {faults}, page.filter));
  if (transfers.empty() && cpu_faults == 0) return;
  page.log.line("\n{}Unified Memory profiling result:", page.tag());
  DeviceTitles devices(page.report);
  std::vector<Heading> columns = {{"Count", Kind::kCount, 8},       {"Avg Size", Kind::kBytes, 8},
                                  {"Min Size", Kind::kBytes, 8},    {"Max Size", Kind::kBytes, 8},
                                  {"Total Size", Kind::kBytes, 10}, {"Total Time", Kind::kTime, 10},
                                  {"Name", Kind::kText, 0}};
  if (page.style.csv) columns.insert(columns.begin(), {"Device", Kind::kText});
  for (auto first = transfers.begin(), end = first; first != transfers.end(); first = end) {
    const std::string& device = first->first[0];
    end = std::find_if(first, transfers.end(), [&](const auto& entry) { return entry.first[0] != device; });
    const std::string& title = devices[device.empty() ? kNull : std::stoll(device)];
    if (!page.style.csv) page.log.line("Device \"{}\"", printable(title));
    print_table(page, columns, [&](const RowSink& sink) {
      for (auto entry = first; entry != end; ++entry) {
        const auto& [sizes, time] = entry->second;
        const std::string& name = entry->first[1];
        const Cell total = analysis::total_cell(sizes.total);
        std::vector<Cell> cells = {total, {}, {}, {}, {}, time, name};
        if (!name.starts_with("Gpu") && sizes.count > 0)
          cells = {sizes.count, sizes.mean(), sizes.min, sizes.max, total, time, name};
        if (page.style.csv) cells.emplace(cells.begin(), title);
        sink(cells);
      }
    });
  }
  if (cpu_faults > 0) page.log.line("Total CPU Page faults: {:.0f}", cpu_faults);
}

void print_trace(const Page& page, bool gpu, bool api) {
  if (!Trace(page, gpu, api).print()) {
    page.log.line("No {} were profiled.", gpu ? "kernels" : "API activities");
  } else if (gpu && !page.style.csv) {
    page.log.line("\nRegs: registers for each thread. SSMem, DSMem: static and dynamic shared memory for each block.");
  }
}

}  // namespace warpglass::fronts::nvprof
