// Each exporter writes into a folder that is still empty. They throw Error.
#pragma once

#include <filesystem>
#include <functional>

#include "report/report.h"

namespace warpglass::exporter {

struct Job {
  const report::Report& report;
  // To be called every some thousand rows. It throws if the work must end.
  std::function<void()> tick;
};

void write_perfetto(const Job& job, const std::filesystem::path& file);
void write_chrome_file(const Job& job, const std::filesystem::path& file);
void write_chrome_folder(const Job& job, const std::filesystem::path& folder);
void write_sqlite(const Job& job, const std::filesystem::path& file);
void write_nsys_sqlite(const Job& job, const std::filesystem::path& file);
void write_parquet(const Job& job, const std::filesystem::path& folder);
// Only with WARPGLASS_HAVE_OTF2.
void write_otf2(const Job& job, const std::filesystem::path& anchor);

}  // namespace warpglass::exporter
