// Slow programs and their fixes, one for each finding of `warpglass advise`.
// Usage: pairs NAME slow|fixed [NAME slow|fixed]...
#include <algorithm>
#include <cstdio>
#include <string_view>

#include "pair.h"

namespace {

int usage(const std::vector<Pair>& pairs) {
  std::fprintf(stderr, "usage: pairs NAME slow|fixed [NAME slow|fixed]...\nnames:");
  for (const Pair& pair : pairs) std::fprintf(stderr, " %s", pair.name);
  std::fprintf(stderr, "\n");
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Pair> pairs = run_pairs();
  for (const Pair& pair : kernel_pairs()) pairs.push_back(pair);
  if (argc < 3 || argc % 2 == 0) return usage(pairs);
  for (int word = 1; word < argc; word += 2) {
    const std::string_view name = argv[word];
    const std::string_view version = argv[word + 1];
    const auto pair = std::find_if(pairs.begin(), pairs.end(), [&](const Pair& each) { return name == each.name; });
    if (pair == pairs.end() || (version != "slow" && version != "fixed")) return usage(pairs);
    const Outcome outcome = pair->run(version == "fixed");
    std::printf("%s %s loop_s=%.6f check=%.4f\n", argv[word], argv[word + 1], outcome.loop_s, outcome.check);
    std::fflush(stdout);
  }
}
