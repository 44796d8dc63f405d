#include "cli/render/section_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/words.h"
#include "cli/render/reading_text.h"

namespace warpglass::cli {
namespace {

using analysis::FigureView;
using analysis::Reading;
using State = metrics::Value::State;
using Names = std::vector<std::string>;

// The labels of what is left out of the lines and tables, by the reason.
struct LeftOut {
  Names zero;
  Names unavailable;
  Names not_collected;

  // Returns false if the figure is to be shown.
  bool take(const FigureView& view, const std::string& label) {
    if (view.baseline.number().value_or(0) != 0 || view.reading.value.state <= State::kUndefined) return false;
    (view.reading.value.state == State::kUnavailable ? unavailable : not_collected).push_back(label);
    return true;
  }
};

void write_names(std::string_view before, const Names& names, std::string_view after, Page& page) {
  if (!names.empty()) page.note(fmt::format("{}: {}.{}", before, listed(names, "and"), after));
}

Names value_columns(const Reading& reading, const Reading& baseline, std::string_view unit, bool has_baseline) {
  Names columns = {reading_text(reading, unit), error_text(reading, unit)};
  if (has_baseline) columns.insert(columns.end(), {reading_text(baseline, unit), change_text(reading, baseline, unit)});
  return columns;
}

void write_lines(const std::vector<Page::Row>& rows, bool has_baseline, Page& page) {
  const Page::Row headings{"", {"This", "", "Baseline", "Change"}};
  if (!rows.empty()) page.rows(has_baseline ? &headings : nullptr, rows);
}

// The cells of one row, which follow each other in their section.
using TableRow = std::span<const FigureView>;

std::vector<std::span<const FigureView>> runs_of(std::span<const FigureView> figures,
                                                 std::string metrics::TablePlace::* part) {
  std::vector<std::span<const FigureView>> runs;
  for (auto first = figures.begin(); first != figures.end();) {
    const auto last = std::find_if(first, figures.end(), [&](const FigureView& view) {
      return view.figure->place.*part != first->figure->place.*part;
    });
    runs.emplace_back(std::exchange(first, last), last);
  }
  return runs;
}

class TableText {
 public:
  TableText(std::span<const FigureView> cells, bool has_baseline) : cells_(cells), has_baseline_(has_baseline) {
    for (const FigureView& cell : cells) {
      if (column_of(cell) == columns_.size()) columns_.push_back(cell.figure);
    }
  }

  void write(Page& page) const {
    LeftOut left_out;
    std::vector<Page::Row> lines;
    for (const TableRow row : rows()) {
      const std::string& label = row[0].figure->place.row;
      if (is_idle(row)) {
        left_out.zero.push_back(label);
      } else if (has_a_count(row) || !left_out.take(row[0], label)) {
        add_lines(row, lines);
      }
    }
    const std::string& heading = cells_[0].figure->place.table;
    page.blank_line();
    if (!lines.empty()) write_with_meanings(heading, lines, page);
    if (left_out.zero.size() == rows().size()) return page.note(heading + ": none.");
    write_names(lines.empty() ? heading + ", none" : "None", left_out.zero, "", page);
    write_names("Unavailable on this GPU", left_out.unavailable, "", page);
    write_names("Not collected", left_out.not_collected, "", page);
  }

 private:
  size_t column_of(const FigureView& cell) const {
    const auto same = [&](const metrics::Figure* column) { return column->place.column == cell.figure->place.column; };
    return std::ranges::find_if(columns_, same) - columns_.begin();
  }

  std::vector<TableRow> rows() const {
    std::vector<TableRow> rows = runs_of(cells_, &metrics::TablePlace::row);
    if (cells_[0].figure->place.ranked) {
      std::ranges::stable_sort(rows, std::greater(), [](TableRow row) { return row[0].reading.number(); });
    }
    return rows;
  }

  static bool has_a_count(TableRow row) {
    return std::ranges::any_of(row, [](const FigureView& cell) { return cell.reading.total.value_or(0) != 0; });
  }

  static bool is_idle(TableRow row) {
    return row[0].reading.number() == 0 && row[0].baseline.number().value_or(0) == 0;
  }

  void add_lines(TableRow row, std::vector<Page::Row>& lines) const {
    const metrics::TablePlace& place = row[0].figure->place;
    Page::Row own{place.row, Names(columns_.size()), place.row_meaning};
    Page::Row baseline{"  baseline", Names(columns_.size())};
    for (const FigureView& cell : row) {
      const std::string error = error_text(cell.reading, cell.figure->unit);
      own.values[column_of(cell)] = reading_text(cell.reading, cell.figure->unit) + (error.empty() ? "" : " " + error);
      baseline.values[column_of(cell)] = reading_text(cell.baseline, cell.figure->unit);
    }
    lines.push_back(std::move(own));
    if (has_baseline_) lines.push_back(std::move(baseline));
  }

  void write_with_meanings(const std::string& heading, const std::vector<Page::Row>& lines, Page& page) const {
    Page::Row headings{heading};
    for (const metrics::Figure* column : columns_) headings.values.push_back(column->place.column);
    page.rows(&headings, lines);
    for (const metrics::Figure* column : columns_) {
      if (!column->meaning.empty()) page.note(column->place.column + ": " + column->meaning);
    }
  }

  std::span<const FigureView> cells_;
  bool has_baseline_;
  std::vector<const metrics::Figure*> columns_;
};

void write_figures(std::span<const FigureView> figures, const metrics::Section& section, bool has_baseline,
                   Page& page) {
  LeftOut left_out;
  std::vector<Page::Row> rows;
  for (const FigureView& view : figures) {
    const metrics::Figure& figure = *view.figure;
    if (left_out.take(view, figure.label)) continue;
    rows.push_back(
        {figure.label, value_columns(view.reading, view.baseline, figure.unit, has_baseline), figure.meaning});
  }
  write_lines(rows, has_baseline, page);
  write_names("Unavailable", left_out.unavailable, "", page);
  write_names("Not collected", left_out.not_collected,
              fmt::format(" Record with {}.", analysis::option_that_collects(section)), page);
}

}  // namespace

void write_section(const analysis::SectionView& section, bool has_baseline, Page& page) {
  for (const std::span<const FigureView> part : runs_of(section.figures, &metrics::TablePlace::table)) {
    if (part[0].figure->place.table.empty()) {
      write_figures(part, *section.section, has_baseline, page);
    } else if (section.collected) {
      TableText(part, has_baseline).write(page);
    } else {
      page.note(fmt::format("Its table was not collected. Record with {}.",
                            analysis::option_that_collects(*section.section)));
      break;
    }
  }
}

void write_metrics(std::span<const analysis::MetricView> metrics, bool has_baseline, Page& page) {
  std::vector<Page::Row> rows;
  for (const auto& [metric, baseline] : metrics) {
    rows.push_back({metric.name, value_columns(metric.reading, baseline, metric.unit, has_baseline), metric.remark()});
  }
  write_lines(rows, has_baseline, page);
}

}  // namespace warpglass::cli
