// Usage: faults NAME... faulty|fixed. See README.md.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string_view>

#include "programs.h"

namespace {

std::map<std::string_view, void (*)(bool)>& programs() {
  static std::map<std::string_view, void (*)(bool)> by_name;
  return by_name;
}

}  // namespace

bool add_program(const char* name, void (*run)(bool faulty)) { return programs().emplace(name, run).second; }

int main(int argc, char** argv) {
  const std::string_view version = argc > 2 ? argv[argc - 1] : "";
  const auto exists = [](const char* name) { return programs().contains(name); };
  if ((version == "faulty" || version == "fixed") && std::all_of(argv + 1, argv + argc - 1, exists)) {
    for (int word = 1; word < argc - 1; ++word) {
      std::printf("%s ", argv[word]);
      programs()[argv[word]](version == "faulty");
    }
    return 0;
  }
  std::fprintf(stderr, "usage: faults NAME... faulty|fixed\nnames:");
  for (const auto& [name, run] : programs()) std::fprintf(stderr, " %s", name.data());
  std::fprintf(stderr, "\n");
  return 2;
}
