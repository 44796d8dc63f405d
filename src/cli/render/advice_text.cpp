#include "cli/render/advice_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cli/render/cell_text.h"
#include "cli/render/page.h"
#include "cli/render/render.h"
#include "cli/render/short_names.h"

namespace warpglass::cli {
namespace {

using analysis::ResultTable;
using analysis::Unit;
using analysis::advise::Advice;
using analysis::advise::Finding;

constexpr size_t kLongestName = 70;
constexpr size_t kPathRows = 8;
constexpr std::string_view kNothingFound = "No fault was found whose fix would save 1% of the time.";
constexpr std::string_view kNothingAnalysed = "There is no advice, and no timeline of GPU work to take it from.";
constexpr std::string_view kEstimates = "Savings are estimates, each for that fix alone, of the steady time.";

bool has_nothing_to_go_by(const Advice& advice) { return advice.findings.empty() && advice.overview.size() == 0; }

std::string short_name(std::string_view name) { return cut_middle(printable(bare_symbol(name)), kLongestName); }

std::string headline(const Finding& finding) {
  if (!finding.saving_ns || *finding.saving_ns <= 0) return std::string(finding.title);
  return fmt::format("{}: would save ~{}{}", finding.title, format_duration(*finding.saving_ns),
                     finding.share ? fmt::format(" ({:.0f}%)", 100 * *finding.share) : "");
}

// `quote` is given the user's own words.
std::string place(const Finding& finding, std::string (*quote)(std::string_view)) {
  std::string text;
  const auto add = [&](std::string_view before, const std::string& words) {
    if (!words.empty()) text += fmt::format("{}{}{}", text.empty() ? "" : ", ", before, quote(words));
  };
  add("", short_name(finding.name));
  add("in range ", cut_middle(printable(finding.range), kLongestName));
  add("at ", finding.source);
  if (finding.process != report::kNull) add("process ", std::to_string(finding.process));
  if (finding.rank != report::kNull) add("rank ", std::to_string(finding.rank));
  return text;
}

std::span<const Finding> first(const Advice& advice, size_t top) {
  return std::span(advice.findings).first(top == 0 ? advice.findings.size() : std::min(top, advice.findings.size()));
}

std::string more_findings(size_t count) { return fmt::format("{} more; --top 0 lists all.", count); }

// The tables that have rows, with the critical path cut short.
std::vector<ResultTable> tables_for_people(const Advice& advice) {
  ResultTable path(advice.critical_path.head());
  for (size_t row = 0; row < std::min(advice.critical_path.size(), kPathRows); ++row)
    path.add_row(advice.critical_path.row(row));
  std::vector<ResultTable> tables = {advice.overview, advice.time, advice.outliers, path, advice.what_if};
  std::erase_if(tables, [](const ResultTable& table) { return table.size() == 0; });
  return tables;
}

// Text that Markdown shows as it is.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!@$").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

// Backticks enough to enclose any in the text.
std::string fence_for(std::string_view text, size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

std::string code(std::string_view text) {
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", printable(text));
}

void write_markdown_table(const ResultTable& table, std::string& out) {
  const std::vector<analysis::ResultColumn>& columns = table.head().columns;
  std::vector<std::vector<std::string>> lines(1 + table.size());
  std::string rule = "|";
  for (size_t column = 0; column < columns.size(); ++column) {
    const Unit unit = columns[column].unit;
    if (columns[column].shown == analysis::Shown::kNever || unit == Unit::kApproximate) continue;
    const bool estimated = column + 1 < columns.size() && columns[column + 1].unit == Unit::kApproximate;
    const bool is_text = unit == Unit::kPlain || unit == Unit::kName || unit == Unit::kSymbol;
    rule += is_text ? "---|" : "--:|";
    lines[0].push_back(columns[column].heading);
    for (size_t row = 0; row < table.size(); ++row) {
      const std::string text = cell_text(table.row(row)[column], unit);
      lines[row + 1].push_back(escaped((estimated ? "~" : "") + (unit == Unit::kSymbol ? short_name(text) : text)));
    }
  }
  out += fmt::format("\n### {}\n\n", table.head().title);
  for (const std::vector<std::string>& cells : lines) {
    for (const std::string& cell : cells) out += fmt::format("| {} ", cell);
    out += "|\n";
    if (&cells == &lines.front()) out += rule + '\n';
  }
  for (const std::string& note : table.notes()) out += fmt::format("\n{}\n", escaped(note));
}

}  // namespace

void write_findings(std::span<const Finding> findings, size_t left_out, Output& output) {
  Page page(output);
  page.heading("What to fix first");
  if (findings.empty()) page.note(kNothingFound);
  for (const Finding& finding : findings) {
    page.sentence(fmt::format("{}. {}", &finding - findings.data() + 1, headline(finding)));
    const std::string where = place(finding, [](std::string_view words) { return std::string(words); });
    std::vector<Page::Row> rows = {{"Why", {}, finding.evidence}, {"Try", {}, finding.change}};
    if (!where.empty()) rows.insert(rows.begin(), {"Where", {}, where});
    page.rows(nullptr, rows);
  }
  if (left_out > 0) page.sentence(more_findings(left_out));
}

void write_advice_text(const Advice& advice, size_t top, Output& output) {
  const auto writer = text_writer(output);
  const std::vector<ResultTable> tables = tables_for_people(advice);
  for (const ResultTable& table : tables) table.send_to(*writer);
  writer->finish();

  Page page(output);
  if (!tables.empty()) page.blank_line();
  if (has_nothing_to_go_by(advice)) {
    Page(output).note(kNothingAnalysed);
  } else {
    write_findings(first(advice, top), advice.findings.size() - first(advice, top).size(), output);
  }
  if (!advice.findings.empty()) page.sentence(kEstimates);
  if (advice.gaps.empty()) return;
  page.blank_line();
  page.heading("Missing data");
  for (const analysis::advise::Gap& gap : advice.gaps) {
    page.sentence(gap.what);
    if (!gap.command.empty()) output.buffer() += fmt::format("  {}\n", printable(gap.command));  // whole, to be copied
  }
}

void write_advice_markdown(const Advice& advice, size_t top, std::span<const report::Warning> warnings,
                           Output& output) {
  std::string& out = output.buffer();
  out += fmt::format("## What to fix first\n\n{}\n", has_nothing_to_go_by(advice) ? kNothingAnalysed
                                                     : advice.findings.empty()    ? kNothingFound
                                                                                  : kEstimates);
  for (const report::Warning& warning : warnings) out += fmt::format("\n> **Warning:** {}\n", escaped(warning.message));
  const std::span<const Finding> findings = first(advice, top);
  for (const Finding& finding : findings) {
    out += fmt::format("\n### {}. {}\n\n", &finding - findings.data() + 1, escaped(headline(finding)));
    if (const std::string where = place(finding, code); !where.empty()) out += fmt::format("- **Where:** {}\n", where);
    out += fmt::format("- **Why:** {}\n- **Try:** {}\n", escaped(finding.evidence), escaped(finding.change));
  }
  if (findings.size() < advice.findings.size())
    out += fmt::format("\n{}\n", more_findings(advice.findings.size() - findings.size()));
  if (!advice.gaps.empty()) out += "\n### Missing data\n";
  for (const analysis::advise::Gap& gap : advice.gaps) {
    out += fmt::format("\n{}\n", escaped(gap.what));
    if (!gap.command.empty())
      out += fmt::format("\n{0}sh\n{1}\n{0}\n", fence_for(gap.command, 3), printable(gap.command));
  }
  for (const ResultTable& table : tables_for_people(advice)) write_markdown_table(table, out);
}

}  // namespace warpglass::cli
