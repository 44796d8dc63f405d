#include "record/source/disassembler.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::record {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A line is code, and then perhaps "// | GPR | PRED | ..." with counts of live registers.
void parse_instruction(std::string_view code, std::string_view comment, std::string& label, Listing& listing) {
  uint64_t offset = 0;
  const auto [after, error] = std::from_chars(code.data() + 2, code.data() + code.size(), offset, 16);
  code.remove_prefix(after - code.data());
  if (error != std::errc() || !code.starts_with("*/")) return;
  code.remove_prefix(2);
  SassInstruction& instruction = listing[offset];
  instruction = {std::string(trimmed(code.substr(0, code.find("(*\"")), " \t;")), std::exchange(label, {})};
  if (!comment.starts_with('|')) return;
  comment = trimmed(comment.substr(1));
  instruction.live_registers = 0;  // shown as a blank
  std::from_chars(comment.data(), comment.data() + comment.size(), instruction.live_registers);
}

}  // namespace

std::vector<std::string> find_disassemblers() {
  std::vector<std::string> tools;
  const auto add = [&](const std::filesystem::path& path) {
    std::error_code error;
    const std::string real = std::filesystem::canonical(path, error);
    if (!error && access(real.c_str(), X_OK) == 0 && std::ranges::count(tools, real) == 0) tools.push_back(real);
  };
  const auto add_matches = [&](const std::string& root, const char* folder) {
    glob_t found{};
    if (!root.empty() && glob((root + folder + "/nvdisasm").c_str(), GLOB_BRACE, nullptr, &found) == 0)
      std::for_each(found.gl_pathv, found.gl_pathv + found.gl_pathc, add);
    globfree(&found);
  };
  if (const char* chosen = std::getenv(kDisassemblerVariable)) {
    add(chosen);
    return tools;
  }
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (folder.starts_with('/')) add(folder + "/nvdisasm");
  }
  for (const char* toolkit : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) add_matches(variable(toolkit), "/bin");
  add_matches("{/usr/local/cuda,/usr/local/cuda-*,/opt/cuda}", "/bin");
  for (const std::string& python : {variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), std::string("/usr/local")}) {
    add_matches(python, "/lib/python3*/*-packages/{nvidia/cu*,triton/backends/nvidia}/bin");
  }
  return tools;
}

Listings disassemble(std::span<const std::string> tools, std::string_view image,
                     std::span<const Cubin::Function* const> functions, Deadline deadline) {
  std::string indices;
  for (const Cubin::Function* function : functions) {
    indices += fmt::format("{}{}", indices.empty() ? "" : ",", function->symbol_index);
  }
  std::string first_failure;
  for (const std::string& tool : tools) {
    // Live registers need an analysis that some code defeats.
    for (const char* analysis : {"--life-range-mode=count", "--no-dataflow"}) {
      try {
        return parse_listings(run_tool({tool, "--print-code", analysis, "--cuda-function-index", indices, "/dev/stdin"},
                                       image, deadline));
      } catch (const Error& error) {
        if (first_failure.empty()) first_failure = error.what();
      }
    }
  }
  throw Error("nvdisasm {}", tools.empty() ? "was not found" : first_failure);
}

Listings parse_listings(std::string_view output) {
  constexpr std::string_view kSection = ".section";
  Listings listings;
  Listing* listing = nullptr;
  std::string label;
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    output.remove_prefix(std::min(output.size(), line.size() + 1));
    const size_t slashes = line.find("//");
    const std::string_view code = trimmed(line.substr(0, slashes));
    if (code.starts_with(kSection) && code.find(',') != kNone) {
      listing = &listings[std::string(trimmed(code.substr(0, code.find(',')).substr(kSection.size())))];
      label.clear();
    } else if (code.starts_with(".L") && code.ends_with(':')) {
      label = code.substr(0, code.size() - 1);
    } else if (code.starts_with("/*") && listing != nullptr) {
      parse_instruction(code, slashes == kNone ? "" : trimmed(line.substr(slashes + 2)), label, *listing);
    }
  }
  return listings;
}

}  // namespace warpglass::record
