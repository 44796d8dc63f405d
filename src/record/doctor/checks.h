// Judges the facts. Nothing here looks at the machine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "record/doctor/facts.h"

namespace warpglass::doctor {

enum class Status : uint8_t {
  kOk,
  kSkipped,  // cannot be told, or does not apply
  kWarning,  // recording CUDA works, with a limit
  kError,    // recording CUDA does not work
};

std::string_view status_name(Status status);

struct Verdict {
  Status status = Status::kOk;
  std::string detail;
  std::string fix;  // for each warning and error; commands have indented lines of their own
};

struct Check {
  std::string_view name;
  Verdict verdict;
};

// Always the same checks, in the same order.
std::vector<Check> judge(const Facts& facts);

bool can_record_cuda(const std::vector<Check>& checks);

}  // namespace warpglass::doctor
