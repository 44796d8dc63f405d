#include "formats/import/text/csv_table.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/words.h"

namespace warpglass::importer {
namespace {

constexpr size_t kMostColumns = 100'000;
constexpr size_t kBytesAhead = size_t{8} << 20;
constexpr int kMostLinesInARow = 50;

constexpr auto kKeyColumns = std::to_array<std::string_view>({"Kernel Name", "Kernel", "Name"});
// What looks like a number in these is not printed by the locale.
constexpr auto kWordColumns = std::to_array<std::string_view>(
    {"CC", "Host Name", "Process Name", "Kernel Name", "Kernel", "Name", "Kernel Time", "Rule Description",
     "Block Size", "Grid Size", "Metric Description", "Estimated Speedup"});

std::string key_of(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return key;
}

// From after the opening quote. Neither profiler escapes a quote in a name, so one ends the cell only if the cell's end
// follows it. False if none does.
bool take_quoted(std::string_view& rest, char delimiter, std::string& cell) {
  for (;;) {
    const size_t quote = rest.find('"');
    cell += rest.substr(0, quote);
    if (quote == rest.npos) return false;
    rest.remove_prefix(quote + 1);
    const size_t next = rest.find_first_not_of(' ');
    if (next == rest.npos || rest[next] == delimiter) return true;
    cell += '"';
    if (rest.starts_with('"')) rest.remove_prefix(1);
  }
}

// False if the last cell's quotes are left open.
bool split(std::string_view rest, char delimiter, std::vector<std::string>& cells) {
  cells.clear();
  while (cells.size() < kMostColumns) {
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    std::string cell;
    const bool quoted = rest.starts_with('"');
    if (quoted) rest.remove_prefix(1);
    const bool closed = !quoted || take_quoted(rest, delimiter, cell);
    const size_t end = rest.find(delimiter);
    cells.emplace_back(trimmed(quoted ? std::string_view(cell) : rest.substr(0, end)));
    if (!closed || end == rest.npos) return closed;
    rest.remove_prefix(end + 1);
  }
  return true;
}

}  // namespace

std::optional<CsvHeader> CsvHeader::parse(std::string_view line) {
  constexpr size_t kFewestColumns = 3;
  const std::string lower = lower_case(line);
  if (lower.find("kernel") == std::string::npos && lower.find("duration") == std::string::npos &&
      lower.find("calls") == std::string::npos) {
    return std::nullopt;
  }
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvHeader header{delimiter};
    if (line.find(delimiter) == line.npos || !split(line, delimiter, header.names)) continue;
    std::ranges::transform(header.names, std::back_inserter(header.keys), key_of);
    const auto is_column = [&](std::string_view name) { return header.has(name); };
    const bool has_data = std::ranges::any_of(header.keys, [](const std::string& key) {
      return key == "id" || key == "device" || key == "duration" || key == "calls" || key == "metricname";
    });
    if (header.keys.size() >= kFewestColumns && has_data && std::ranges::any_of(kKeyColumns, is_column)) return header;
  }
  return std::nullopt;
}

size_t CsvHeader::find(std::string_view name) const {
  const auto found = std::ranges::find(keys, key_of(name));
  return found == keys.end() ? kAbsent : found - keys.begin();
}

CsvTable::CsvTable(Lines& lines, CsvHeader header, size_t last_needed, RunBuilder& run)
    : lines_(lines),
      header_(std::move(header)),
      last_needed_(last_needed),
      run_(run),
      remarks_(lines.remarks()),
      numbers_(header_.delimiter) {
  std::set<size_t> words;
  for (const std::string_view name : kWordColumns) words.insert(header_.find(name));
  for (size_t column = 0; column < header_.names.size(); ++column) {
    if (!words.contains(column) && header_.names[column].find("version") == std::string::npos) {
      number_columns_.push_back(column);
    }
  }
  lines_.advance();
  read_ahead();
  if (ahead_.empty()) run_.note("no_rows", run_.input().path + " has a header with no rows under it");
}

bool CsvTable::accept(const CsvRow& row, bool is_cut) {
  const bool looks_like_row = row.cells.size() > std::max<size_t>(2, last_needed_ / 2);
  if (is_cut && (looks_like_row || lines_.text().starts_with('"') || !split_quantity(row[0]).first.empty())) {
    run_.note_cut_short();
    return false;
  }
  if (std::ranges::all_of(row.cells, &std::string::empty)) return false;
  if (row.cells.size() <= last_needed_) {
    if (looks_like_row && lines_.text().find('"') != std::string::npos) run_.count_unreadable();
    return false;
  }
  const auto extra = row.cells.begin() + static_cast<ptrdiff_t>(std::min(row.cells.size(), header_.names.size()));
  if (std::all_of(extra, row.cells.end(), std::mem_fn(&std::string::empty))) return true;
  if (lines_.text().find('"') == std::string::npos && split_quantity(row[0]).first.empty()) return false;
  throw Error(
      "line {} has {} cells, and the header {}: a name or a number in it has a '{}' without quotes. If that is a "
      "decimal comma, write the file again with LC_ALL=C set",
      row.line, row.cells.size(), header_.names.size(), header_.delimiter);
}

void CsvTable::read_row() {
  CsvRow row{lines_.number()};
  std::string text = lines_.text();
  bool closed = split(text, header_.delimiter, row.cells);
  // Advice can run over several lines.
  for (int lines = 1; !closed && row.cells.size() > 2 && !lines_.is_open() && lines < kMostLinesInARow; ++lines) {
    lines_.advance();
    closed = split(text += '\n' + lines_.text(), header_.delimiter, row.cells);
  }
  if (accept(row, lines_.is_open() && (!closed || row.cells.size() <= last_needed_))) {
    for (const size_t column : number_columns_) numbers_.learn(row[column]);
    ahead_.push_back(std::move(row));
  }
  lines_.advance();
}

void CsvTable::read_ahead() {
  for (size_t bytes = 0; bytes < kBytesAhead && !ended_;) {
    ended_ = lines_.at_end() || CsvHeader::parse(lines_.text()).has_value();
    if (ended_) return;
    const size_t before = ahead_.size();
    const size_t size = lines_.text().size();
    read_row();
    if (ahead_.size() > before) bytes += size + ahead_.back().cells.size() * sizeof(std::string);
  }
}

CsvRow CsvTable::take_units(size_t key) {
  CsvRow units;
  for (; !ahead_.empty() && ahead_.front()[key].empty(); ahead_.pop_front()) {
    const auto is_number = [](std::string_view cell) { return !split_quantity(cell).first.empty(); };
    if (std::ranges::any_of(ahead_.front().cells, is_number)) break;
    units = std::move(ahead_.front());
  }
  return units;
}

void CsvTable::for_each(const std::function<void(const CsvRow&)>& visit) {
  for (; !ahead_.empty() || !ended_; read_ahead()) {
    for (; !ahead_.empty(); ahead_.pop_front()) {
      try {
        visit(ahead_.front());
      } catch (const Error& error) {
        throw Error("line {}: {}", ahead_.front().line, error.what());
      }
    }
  }
}

}  // namespace warpglass::importer
