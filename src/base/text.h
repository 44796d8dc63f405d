#pragma once

#include <span>
#include <string>
#include <string_view>

namespace warpglass {

// `text` with each byte that is not part of a UTF-8 character replaced by U+FFFD.
std::string valid_utf8(std::string_view text);

// Users' text made safe for one line of a terminal: control characters are spelled out, as in "\x1b".
std::string printable(std::string_view text);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// `text` without blanks in front, and without the characters of `from_end` behind.
std::string_view trimmed(std::string_view text, std::string_view from_end = " \t");

std::string capitalised(std::string_view word);

// The words as one line that a POSIX shell would split back into them.
std::string shell_join(std::span<const std::string> words);

// Prints "warpglass: MESSAGE" on standard error, made printable line by line.
void tell(std::string_view message);

}  // namespace warpglass
