// No file may crash the reader or what is built on it. See README.md.
#include <sys/mman.h>

#include <array>

#include "analysis/advise/advise.h"
#include "analysis/sql/query.h"
#include "analysis/stats/stats.h"
#include "base/error.h"
#include "base/file.h"
#include "support/hostile_report.h"

namespace warpglass {
namespace {

constexpr size_t kMostFiles = 3;
constexpr size_t kMostAnalysedRows = 1000;  // a few bytes can stand for millions of rows, which are only slow
constexpr uint64_t kAnalysedOneIn = 4;      // analysing takes far longer than reading

constexpr std::array kQueries = {
    "SELECT * FROM kernels a JOIN kernels b ON a.start_ns < b.end_ns AND a.end_ns > b.start_ns LIMIT 100",
    "SELECT count(*) FROM kernels a JOIN kernels b USING (name)",
    "SELECT * FROM kernels LEFT JOIN api_calls USING (process, correlation) LIMIT 100",
    "SELECT * FROM ranges a JOIN ranges b ON a.id = b.parent OR a.payload = b.payload LIMIT 100"};

// Each file header in the input begins another file of the run.
std::vector<Descriptor> split_into_files(std::string_view bytes) {
  std::vector<Descriptor> files;
  while (!bytes.empty() && files.size() < kMostFiles) {
    const std::string_view content = bytes.substr(0, bytes.find(report::kFileMagic, 1));
    const Descriptor& file = files.emplace_back(memfd_create("report", 0));
    testing::insist(write_all(file.get(), content) == 0, "the fuzzer can make files");
    bytes.remove_prefix(content.size());
  }
  return files;
}

void exercise(const std::vector<std::string>& paths, uint64_t hash) {
  const report::Report report(paths);
  const size_t rows = testing::check_promises(report);
  if (rows > kMostAnalysedRows || hash % kAnalysedOneIn != 0) return;
  analysis::TableCollector tables;
  analysis::write_stats(report, {.reports = {"all"}, .limits = {.threads = 1}}, tables);
  analysis::sql::run_query(report, kQueries.at(rows % kQueries.size()), tables);
  analysis::advise::advise(report, {});
}

}  // namespace
}  // namespace warpglass

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::string bytes(data, size);
  warpglass::testing::repair_checksums(bytes);
  const std::vector<warpglass::Descriptor> files = warpglass::split_into_files(bytes);
  std::vector<std::string> paths;
  for (const warpglass::Descriptor& file : files) paths.push_back("/proc/self/fd/" + std::to_string(file.get()));
  try {
    warpglass::exercise(paths, warpglass::hash_bytes(bytes));
  } catch (const warpglass::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
