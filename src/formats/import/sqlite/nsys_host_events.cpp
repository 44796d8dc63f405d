#include <array>

#include "formats/import/sqlite/nsys.h"

namespace warpglass::importer {
namespace {

using namespace report;
using namespace conventions::nsys;

struct RangeTable {
  std::string_view table;
  std::string_view kind;
};
constexpr auto kRangeTables = std::to_array<RangeTable>({{"OSRT_API", "os"},
                                                         {"CUBLAS_EVENTS", "function"},
                                                         {"CUDNN_EVENTS", "function"},
                                                         {"MPI_P2P_EVENTS", "mpi"},
                                                         {"MPI_COLLECTIVES_EVENTS", "mpi"},
                                                         {"MPI_START_WAIT_EVENTS", "mpi"},
                                                         {"MPI_OTHER_EVENTS", "mpi"},
                                                         {"OPENMP_EVENT_KIND_PARALLEL", "openmp"},
                                                         {"OPENMP_EVENT_KIND_WORKSHARE", "openmp"},
                                                         {"OPENMP_EVENT_KIND_SYNC_REGION", "openmp"},
                                                         {"OPENMP_EVENT_KIND_CRITICAL_SECTION", "openmp"},
                                                         {"OPENMP_EVENT_KIND_TASK", "openmp"},
                                                         {"CUPTI_ACTIVITY_KIND_OPENACC_DATA", "openacc"},
                                                         {"CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", "openacc"},
                                                         {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", "openacc"}});

template <class Row>
Row on_thread(NsysFile& file, const Record& record, Row row = {}) {
  row.start_ns = record.integer("start");
  if constexpr (requires { row.end_ns; }) row.end_ns = record.integer("end");
  row.process = file.process(record.integer("globalTid"));
  row.thread = thread_in(record.integer("globalTid"));
  return row;
}

class NvtxReader {
 public:
  explicit NvtxReader(NsysFile& file) : file_(file) {}

  // A range that never ends lasts to the end of the capture, which is known only after all else.
  void read() {
    constexpr std::string_view kTable = "NVTX_EVENTS";
    file_.database.for_each_span(kTable, [&](const Record& record) { learn(record); });
    file_.database.for_each(kTable, [&](const Record& record) { add(record); });
  }

 private:
  using Domain = std::pair<int64_t, int64_t>;  // by pid

  static Domain domain_of(const Record& record) {
    return {pid_in(record.integer("globalTid")), record.integer("domainId")};
  }
  static bool is_mark(const Record& record) {
    const int64_t type = record.integer("eventType");
    return type == kMark || type == kTextMark || (type == kNull && record.integer("end") == kNull);
  }
  static bool is_range(const Record& record) {
    const int64_t type = record.integer("eventType");
    return type == kPushPop || type == kStartEnd || type == kTextPushPop || type == kTextStartEnd ||
           (type == kNull && !is_mark(record));
  }

  std::string_view label(const Record& record) {
    return is_null(record.text("text")) ? file_.strings(record, "textId") : record.text("text");
  }

  void learn(const Record& record) {
    const int64_t type = record.integer("eventType");
    if (type == kDomainName) domains_[domain_of(record)] = label(record);
    if (type == kCategoryName) categories_[{domain_of(record), record.integer("category")}] = label(record);
    if (type == kThreadName) file_.thread_names[record.integer("globalTid")] = label(record);
    if (!is_mark(record) && !is_range(record)) return;
    file_.run.cover(record.integer("start"), std::max(record.integer("start"), record.integer("end")));
  }

  template <class Row>
  Row annotation(const Record& record) {
    Row row = on_thread<Row>(file_, record);
    row.name = label(record);
    const auto domain = domains_.find(domain_of(record));
    if (record.integer("domainId") > 0)
      row.domain = domain != domains_.end() ? domain->second : record.text("domainId");
    const auto category = categories_.find({domain_of(record), record.integer("category")});
    if (record.integer("category") > 0) {
      row.category = category != categories_.end() ? category->second : record.text("category");
    }
    row.color = record.integer("color");
    for (const char* column :
         {"uint64Value", "int64Value", "doubleValue", "uint32Value", "int32Value", "floatValue", "jsonText"}) {
      if (is_null(row.payload)) row.payload = record.text(column);
    }
    if (is_null(row.payload)) row.payload = file_.strings(record, "jsonTextId");
    return row;
  }

  void add(const Record& record) {
    if (is_mark(record)) return file_.run.add(annotation<Marks::Row>(record));
    if (!is_range(record)) return;
    auto row = annotation<Ranges::Row>(record);
    const int64_t type = record.integer("eventType");
    row.kind = record.text("kind").empty() ? "nvtx" : record.text("kind");
    if (type == kStartEnd || type == kTextStartEnd) row.style = "start_end";
    const int64_t end_thread = thread_in(record.integer("endGlobalTid"));
    if (end_thread != row.thread) row.end_thread = end_thread;
    row.unfinished = record.integer("unfinished");
    if (row.end_ns == kNull) {
      row.end_ns = file_.run.input().last_ns;
      row.unfinished = 1;
    }
    file_.run.add(row);
  }

  NsysFile& file_;
  std::map<Domain, std::string> domains_;
  std::map<std::pair<Domain, int64_t>, std::string> categories_;
};

void add_ranges(NsysFile& file, const RangeTable& source) {
  Ranges::Row previous;
  file.database.for_each_span(source.table, [&](const Record& record) {
    auto row = on_thread<Ranges::Row>(file, record, {.kind = source.kind});
    row.unfinished = record.integer("unfinished");
    row.name = file.strings(record, record.has("nameId") ? "nameId" : "textId");
    // A call has a row for each of its requests.
    const auto span_of = [](const Ranges::Row& range) { return std::tie(range.start_ns, range.end_ns, range.thread); };
    if (source.kind != "mpi" || span_of(row) != span_of(previous)) file.run.add(row);
    previous = row;
  });
}

void add_collective(NsysFile& file, const Record& record) {
  auto row = on_thread<Collectives::Row>(file, record);
  const std::string name = lower_case(file.strings(record, "textId"));
  row.operation = std::string_view(name).substr(name.starts_with("mpi_") ? 4 : 0);
  row.input_bytes = record.integer("size");
  row.output_bytes = record.integer("recvSize");
  row.library = "mpi";
  row.root = id_or_null(record.integer("rootRank"));
  file.run.add(row);
}

}  // namespace

void add_nsys_host_events(NsysFile& file) {
  Database& database = file.database;
  for (const char* table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_DRIVER"}) {
    database.for_each_span(table, [&](const Record& record) {
      ApiCalls::Row row = on_thread(file, record, api_call(file.strings(record, "nameId"), kNull, kNull));
      row.correlation = id_or_null(record.integer("correlationId"));
      row.result = record.integer("returnValue");
      file.run.add(row);
    });
  }
  for (const char* table : {"PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"}) {
    database.for_each_span(table, [&](const Record& record) {
      add_overhead(file.run, file.strings(record, "nameId"),
                   on_thread<Overhead::Row>(file, record, {.blocking = record.integer("blocking")}));
    });
  }
  for (const RangeTable& source : kRangeTables) add_ranges(file, source);
  database.for_each_span("MPI_COLLECTIVES_EVENTS", [&](const Record& record) { add_collective(file, record); });
  NvtxReader(file).read();
}

}  // namespace warpglass::importer
