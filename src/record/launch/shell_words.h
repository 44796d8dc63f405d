#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpglass::record {

// Splits at blanks, with a shell's quotes and backslashes, and expands nothing. Throws Error, which names `source`.
std::vector<std::string> split_shell_words(std::string_view text, std::string_view source);

// Of the process with this pid, or "self". Empty if it cannot be read.
std::vector<std::string> command_line_of(const std::string& process);

}  // namespace warpglass::record
