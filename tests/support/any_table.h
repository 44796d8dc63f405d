// Writes and reads rows of whichever table, for tests that cover them all.
#pragma once

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "report/frame_builder.h"
#include "report/frame_codec.h"
#include "report/report.h"

namespace warpglass::testing {

using Field = std::variant<std::monostate, int64_t, std::string>;  // NULL, a stored number, or text
using Fields = std::vector<Field>;
using Rows = std::vector<Fields>;

// Always seeded, so that a failure repeats.
struct Random : std::mt19937_64 {
  explicit Random(uint64_t from) : std::mt19937_64(from) {}
};

template <class T>
T pick(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

inline report::Frame make_frame(const report::Table& table, const Rows& rows, int64_t first_id = 1) {
  report::FrameBuilder builder(table);
  std::vector<std::string_view> storage(table.columns.size());  // as large as any Row, and aligned as one
  for (const Fields& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      void* field = reinterpret_cast<char*>(storage.data()) + table.columns[i].offset;
      const auto* text = std::get_if<std::string>(&row[i]);
      const auto* number = std::get_if<int64_t>(&row[i]);
      if (report::is_text(table.columns[i].type)) {
        *static_cast<std::string_view*>(field) = text != nullptr ? *text : std::string_view();
      } else {
        *static_cast<int64_t*>(field) = number != nullptr ? *number : report::kNull;
      }
    }
    builder.add(storage.data());
  }
  return builder.take(first_id);
}

inline Field field_at(const report::Frame& frame, size_t position, size_t row) {
  const int64_t value = frame.column(position)[row];
  if (value == report::kNull) return {};
  if (report::is_text(frame.table->columns[position].type)) return std::string(frame.text(value));
  return value;
}

// The rows of every intact frame, in the order of the frames.
inline Rows read_rows(const report::Report& report, const report::Table& table) {
  Rows rows;
  for (const report::FrameInfo& info : report.frames(table)) {
    const auto frame = report.read(info);
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      Fields& fields = rows.emplace_back();
      for (size_t i = 0; i < table.columns.size(); ++i) fields.push_back(field_at(*frame, i, row));
    }
  }
  return rows;
}

// The bytes of a finished file that holds these encoded frames.
inline std::string file_of(const std::vector<std::string>& frames) {
  std::string bytes = report::file_header();
  for (const std::string& frame : frames) bytes += frame;
  return bytes + report::encode_end_frame();
}

// Valid rows in the order in which they are read back, with `value(column)` in each field that is free to choose.
template <class Value>
Rows valid_rows(const report::Table& table, size_t count, const Value& value, int64_t first_id = 1) {
  const size_t start = table.find("start_ns");
  const size_t end = table.find("end_ns");
  const bool timed = table.key_columns == 0 && start != report::Table::kNoColumn;
  Rows rows(count);
  for (Fields& row : rows) {
    for (const report::Column& column : table.columns) row.push_back(value(column));
    if (!timed) continue;
    while (row[start].index() == 0) row[start] = value(table.columns[start]);
    if (end == report::Table::kNoColumn) continue;
    if (row[end].index() == 0) row[end] = row[start];
    if (row[end] < row[start]) std::swap(row[start], row[end]);
  }
  if (timed) std::ranges::stable_sort(rows, {}, [&](const Fields& row) { return row[start]; });
  for (size_t i = 0; i < count; ++i) {
    const int64_t id = first_id + static_cast<int64_t>(i);
    if (table.columns[0].storage == report::Storage::kSerial) rows[i][0] = id;
    if (table.key_columns == 0) continue;
    rows[i][0] = report::is_text(table.columns[0].type) ? Field(std::to_string(1'000'000 + id)) : Field(id);
  }
  return rows;
}

// A few small values of the column's type, so that rows repeat and tables join.
inline Field small_value(Random& random, const report::Column& column) {
  if (random() % 8 == 0) return {};
  if (report::is_text(column.type)) return pick<std::string>(random, {"a", "A", "a ", "b", "", "7", "2.5"});
  const auto number = static_cast<int64_t>(random() % (column.type == report::Type::kTime ? 60 : 9));
  return column.type == report::Type::kReal ? report::from_real(static_cast<double>(number) / 2) : number;
}

// The values most likely to break an encoder or a sum.
inline Field extreme_value(Random& random, const report::Column& column) {
  using report::kMaxTime;
  using report::Type;
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  constexpr int64_t kEpochNs = 1'798'200'000'123'456'789;
  if (random() % 6 == 0) return {};
  const auto any = static_cast<int64_t>(random() | 1);
  switch (column.type) {
    case Type::kText:
    case Type::kScalar:
      if (random() % 200 == 0) return std::string(report::kMaxTextBytes, static_cast<char>(any));
      return pick<std::string>(random, {"", "\xff\xc0", std::string("a\0b", 3), "é\"'\n", std::to_string(any)});
    case Type::kReal:
      return report::from_real(pick(random, {-0.0, 5e-324, -1.5, std::numeric_limits<double>::infinity(), 1e308}));
    case Type::kTime:
      return pick<int64_t>(random, {0, -1, kMaxTime, -kMaxTime, any % kMaxTime, kEpochNs + any % 1000});
    case Type::kInt:
      return pick<int64_t>(random, {0, -1, kLargest, -kLargest, any, any % 1000, kEpochNs});
    default:
      return pick<int64_t>(random, {0, 1, report::kMaxDevice});
  }
}

inline Rows small_rows(Random& random, const report::Table& table, size_t count, int64_t first_id = 1) {
  const auto value = [&](const report::Column& column) { return small_value(random, column); };
  return valid_rows(table, count, value, first_id);
}

}  // namespace warpglass::testing
