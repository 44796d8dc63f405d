#include "formats/export/parquet/pages.h"

#include <vector>

#include "base/plain_text.h"
#include "report/format.h"
#include "report/interner.h"

namespace warpglass::exporter {
namespace {

using namespace report;

void append_bytes(std::string& out, uint64_t value, size_t size) {
  out.append(reinterpret_cast<const char*>(&value), size);
}

void append_sized(std::string& out, std::string_view bytes) {
  append_bytes(out, bytes.size(), sizeof(uint32_t));
  out += bytes;
}

// One bit-packed run of Parquet's hybrid encoding, which counts in groups of eight values. Repeats are left to zstd.
std::string packed_run(std::string packed, size_t bits) {
  const size_t groups = (packed.size() + bits - 1) / bits;
  packed.resize(groups * bits);
  std::string run;
  put_varint(run, groups << 1 | 1);
  return run + packed;
}

// Turns the frame's own numbers for its texts into the dictionary's.
void renumber_texts(const Frame& frame, std::span<int64_t> values, Interner& dictionary) {
  std::vector<int64_t> numbers(frame.string_ends.size(), kNull);
  std::string room;
  for (int64_t& value : values) {
    if (numbers[value] == kNull) numbers[value] = dictionary.intern(as_utf8(frame.text(value), room));
    value = numbers[value];
  }
}

void append_texts(Pages& pages, std::span<const int64_t> numbers, const Interner& dictionary) {
  pages.dictionary_size = dictionary.size();
  for (uint32_t i = 0; i < dictionary.size(); ++i) append_sized(pages.dictionary, dictionary.at(i));
  const size_t width = dictionary.size() <= 1 << 8 ? 1 : (dictionary.size() <= 1 << 16 ? 2 : 3);
  std::string packed;
  for (const int64_t number : numbers) append_bytes(packed, number, width);
  pages.data += static_cast<char>(8 * width);
  if (!numbers.empty()) pages.data += packed_run(std::move(packed), 8 * width);
}

}  // namespace

Pages encode_pages(std::span<const std::shared_ptr<const Frame>> frames, size_t column) {
  const Type type = frames.front()->table->columns[column].type;
  Pages pages;
  std::string present;  // a bit for each row
  std::vector<int64_t> values;
  Interner dictionary;
  for (const auto& frame : frames) {
    const ColumnView view = frame->column(column);
    const size_t first = values.size();
    present.resize((pages.rows + frame->rows + 7) / 8);
    for (size_t row = 0; row < frame->rows; ++row, ++pages.rows) {
      if (view[row] == kNull) continue;
      present[pages.rows / 8] = static_cast<char>(present[pages.rows / 8] | 1 << pages.rows % 8);
      values.push_back(view[row]);
    }
    if (is_text(type)) renumber_texts(*frame, std::span(values).subspan(first), dictionary);
  }

  pages.nulls = pages.rows - values.size();
  append_sized(pages.data, packed_run(std::move(present), 1));
  if (is_text(type)) {
    append_texts(pages, values, dictionary);
    return pages;
  }
  pages.data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int64_t));
  if (type != Type::kReal) pages.bounds = bounds_of(values);
  return pages;
}

}  // namespace warpglass::exporter
