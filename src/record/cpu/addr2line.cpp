#include "record/cpu/addr2line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <sstream>

#include "base/demangle.h"
#include "base/error.h"
#include "record/source/run_tool.h"

namespace warpglass::record {
namespace {

constexpr std::chrono::seconds kTimeForABinary{20};

// From "FILE:LINE", which may be followed by " (discriminator N)". Question marks stand for what is not known.
SourcePlace place_of(const std::string& function, const std::string& where) {
  SourcePlace place{function == "??" ? "" : demangle(function)};
  const size_t colon = where.rfind(':');
  if (colon == std::string::npos) return place;
  std::from_chars(where.data() + colon + 1, where.data() + where.size(), place.line);
  const std::filesystem::path file = where.substr(0, colon);
  if (place.line > 0) place.file = file.is_absolute() ? file.lexically_normal() : file;
  return place;
}

}  // namespace

std::vector<std::vector<SourcePlace>> ask_addr2line(int descriptor, std::span<const uint64_t> addresses) {
  std::string input;
  for (const uint64_t address : addresses) input += fmt::format("{:#x}\n", address);
  const std::string file = fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
  return parse_addr2line(run_tool({"/usr/bin/env", "addr2line", "--addresses", "--functions", "--inlines", "-e", file},
                                  input, Deadline::clock::now() + kTimeForABinary),
                         addresses.size());
}

std::vector<std::vector<SourcePlace>> parse_addr2line(const std::string& printed, size_t addresses) {
  std::istringstream output(printed);
  std::vector<std::vector<SourcePlace>> places;
  for (std::string line, where; std::getline(output, line);) {
    if (line.starts_with("0x")) {
      places.emplace_back();
    } else if (!places.empty() && std::getline(output, where)) {
      places.back().push_back(place_of(line, where));
    }
  }
  if (places.size() != addresses) throw Error("gave another number of answers than it was asked for");
  for (std::vector<SourcePlace>& inlined : places) {
    inlined.resize(std::max<size_t>(inlined.size(), 1));
    // It gives an inlined function that has no mangled name, such as a static one, the name of the symbol around it.
    if (inlined.size() > 1 && inlined.front().function == inlined.back().function)
      inlined.front().function = "(inlined)";
  }
  return places;
}

}  // namespace warpglass::record
