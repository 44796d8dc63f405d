// Findings as a checked run would give them.
#pragma once

#include "check/results/results.h"

namespace warpglass::check::sample {

constexpr uint64_t kBase = 0x7f0000000000;

inline Stack host_stack(int64_t line, const std::string& file = "/src/app.cu") {
  return {{"step(int)", file, line, "/bin/app"}, {"main", file, 90, "/bin/app"}, {"_start", "", 0, "/bin/app"}};
}

inline Finding overrun(const std::string& file = "/src/app.cu") {
  return {.kind = Kind::kOutOfBounds,
          .count = 24,
          .pid = 7,
          .kernel = "void ramp<true>(float*, int)",
          .launch = 3,
          .stack = host_stack(6, file),
          .use = Use{{"ramp", file, 2}, "write", Index{232, 0, 0}},
          .block = Index{3, 1, 0},
          .space = "global",
          .address = kBase + 4000,
          .bytes = 4,
          .object = Object{"", kBase, 4000, host_stack(5, file)}};
}

inline Finding race(Kind kind, int64_t line, int64_t other_line, const std::string& file = "/src/app.cu") {
  return {.kind = kind,
          .pid = 7,
          .kernel = "reverse(int*)",
          .launch = 1,
          .stack = host_stack(20, file),
          .use = Use{{"reverse", file, line}, kind == Kind::kReadAfterWrite ? "read" : "write", Index{0, 0, 0}},
          .other = Use{{"reverse", file, other_line}, "write", Index{255, 0, 0}},
          .block = Index{0, 0, 0},
          .space = "shared",
          .address = 0x7fc,
          .bytes = 4,
          .object = Object{"staged", 0x400, 1024}};
}

inline Finding leak(uint64_t bytes, int64_t line) {
  return {.kind = Kind::kLeak, .pid = 7, .object = Object{"", kBase, bytes, host_stack(line)}};
}

inline Finding failed_call(const std::string& detail) {
  return {.kind = Kind::kFailedCall, .detail = detail, .pid = 7, .stack = host_stack(30)};
}

inline Results run_with(std::vector<Finding> findings) {
  return {.command = {"./app", "two words"},
          .tools = kMemory | kRace,
          .exit_code = 0,
          .wall_ns = 1000,
          .cuda_processes = 1,
          .findings = std::move(findings),
          .kernels = {{"void ramp<true>(float*, int)", Level::kPrecise, "", 3}}};
}

}  // namespace warpglass::check::sample
