#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/import/run/run_builder.h"
#include "formats/import/text/lines.h"
#include "formats/import/text/numbers.h"

namespace warpglass::importer {

// Columns are found by name, whatever its case and spacing.
class CsvHeader {
 public:
  // Nothing unless the line, split at one of the usual delimiters, has a column that every profiler's table has one of.
  static std::optional<CsvHeader> parse(std::string_view line);

  static constexpr size_t kAbsent = ~size_t{0};
  size_t find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != kAbsent; }

  char delimiter = ',';
  std::vector<std::string> names;
  std::vector<std::string> keys;
};

struct CsvRow {
  int64_t line = 0;
  std::vector<std::string> cells;

  // NULL for a column or cell that is absent.
  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

// The rows under a header, up to the next header. Other lines among them, such as a program's output, are passed over.
class CsvTable {
 public:
  // `lines` is at the header. A row must reach as far as `last_needed`.
  CsvTable(Lines& lines, CsvHeader header, size_t last_needed, RunBuilder& run);

  const CsvHeader& header() const { return header_; }
  // As they were at the header.
  const Remarks& remarks() const { return remarks_; }
  // It has learnt from some megabytes ahead.
  const NumberStyle& numbers() const { return numbers_; }

  // Takes the row at the top that gives each column's unit, if there is one. It has nothing in the column `key`.
  CsvRow take_units(size_t key);

  // Errors that `visit` throws get the row's line.
  void for_each(const std::function<void(const CsvRow&)>& visit);

 private:
  void read_ahead();
  void read_row();
  bool accept(const CsvRow& row, bool is_cut);

  Lines& lines_;
  CsvHeader header_;
  size_t last_needed_;
  RunBuilder& run_;
  Remarks remarks_;
  NumberStyle numbers_;
  std::vector<size_t> number_columns_;
  std::deque<CsvRow> ahead_;
  bool ended_ = false;
};

}  // namespace warpglass::importer
