#include <fmt/core.h>

#include <array>

#include "analysis/typed_cell.h"
#include "formats/conventions/nsys.h"
#include "formats/export/sqlite/nsys.h"

namespace warpglass::exporter {
namespace {

using namespace report;
using namespace conventions;
using analysis::Cell;

constexpr Enumerator kCategoryName{nsys::kCategoryName, "", "NvtxCategory", "NvtxCategory"};
constexpr Enumerator kMark{nsys::kMark, "", "NvtxMark", "NvtxMark"};
constexpr Enumerator kPushPop{nsys::kPushPop, "", "NvtxPushPopRange", "NvtxPushPopRange"};
constexpr Enumerator kStartEnd{nsys::kStartEnd, "", "NvtxStartEndRange", "NvtxStartEndRange"};
constexpr Enumerator kDomainName{nsys::kDomainName, "", "NvtxDomainCreate", "NvtxDomainCreate"};

template <class Kind>
Cell only(const Cell& cell) {
  return std::holds_alternative<Kind>(cell) ? cell : Cell();
}

class NvtxTable {
 public:
  explicit NvtxTable(NsysExport& out)
      : out_(out),
        rows_(out.database().create(
            "NVTX_EVENTS",
            "start INTEGER, end INTEGER, eventType INTEGER, rangeId INTEGER, category INTEGER, color INTEGER, "
            "text TEXT, globalTid INTEGER, endGlobalTid INTEGER, textId INTEGER, domainId INTEGER, "
            "uint64Value INTEGER, int64Value INTEGER, doubleValue REAL, uint32Value INTEGER, int32Value INTEGER, "
            "floatValue REAL, jsonTextId INTEGER, jsonText TEXT, unfinished INTEGER, kind TEXT")) {}

  // A mark is given as a range without an end.
  void add(const Enumerator& type, const Ranges::Row& row) {
    const int64_t domain = domain_id(row);
    insert(type, row, domain, category_id(row, domain));
  }

 private:
  void insert(const Enumerator& type, const Ranges::Row& row, int64_t domain, int64_t category) {
    const Cell payload = is_null(row.payload) ? Cell() : analysis::scalar_cell(row.payload);
    rows_.insert({row.start_ns,
                  row.end_ns,
                  type.id,
                  type.id == kStartEnd.id ? row.id : kNull,
                  category,
                  row.color,
                  row.name,
                  out_.global_id(row.process, row.thread),
                  row.end_thread == kNull ? kNull : out_.global_id(row.process, row.end_thread),
                  kNull,
                  domain,
                  kNull,
                  only<int64_t>(payload),
                  only<double>(payload),
                  kNull,
                  kNull,
                  kNull,
                  kNull,
                  only<std::string_view>(payload),
                  row.unfinished,
                  row.kind});
  }

  static Ranges::Row naming(const Ranges::Row& first_use, std::string_view name) {
    return {.start_ns = first_use.start_ns, .name = name, .process = first_use.process, .thread = first_use.thread};
  }

  int64_t domain_id(const Ranges::Row& row) {
    if (is_null(row.domain)) return 0;
    const auto [entry, is_new] = domains_.try_emplace({row.process, std::string(row.domain)}, domains_.size() + 1);
    if (is_new) insert(kDomainName, naming(row, row.domain), entry->second, kNull);
    return entry->second;
  }

  // A report has only the name of a named category, which is given a number that programs hardly use.
  int64_t category_id(const Ranges::Row& row, int64_t domain) {
    constexpr int64_t kFirstNamed = 1 << 30;
    if (is_null(row.category)) return kNull;
    const Cell cell = analysis::scalar_cell(row.category);
    if (const auto* number = std::get_if<int64_t>(&cell)) return *number;
    const auto [entry, is_new] =
        categories_.try_emplace({row.process, domain, std::string(row.category)}, kFirstNamed + categories_.size());
    if (is_new) insert(kCategoryName, naming(row, row.category), domain, entry->second);
    return entry->second;
  }

  NsysExport& out_;
  Inserter rows_;
  std::map<std::pair<int64_t, std::string>, int64_t> domains_;               // by process
  std::map<std::tuple<int64_t, int64_t, std::string>, int64_t> categories_;  // by process and domain
};

void write_calls(NsysExport& out) {
  Inserter calls =
      out.database().create("CUPTI_ACTIVITY_KIND_RUNTIME",
                            "start INTEGER, end INTEGER, eventClass INTEGER, globalTid INTEGER, correlationId "
                            "INTEGER, nameId INTEGER, returnValue INTEGER, callchainId INTEGER");
  out.for_each<ApiCalls>([&](const ApiCalls::Row& row) {
    calls.insert({row.start_ns, row.end_ns, row.api == "driver" ? 1 : 0, out.global_id(row.process, row.thread),
                  row.correlation, out.string_id(row.name), row.result, kNull});
  });
}

void write_host_spans(NsysExport& out) {
  const auto create = [&](std::string_view table, std::string_view flag) {
    return out.database().create(
        table, fmt::format("start INTEGER, end INTEGER, globalTid INTEGER, nameId INTEGER, {} INTEGER", flag));
  };
  const auto insert = [&](Inserter& table, const auto& row, std::string_view name, int64_t flag) {
    table.insert({row.start_ns, row.end_ns, out.global_id(row.process, row.thread), out.string_id(name), flag});
  };
  Inserter overhead = create("PROFILER_OVERHEAD", "blocking");
  out.for_each<Overhead>([&](const Overhead::Row& row) { insert(overhead, row, row.cause, row.blocking); });

  NvtxTable nvtx(out);
  Inserter system_calls = create("OSRT_API", "unfinished");
  out.for_each<Ranges>([&](const Ranges::Row& row) {
    if (row.kind == "os") return insert(system_calls, row, row.name, row.unfinished);
    nvtx.add(row.style == "start_end" ? kStartEnd : kPushPop, row);
  });
  out.for_each<Marks>([&](const Marks::Row& row) {
    nvtx.add(kMark, {.start_ns = row.start_ns,
                     .name = row.name,
                     .process = row.process,
                     .thread = row.thread,
                     .domain = row.domain,
                     .category = row.category,
                     .color = row.color,
                     .payload = row.payload});
  });
}

}  // namespace

void write_nsys_host_events(NsysExport& out) {
  out.write_enum("ENUM_NSYS_EVENT_TYPE", "", std::array{kCategoryName, kMark, kPushPop, kStartEnd, kDomainName});
  write_calls(out);
  write_host_spans(out);
}

}  // namespace warpglass::exporter
