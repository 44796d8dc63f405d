// Writes a synthetic report, and prints how many events it holds.
#include <charconv>
#include <map>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "copied_run.h"
#include "support/halo_run.h"
#include "support/rank_files.h"
#include "training_run.h"

namespace warpglass::bench {
namespace {

constexpr std::string_view kUsage =
    "usage: make_report [--launches N] [--processes N] [--distinct-ranges N] [--seed N] OUT\n"
    "       make_report --launches N --copies N OUT\n"
    "       make_report --ranks N --steps N OUT\n"
    "       make_report --rank-files N --steps N FOLDER";

int64_t parse_number(std::string_view text) {
  int64_t number = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (end != text.end() || number < 0) throw Error("'{}' is not a whole number; {}", text, kUsage);
  return number;
}

void run(std::span<char*> words) {
  RunSize size;
  int64_t files = 0;
  int64_t copies = 0;
  // Rank 1 is the slow one.
  testing::HaloRun halo{0, 1, [](int64_t rank, int64_t step) {
                          return (rank == 1 ? 300'000 : 200'000) +
                                 (rank * 7919 + step * 104'729) * 2'654'435'761 % 10'007;
                        }};
  const std::map<std::string_view, int64_t*> options = {{"--launches", &size.launches},
                                                        {"--processes", &size.processes},
                                                        {"--distinct-ranges", &size.distinct_ranges},
                                                        {"--seed", &size.seed},
                                                        {"--ranks", &halo.ranks},
                                                        {"--steps", &halo.steps},
                                                        {"--rank-files", &files},
                                                        {"--copies", &copies}};
  for (; words.size() >= 2 && options.contains(words[0]); words = words.subspan(2)) {
    *options.at(words[0]) = parse_number(words[1]);
  }
  if (words.size() != 1 || words[0][0] == '-') throw Error("{}", kUsage);
  if (files > 0) {
    int64_t events = 0;
    for (int64_t rank = 0; rank < files; ++rank) events += testing::write_rank_file(words[0], rank, files, halo.steps);
    return fmt::print("{}\n", events);
  }
  if (copies > 0) return fmt::print("{}\n", write_copied_run({size.launches, copies, 0, size.seed}, words[0]));
  report::FileWriter writer(words[0]);
  const int64_t events = halo.ranks > 0 ? halo.write(writer).events : write_training_run(size, writer);
  writer.finish();
  fmt::print("{}\n", events);
}

}  // namespace
}  // namespace warpglass::bench

int main(int argc, char** argv) {
  try {
    warpglass::bench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    warpglass::tell(error.what());
    return 2;
  }
}
