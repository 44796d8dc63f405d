#include "analysis/group_key.h"

#include "analysis/frame_rows.h"
#include "report/format.h"

namespace warpglass::analysis {
namespace {

enum Tag : char { kNullTag, kIntegerTag, kTextTag };

}  // namespace

void encode_key(const report::Frame& frame, std::span<const size_t> positions, size_t shape, std::string& key) {
  key.clear();
  for (const size_t position : positions) {
    const Cell cell = cell_of(frame, position, shape);
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      report::put_varint(key += kTextTag, text->size());
      key += *text;
    } else if (const auto* integer = std::get_if<int64_t>(&cell)) {
      report::put_varint(key += kIntegerTag, report::zigzag(*integer));
    } else {
      key += kNullTag;
    }
  }
}

std::vector<Cell> decode_key(std::string_view key) {
  std::vector<Cell> cells;
  for (report::ByteReader in(key); !in.rest().empty();) {
    const char tag = in.take(1)[0];
    Cell& cell = cells.emplace_back();
    if (tag == kTextTag) cell = in.take(in.varint());
    if (tag == kIntegerTag) cell = report::unzigzag(in.varint());
  }
  return cells;
}

}  // namespace warpglass::analysis
