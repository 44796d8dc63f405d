#include "base/csv_text.h"

#include "base/plain_text.h"
#include "base/text.h"

namespace warpglass {
namespace {

// Spreadsheets run such a cell as a formula, quoted or not, unless an apostrophe comes first.
bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

}  // namespace

void append_csv_text(std::string& out, std::string_view text, bool always_quoted, bool for_terminal) {
  const bool formula = looks_like_formula(text);
  if (!always_quoted && !formula && !text.empty() && is_plain<'"', ',', ';'>(text)) {
    out += text;
    return;
  }
  out += formula ? "\"'" : "\"";
  if (is_plain<'"'>(text)) {
    out += text;
  } else {
    for (const char c : for_terminal ? printable(text) : valid_utf8(text)) out.append(c == '"' ? 2 : 1, c);
  }
  out += '"';
}

}  // namespace warpglass
