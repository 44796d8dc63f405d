#include "base/plain_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace warpglass {
namespace {

void append_escaped(std::string& out, std::string_view text) {
  const std::string valid = valid_utf8(text);
  for (size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<uint8_t>(valid[i]);
    if (byte == '"' || byte == '\\') {
      (out += '\\') += valid[i];
    } else if (byte == '\n') {
      out += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      out += fmt::format("\\u{:04x}", byte);
    } else if (byte == 0xc2 && static_cast<uint8_t>(valid[i + 1]) < 0xa0) {  // a terminal would obey a C1 control
      out += fmt::format("\\u{:04x}", static_cast<uint8_t>(valid[++i]));
    } else {
      out += valid[i];
    }
  }
}

}  // namespace

std::string_view as_utf8(std::string_view text, std::string& room) {
  return is_plain(text) ? text : std::string_view(room = valid_utf8(text));
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  if (is_plain<'"', '\\'>(text)) {
    out += text;
  } else {
    append_escaped(out, text);
  }
  out += '"';
}

}  // namespace warpglass
