#include "formats/export/tables.h"

#include "report/frame_builder.h"

namespace warpglass::exporter {
namespace {

using namespace report;

// clang-format off
#define WARPGLASS_WARNINGS(C) \
  C(code, Text, Row, "Short name of the condition") \
  C(message, Text, Row, "What happened") \
  C(incomplete, Int, Row, "1 if data is missing because of it")
// clang-format on
WARPGLASS_TABLE(Warnings, 0, "warnings", 0, WARPGLASS_WARNINGS, "Only in exports");

}  // namespace

void for_each_table(const Job& job, const std::function<void(const Table&, const Frames&)>& visit) {
  for (const Table* table : all_tables()) visit(*table, frames_of(job, *table));

  FrameBuilder builder(Warnings::kTable);
  for (const Warning& warning : job.report.warnings()) {
    const Warnings::Row row{warning.code, warning.message, warning.incomplete ? 1 : 0};
    builder.add(&row);
  }
  if (builder.rows() == 0) return visit(Warnings::kTable, {});
  const FrameInfo warnings = frame_in_memory(builder);
  visit(Warnings::kTable, {&warnings});
}

Frames frames_of(const Job& job, const Table& table) {
  Frames frames;
  for (const FrameInfo& info : job.report.frames(table)) {
    if (info.rows > 0) frames.push_back(&info);
  }
  return frames;
}

void read_frames(const Job& job, const Frames& frames, const FrameVisitor& visit) {
  for (const FrameInfo* info : frames) {
    job.tick();
    if (const auto frame = job.report.read(*info)) visit(frame);
  }
}

std::map<int64_t, Frames> by_process(const Frames& frames) {
  std::map<int64_t, Frames> groups;
  for (const FrameInfo* info : frames) {
    const size_t column = info->table->find("process");
    groups[column == Table::kNoColumn ? kNull : info->bounds[column].min].push_back(info);
  }
  return groups;
}

}  // namespace warpglass::exporter
