#pragma once

#include <span>
#include <string>
#include <string_view>

namespace warpglass {

// `text` with each byte that is not part of a UTF-8 character replaced by U+FFFD.
std::string valid_utf8(std::string_view text);

// Users' text made safe for one line of a terminal: control characters are spelled out, as in "\x1b".
std::string printable(std::string_view text);

// The words as one line that a POSIX shell would split back into them.
std::string shell_join(std::span<const std::string> words);

// Prints "warpglass: MESSAGE" on standard error, made printable line by line.
void tell(std::string_view message);

}  // namespace warpglass
