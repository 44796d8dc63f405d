// All fuzz targets in one program. See README.md.
#include <fmt/core.h>

#include <filesystem>
#include <span>

#include "base/error.h"
#include "base/file.h"
#include "fuzz/target.h"
#include "support/scratch_folder.h"

// Null without libFuzzer.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t*, size_t));

namespace warpglass::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage = R"(usage: fuzz list                      the targets' names
       fuzz replay [TARGET [FILE..]]  run these files, or the seeds and the findings
       fuzz seeds TARGET FOLDER       write those into a folder
       fuzz run TARGET ARGUMENT..     run libFuzzer; paths must be absolute)";

Targets all_targets() {
  Targets all;
  for (const auto some : {report_targets, import_targets, code_targets, check_targets, text_targets, recording_targets,
                          viewer_targets, payload_targets}) {
    for (const Target& target : some()) all.push_back(target);
  }
  return all;
}

Target target_named(std::string_view name) {
  for (const Target& target : all_targets()) {
    if (target.name == name) return target;
  }
  throw Error("there is no target '{}'; see `fuzz list`", name);
}

bool accepts(const Target& target, std::string_view input) try {
  const std::vector<char> exact(input.begin(), input.end());  // so that a read past its end is seen
  target.run({exact.data(), exact.size()});
  return true;
} catch (const Error&) {
  return false;
}

Seeds findings_of(const Target& target) {
  Seeds findings;
  std::error_code has_none;
  for (const auto& file : fs::directory_iterator(source_path("tests/fuzz/findings") / fs::path(target.name), has_none))
    findings.push_back(read_file(file.path()).value());
  return findings;
}

void replay(const Target& target) {
  fmt::print(stderr, "{}\n", target.name);
  size_t accepted = 0;
  for (const std::string& seed : target.seeds()) accepted += accepts(target, seed) ? 1 : 0;
  if (accepted == 0) throw Error("{} refuses all its seeds, and so would test little", target.name);
  for (const std::string& finding : findings_of(target)) accepts(target, finding);
}

void write_seeds(const Target& target, const fs::path& folder) {
  fs::create_directories(folder);
  int number = 0;
  for (const Seeds& inputs : {target.seeds(), findings_of(target)}) {
    for (const std::string& input : inputs) written(folder / fmt::format("seed-{}", ++number), input);
  }
}

int run_fuzzer(const Target& target, std::vector<char*> arguments) {
  if (LLVMFuzzerRunDriver == nullptr) throw Error("this build has no libFuzzer; use `./dev fuzz`");
  static const Target chosen = target;
  int count = static_cast<int>(arguments.size());
  char** words = arguments.data();
  return LLVMFuzzerRunDriver(&count, &words, [](const uint8_t* data, size_t size) noexcept {
    accepts(chosen, {reinterpret_cast<const char*>(data), size});
    return 0;
  });
}

int run(std::span<char*> words) {
  const fs::path start = fs::current_path();
  static const testing::ScratchFolder folder;  // libFuzzer ends by exit()
  fs::current_path(folder.root());
  setenv("WARPGLASS_NVDISASM", "", 1);

  const std::string_view command = words.size() > 1 ? words[1] : "";
  if (command == "list") {
    for (const Target& target : all_targets()) fmt::print("{}\n", target.name);
  } else if (command == "replay" && words.size() <= 3) {
    for (const Target& target : words.size() == 2 ? all_targets() : Targets{target_named(words[2])}) replay(target);
  } else if (command == "replay") {
    for (const char* file : words.subspan(3)) {
      const bool accepted = accepts(target_named(words[2]), read_file(start / file).value());
      fmt::print(stderr, "{}: {}\n", file, accepted ? "accepted" : "refused");
    }
  } else if (command == "seeds" && words.size() == 4) {
    write_seeds(target_named(words[2]), start / words[3]);
  } else if (command == "run" && words.size() > 2) {
    std::vector<char*> arguments(words.begin() + 2, words.end());
    arguments[0] = words[0];
    return run_fuzzer(target_named(words[2]), arguments);
  } else {
    throw Error("{}", kUsage);
  }
  return 0;
}

}  // namespace
}  // namespace warpglass::fuzz

int main(int argc, char** argv) try {
  return warpglass::fuzz::run({argv, static_cast<size_t>(argc)});
} catch (const warpglass::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
