// Usage: faults NAME faulty|fixed. See README.md.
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
  const std::string_view version = argc == 3 ? argv[2] : "";
  if ((version == "faulty" || version == "fixed") && programs().contains(argv[1])) {
    programs()[argv[1]](version == "faulty");
    return 0;
  }
  std::fprintf(stderr, "usage: faults NAME faulty|fixed\nnames:");
  for (const auto& [name, run] : programs()) std::fprintf(stderr, " %s", name.data());
  std::fprintf(stderr, "\n");
  return 2;
}
