// The words for findings and coverage that every format shares.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "check/results/results.h"

namespace warpglass::check {

struct Outcome;

// "1 launch", "2,000 launches". Without `many`, an s is added.
std::string hex(uint64_t address);
std::string index_text(const Index& index);

// The stack of the launch or call; or, where there is none, that of the allocation.
const Stack& blamed_stack(const Finding& finding);
// What the finding's own stack is of: "launched", or "called".
std::string_view stack_role(const Finding& finding);
bool is_users_line(const Place& place);
// The line to show first: in the kernel, or else the user's innermost in the blamed stack. May be empty.
Place main_place(const Finding& finding);

// A path from the working folder, if the file is below that.
std::string near_path(const std::string& path);

// "Out-of-bounds write of 4 bytes in global memory".
std::string headline(const Finding& finding);
// From the start of its object.
std::optional<int64_t> offset_of(const Finding& finding);
// "0x7f00000fa0, just past the end of an allocation of 4,000 bytes at 0x7f00000000". May be empty.
std::string whereabouts(const Finding& finding);

// A sentence on the findings, and one on how much was checked.
std::string verdict(const Outcome& outcome, std::string_view between = " ");
// Sentences on the program's ending, on suppressions and on leaks that are no findings.
std::vector<std::string> remarks(const Outcome& outcome);

}  // namespace warpglass::check
