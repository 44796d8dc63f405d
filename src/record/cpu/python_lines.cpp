// The formats are described in CPython's Objects/lnotab_notes.txt and InternalDocs/code_objects.md.
#include "record/cpu/python_lines.h"

namespace warpglass::record {
namespace {

// Pairs of steps in bytes and in lines, the second taken after the first.
int64_t line_before_310(std::string_view table, int64_t line, uint64_t offset) {
  for (uint64_t reached = 0; table.size() >= 2 && (reached += static_cast<uint8_t>(table[0])) <= offset;) {
    line += static_cast<int8_t>(table[1]);
    table.remove_prefix(2);
  }
  return line;
}

// The same pairs, the second taken before the first.
std::optional<int64_t> line_in_310(std::string_view table, int64_t line, uint64_t offset) {
  constexpr int8_t kNoLine = -128;
  for (uint64_t end = 0; table.size() >= 2; table.remove_prefix(2)) {
    const auto step = static_cast<int8_t>(table[1]);
    if (step != kNoLine) line += step;
    end += static_cast<uint8_t>(table[0]);
    if (offset < end) return step == kNoLine ? std::nullopt : std::optional(line);
  }
  return std::nullopt;
}

int64_t signed_number(std::string_view bytes) {
  int64_t value = 0;
  for (size_t index = 0; index < bytes.size() && index < 6; ++index) {
    value |= int64_t{bytes[index] & 0x3f} << 6 * index;
    if ((bytes[index] & 0x40) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

// Entries of varying length. Only the first byte of each has its top bit set, and holds its form and its extent.
std::optional<int64_t> line_since_311(std::string_view table, int64_t line, uint64_t offset) {
  constexpr int kSameLine = 10;  // and the two forms after it, for the next lines
  constexpr int kFirstWithStep = 13;
  constexpr int kNoLine = 15;
  uint64_t end = 0;
  for (size_t index = 0; index < table.size(); ++index) {
    const auto head = static_cast<uint8_t>(table[index]);
    if ((head & 0x80) == 0) continue;
    const int form = head >> 3 & 0xf;
    if (form >= kSameLine && form < kFirstWithStep) line += form - kSameLine;
    if (form >= kFirstWithStep && form != kNoLine) line += signed_number(table.substr(index + 1));
    end += uint64_t{2} * ((head & 7) + 1);
    if (offset < end) return form == kNoLine ? std::nullopt : std::optional(line);
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> python_line(spool::CodeKind format, std::string_view table, int64_t first_line,
                                   uint64_t offset) {
  if (format == spool::CodeKind::kPython38) return line_before_310(table, first_line, offset);
  return (format == spool::CodeKind::kPython310 ? line_in_310 : line_since_311)(table, first_line, offset);
}

}  // namespace warpglass::record
