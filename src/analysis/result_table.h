// What an analysis gives back: typed tables, which the command line renders.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpglass::analysis {

// NULL, an integer, a real or text. A cell does not own its text.
using Cell = std::variant<std::monostate, int64_t, double, std::string_view>;

// A value read from a report, where NULL has a spelling of its own.
Cell stored(int64_t value);
Cell stored(std::string_view text);

// How people are shown a column. Machine-readable formats hold the plain values whatever it is.
enum class Unit : uint8_t {
  kPlain,   // as it is
  kName,    // text that may be cut to fit
  kSymbol,  // a C++ name, which may be shortened
  kCount,
  kDuration,  // nanoseconds
  kInstant,   // nanoseconds from the run's start
  kBytes,
  kBytesPerSecond,
  kFlops,
  kNumber,       // of any size, in a unit that another column gives
  kShare,        // 1 is the whole
  kFlag,         // 0 or 1
  kApproximate,  // not shown itself: where it is 1, the column before is marked as approximate
  kCode,         // text whose end may be cut off
};

// Whether people are shown a column. Machine-readable formats hold them all.
enum class Shown : uint8_t {
  kAlways,
  kIfRoom,  // the rightmost is the first to go; so does one that is all NULL, or a count or flag that is all 0
  kNever,
};

struct ResultColumn {
  std::string name;
  Unit unit = Unit::kPlain;
  std::string heading;  // for people; the name if empty
  Shown shown = Shown::kAlways;
};

struct TableHead {
  std::string name;
  std::string title;  // for people; may be empty
  std::vector<ResultColumn> columns;
  bool sideways =
      false;  // few rows and many columns: people get a line for each column, and shares join the line before
};

// Takes tables a row at a time, so that a result need not fit in memory.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual void begin(const TableHead& head) = 0;
  // One cell for each column. Their text need only last for the call.
  virtual void row(std::span<const Cell> cells) = 0;
  // `notes` are sentences for people, printed under the table.
  virtual void end(std::span<const std::string> notes) = 0;
};

// A table held in memory, with its text.
class ResultTable {
 public:
  explicit ResultTable(TableHead head = {}) : head_(std::move(head)) {}

  void add_row(std::span<const Cell> cells);
  void add_row(std::initializer_list<Cell> cells) { add_row(std::span(cells.begin(), cells.size())); }
  void add_note(std::string note) { notes_.push_back(std::move(note)); }

  const TableHead& head() const { return head_; }
  const std::vector<std::string>& notes() const { return notes_; }
  size_t size() const { return rows_.size(); }
  std::vector<Cell> row(size_t index) const;
  // Throws std::out_of_range for an unknown column.
  Cell at(size_t index, std::string_view column) const;

  void send_to(TableSink& sink) const;

 private:
  using OwnedCell = std::variant<std::monostate, int64_t, double, std::string>;

  TableHead head_;
  std::vector<std::vector<OwnedCell>> rows_;
  std::vector<std::string> notes_;
};

// Keeps the tables that it is sent.
class TableCollector : public TableSink {
 public:
  void begin(const TableHead& head) override { tables_.emplace_back(head); }
  void row(std::span<const Cell> cells) override { tables_.back().add_row(cells); }
  void end(std::span<const std::string> notes) override;

  const std::vector<ResultTable>& tables() const { return tables_; }

 private:
  std::vector<ResultTable> tables_;
};

}  // namespace warpglass::analysis
