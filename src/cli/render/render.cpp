#include "cli/render/render.h"

#include "base/error.h"
#include "base/text.h"

namespace warpglass::cli {

void format_option(Arguments& arguments, std::string& target) {
  target = "text";
  arguments.option("--format", "text|csv|json", target, "Text by default");
}

Format parse_format(std::string_view name) {
  if (name == "text") return Format::kText;
  if (name == "csv") return Format::kCsv;
  if (name == "json") return Format::kJson;
  throw Error("--format: '{}' is not a format; use text, csv or json", name);
}

std::unique_ptr<TableWriter> table_writer(Format format, Tables tables, Output& output) {
  if (format == Format::kCsv) return csv_writer(tables, output);
  if (format == Format::kJson) return json_writer(tables, output);
  return text_writer(output);
}

analysis::ResultTable warnings_table(std::span<const report::Warning> warnings) {
  analysis::ResultTable table({"warnings", "", {{"code"}, {"message"}, {"incomplete", analysis::Unit::kFlag}}});
  for (const report::Warning& warning : warnings) {
    table.add_row({warning.code, warning.message, int64_t{warning.incomplete ? 1 : 0}});
  }
  return table;
}

void mark_missing_data(std::span<const report::Warning> warnings, Output& output) {
  std::string codes;
  for (const report::Warning& warning : warnings) {
    if (warning.incomplete) codes += (codes.empty() ? "" : ", ") + printable(warning.code);
  }
  if (!codes.empty() && !output.is_terminal()) output.buffer() += fmt::format("\nData is missing ({}).\n", codes);
}

void print_warnings(std::span<const report::Warning> warnings) {
  for (const report::Warning& warning : warnings) tell("warning: " + warning.message);
}

}  // namespace warpglass::cli
