#pragma once

#include <string>
#include <string_view>

namespace warpglass {

// One field, which no spreadsheet will run. Empty text is quoted, which tells it from NULL.
void append_csv_text(std::string& out, std::string_view text, bool always_quoted, bool for_terminal);

}  // namespace warpglass
