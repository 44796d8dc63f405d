// Writes the fuzzer's first inputs into a folder.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "support/hostile_report.h"

namespace warpglass::testing {
namespace {

// Mutation seldom makes values that are extreme and still valid, so some seeds start with them.
std::string extreme_file(Random& random) {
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

}  // namespace
}  // namespace warpglass::testing

int main(int argc, char** argv) {
  using namespace warpglass;
  if (argc != 2) {
    fmt::print(stderr, "usage: fuzz_seeds FOLDER\n");
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  std::filesystem::create_directories(folder);
  testing::Random random(1);
  for (const report::Table* table : report::all_tables()) {
    const std::string alone = testing::sample_file(random, *table);
    std::ofstream(folder / table->name) << alone;
    std::ofstream(folder / fmt::format("{}-and-kernels", table->name))
        << alone << testing::sample_file(random, report::Kernels::kTable);
  }
  for (int i = 0; i < 300; ++i) {
    std::ofstream file(folder / fmt::format("extreme-{}", i));
    for (int files = 1 + i % 2; files > 0; --files) file << testing::extreme_file(random);
  }
}
