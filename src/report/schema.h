// How a table is described. The tables themselves are in tables.h.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string_view>

namespace warpglass::report {

// Every stored value is a 64-bit integer: text is an index into its frame's strings, a real is its bits.
constexpr int64_t kNull = std::numeric_limits<int64_t>::min();

// NULL in a row's text field is a view of nothing, which "" is not.
constexpr bool is_null(std::string_view text) { return text.data() == nullptr; }

// For a field that is NULL where there is nothing to say.
constexpr std::string_view or_null(std::string_view text) { return text.empty() ? std::string_view() : text; }

// Adding zero turns -0.0, whose bits are kNull, into 0.0.
inline int64_t from_real(double value) { return std::bit_cast<int64_t>(value + 0.0); }
inline double to_real(int64_t bits) { return std::bit_cast<double>(bits); }

enum class Type : uint8_t {
  kInt,
  kReal,
  kText,
  kScalar,  // stored as text, shown as an integer or a real where it spells one
  // The reader makes these four agree across the files of a run.
  kTime,     // nanoseconds from the run's start
  kProcess,  // processes.process
  kDevice,   // devices.device
  kId,       // the id of a range or a kernel
};

constexpr bool is_text(Type type) { return type == Type::kText || type == Type::kScalar; }

enum class Storage : uint8_t {
  kRow,     // a value for each row
  kShape,   // a value for each shape: the distinct combinations of these columns in a frame
  kSerial,  // as kRow, but the writer numbers the rows that come without a number
};

struct Column {
  std::string_view name;
  Type type;
  Storage storage;
  std::string_view meaning;
  size_t offset;  // of its field in the table's Row
};

struct Table {
  uint16_t id;
  std::string_view name;
  std::string_view meaning;
  std::span<const Column> columns;
  // A definition table has a key, its first columns. A later row replaces an earlier one with the same key, so rows
  // can be updated and repeated. An event table has none.
  size_t key_columns;

  static constexpr size_t kNoColumn = ~size_t{0};
  constexpr size_t find(std::string_view column) const {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].name == column) return i;
    }
    return kNoColumn;
  }
};

// A bit for each column, by position.
using ColumnSet = uint64_t;
constexpr ColumnSet kAllColumns = ~ColumnSet{0};
constexpr ColumnSet columns(std::initializer_list<size_t> positions) {
  ColumnSet set = 0;
  for (const size_t position : positions) set |= ColumnSet{1} << position;
  return set;
}

std::span<const Table* const> all_tables();
const Table* find_table(uint16_t id);

// A field named after a C++ keyword ends in an underscore, which its column does not.
constexpr std::string_view column_name(std::string_view field) {
  return field.ends_with('_') ? field.substr(0, field.size() - 1) : field;
}

template <Type kType>
struct Field {
  using Value = int64_t;
  static constexpr Value kMissing = kNull;
};
template <Type kType>
  requires(is_text(kType))
struct Field<kType> {
  using Value = std::string_view;
  static constexpr Value kMissing{};
};

}  // namespace warpglass::report

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define WARPGLASS_FIELD(name, type, storage, meaning) Field<Type::k##type>::Value name = Field<Type::k##type>::kMissing;
#define WARPGLASS_POSITION(name, type, storage, meaning) name,
#define WARPGLASS_COLUMN(name, type, storage, meaning) \
  Column{column_name(#name), Type::k##type, Storage::k##storage, meaning, offsetof(Row, name)},

// Declares `Name::Row`, whose fields start as NULL; `Name::column`, each column's position; and `Name::kTable`.
#define WARPGLASS_TABLE(Name, table_id, sql_name, key_columns, COLUMNS, meaning)       \
  struct Name {                                                                        \
    struct Row {                                                                       \
      using Owner = Name;                                                              \
      COLUMNS(WARPGLASS_FIELD)                                                         \
    };                                                                                 \
    enum Position : size_t { COLUMNS(WARPGLASS_POSITION) };                            \
    static constexpr Column kColumns[] = {COLUMNS(WARPGLASS_COLUMN)};                  \
    static constexpr Table kTable{table_id, sql_name, meaning, kColumns, key_columns}; \
  }
// NOLINTEND(bugprone-macro-parentheses)
