// What an MPI call does, as far as its name says.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpglass::analysis::ranks {

enum class MpiRole : uint8_t { kOther, kSend, kWait, kProbe, kTest, kProbingTest, kJoint };

MpiRole role_of(std::string_view call);
inline bool polls(MpiRole role) { return role == MpiRole::kTest || role == MpiRole::kProbingTest; }

// A longer time between two polls may be the program's work.
constexpr int64_t kLongestSpinNs = 10'000;

}  // namespace warpglass::analysis::ranks
