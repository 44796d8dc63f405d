#include "analysis/result_table.h"

#include <algorithm>

#include "report/schema.h"

namespace warpglass::analysis {

Cell stored(int64_t value) { return value == report::kNull ? Cell() : Cell(value); }
Cell stored(std::string_view text) { return report::is_null(text) ? Cell() : Cell(text); }

void ResultTable::add_row(std::span<const Cell> cells) {
  std::vector<OwnedCell>& owned = rows_.emplace_back(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    std::visit(
        [&]<class T>(T value) {
          if constexpr (std::is_same_v<T, std::string_view>) {
            owned[i] = std::string(value);
          } else {
            owned[i] = value;
          }
        },
        cells[i]);
  }
}

std::vector<Cell> ResultTable::row(size_t index) const {
  std::vector<Cell> cells;
  for (const OwnedCell& owned : rows_.at(index)) {
    std::visit([&](const auto& value) { cells.emplace_back(value); }, owned);
  }
  return cells;
}

Cell ResultTable::at(size_t index, std::string_view column) const {
  const auto found = std::ranges::find(head_.columns, column, &ResultColumn::name);
  return row(index).at(found - head_.columns.begin());
}

void ResultTable::send_to(TableSink& sink) const {
  sink.begin(head_);
  for (size_t i = 0; i < size(); ++i) sink.row(row(i));
  sink.end(notes_);
}

void TableCollector::end(std::span<const std::string> notes) {
  for (const std::string& note : notes) tables_.back().add_note(note);
}

}  // namespace warpglass::analysis
