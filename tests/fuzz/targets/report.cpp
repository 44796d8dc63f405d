// The reader of reports, and what is built on it.
#include <sys/mman.h>

#include <array>

#include "analysis/advise/advise.h"
#include "analysis/sql/query.h"
#include "analysis/stats/stats.h"
#include "base/file.h"
#include "fuzz/target.h"
#include "support/hostile_report.h"

namespace warpglass::fuzz {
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

void read_report(std::string_view input) {
  std::string bytes(input);
  testing::repair_checksums(bytes);
  const std::vector<Descriptor> files = split_into_files(bytes);
  std::vector<std::string> paths;
  for (const Descriptor& file : files) paths.push_back("/proc/self/fd/" + std::to_string(file.get()));
  exercise(paths, hash_bytes(bytes));
}

// Mutation seldom makes values that are extreme and still valid, so some seeds start with them.
std::string extreme_file(testing::Random& random) {
  using namespace testing;  // NOLINT(google-build-using-namespace)
  const auto value = [&](const report::Column& column) {
    const bool small = is_text(column.type) || random() % 2 == 0;
    return small ? small_value(random, column) : extreme_value(random, column);
  };
  std::vector<std::string> frames;
  for (const report::Table* table : report::all_tables()) {
    if (random() % 3 == 0) frames.push_back(encode_frame(make_frame(*table, valid_rows(*table, 4, value))));
  }
  return file_of(frames);
}

Seeds report_seeds() {
  Seeds seeds;
  testing::Random random(1);
  for (const report::Table* table : report::all_tables()) {
    seeds.push_back(testing::sample_file(random, *table));
    seeds.push_back(seeds.back() + testing::sample_file(random, report::Kernels::kTable));
  }
  for (int i = 0; i < 60; ++i) seeds.push_back(extreme_file(random) + (i % 2 == 0 ? "" : extreme_file(random)));
  return seeds;
}

}  // namespace

Targets report_targets() { return {{"report", read_report, report_seeds}}; }

}  // namespace warpglass::fuzz
