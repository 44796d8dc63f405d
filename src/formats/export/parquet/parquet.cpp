// A folder for each table, and in that one for each process, named as Hive names partitions.
#include <fmt/core.h>

#include <optional>

#include "formats/export/parquet/parquet_file.h"
#include "formats/export/tables.h"

namespace warpglass::exporter {
namespace {

using namespace report;
namespace fs = std::filesystem;

// Even no rows get a file, from which readers learn the columns.
void write_files(const Job& job, const Table& table, const Frames& frames, const fs::path& folder, size_t left_out) {
  fs::create_directories(folder);
  std::optional<ParquetFile> file;
  size_t count = 0;
  const auto start_file = [&] {
    if (file) file->close();
    file.emplace(folder / fmt::format("part-{:05}.parquet", count++), table, left_out);
  };
  start_file();
  read_frames(job, frames, [&](const auto& frame) {
    if (file->full()) start_file();
    file->add(frame);
  });
  file->close();
}

}  // namespace

void write_parquet(const Job& job, const fs::path& folder) {
  for_each_table(job, [&](const Table& table, const Frames& frames) {
    const std::map<int64_t, Frames> groups = by_process(frames);
    // Readers disagree on a partition for NULL.
    if (table.key_columns > 0 || groups.empty() || groups.contains(kNull)) {
      return write_files(job, table, frames, folder / table.name, Table::kNoColumn);
    }
    for (const auto& [process, own] : groups) {
      write_files(job, table, own, folder / table.name / fmt::format("process={}", process), table.find("process"));
    }
  });
}

}  // namespace warpglass::exporter
