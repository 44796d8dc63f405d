// A row is kept as a set of the columns that are not NULL, then their values; text is its length and its bytes.
#include "formats/import/run/row_pool.h"

#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using report::ColumnSet;

// A reference to a row in the file is this bit, its offset and its size.
constexpr uint64_t kInFile = uint64_t{1} << 63;
constexpr int kSizeBits = 20;
constexpr size_t kMostTextColumns = 8;
constexpr size_t kLargestRow = kMostTextColumns * report::kMaxTextBytes + 1024;
static_assert(kLargestRow < size_t{1} << kSizeBits);

constexpr size_t kWriteBytes = size_t{256} << 10;

template <class T>
void put(char*& out, const T& value) {
  std::memcpy(out, &value, sizeof value);
  out += sizeof value;
}

template <class T>
T take(const char*& in) {
  T value;
  std::memcpy(&value, in, sizeof value);
  in += sizeof value;
  return value;
}

}  // namespace

void check_name_length(std::string_view name) {
  if (name.size() > report::kMaxTextBytes) {
    throw Error("the name '{}...' is past the limit of 64 KiB", printable(name.substr(0, 40)));
  }
}

std::string_view RowPool::encode(const report::Table& table, const char* row) {
  scratch_.resize(kLargestRow);
  ColumnSet present = 0;
  char* out = scratch_.data() + sizeof present;
  for (size_t position = 0; position < table.columns.size(); ++position) {
    const report::Column& column = table.columns[position];
    if (is_text(column.type)) {
      const auto text = *reinterpret_cast<const std::string_view*>(row + column.offset);
      if (report::is_null(text)) continue;
      check_name_length(text);
      put(out, static_cast<uint32_t>(text.size()));
      out += text.copy(out, text.size());
    } else {
      const auto value = *reinterpret_cast<const int64_t*>(row + column.offset);
      if (value == report::kNull) continue;
      put(out, value);
    }
    present |= ColumnSet{1} << position;
  }
  std::memcpy(scratch_.data(), &present, sizeof present);
  return {scratch_.data(), out};
}

uint64_t RowPool::add(const report::Table& table, const void* row) {
  const std::string_view bytes = encode(table, static_cast<const char*>(row));
  if (distinct_.bytes().size() < memory_bytes_) return distinct_.intern(bytes);
  if (!overflow_) overflow_.emplace();
  if (unwritten_.size() >= kWriteBytes) overflow_->append(std::exchange(unwritten_, {}));
  const uint64_t offset = overflow_->size() + unwritten_.size();
  unwritten_ += bytes;
  return kInFile | offset << kSizeBits | bytes.size();
}

std::string_view RowPool::stored(uint64_t reference) {
  if (reference < kInFile) return distinct_.at(reference);
  const uint64_t offset = (reference - kInFile) >> kSizeBits;
  const size_t size = reference % (size_t{1} << kSizeBits);
  if (offset >= overflow_->size()) return std::string_view(unwritten_).substr(offset - overflow_->size(), size);
  overflow_->read(offset, scratch_.data(), size);
  return {scratch_.data(), size};
}

void RowPool::get(const report::Table& table, uint64_t reference, void* row) {
  const char* in = stored(reference).data();
  for (auto present = take<ColumnSet>(in); present != 0; present &= present - 1) {
    const report::Column& column = table.columns[std::countr_zero(present)];
    char* field = static_cast<char*>(row) + column.offset;
    if (is_text(column.type)) {
      const auto size = take<uint32_t>(in);
      put(field, std::string_view(in, size));
      in += size;
    } else {
      put(field, take<int64_t>(in));
    }
  }
}

}  // namespace warpglass::importer
