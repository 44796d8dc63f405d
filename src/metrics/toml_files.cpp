#include "metrics/toml_files.h"

#include <algorithm>

#include "base/error.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

bool is_identifier(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, allowed) && !looks_like_metric(name);
}

std::string identifier(const TomlFields& fields, std::string_view key) {
  std::string name = fields.required(key);
  if (is_identifier(name)) return name;
  throw Error("{}: {} '{}' must be letters, digits and single underscores, as in l2_reads", fields.place(), key, name);
}

void add_figure(const TomlFields& figure, WrittenSection& section) {
  const bool repeats = !figure.text("same_as").empty();
  const std::string id = identifier(figure, repeats ? "same_as" : "id");
  const std::string bound = figure.text("bound");
  if (!bound.empty() && bound != "compute" && bound != "memory") {
    throw Error("{}: bound must be \"compute\" or \"memory\"", figure.place());
  }
  if (!bound.empty() && !repeats && figure.text("unit") != "share") {
    throw Error("{}: bound needs unit = \"share\", and a formula that gives a share of the peak from 0 to 1",
                figure.place());
  }
  const std::string label = figure.text("label", repeats ? "" : id);
  section.figures.push_back(
      {{id, label, figure.text("unit"), figure.text("meaning"), bound, figure.text("limit", label)},
       repeats,
       figure.place()});
  if (!repeats)
    section.definitions.push_back({id, figure.required("formula"), figure.text("fallback"), figure.place()});
}

std::string fill_in(std::string formula, const TomlFields& row) {
  for (const auto& [blank, key] : {std::pair<std::string_view, const char*>{"{row}", "id"}, {"{of}", "of"}}) {
    for (size_t at = formula.find(blank); at != std::string::npos; at = formula.find(blank, at)) {
      const std::string text = row.required(key);
      formula.replace(at, blank.size(), text);
      at += text.size();
    }
  }
  return formula;
}

// Each cell is a figure, ROW_COLUMN. Its formula is the row's for that column, or else the column's.
void add_table(const TomlFields& table, WrittenSection& section) {
  const std::vector<TomlFields> columns =
      table.tables("column", {"id", "label", "unit", "formula", "fallback", "meaning"});
  std::vector<std::string> row_keys = {"id", "label", "of", "meaning"};
  for (const TomlFields& column : columns) row_keys.push_back(identifier(column, "id"));
  for (const TomlFields& row : table.tables("row", row_keys)) {
    for (const TomlFields& column : columns) {
      const std::string formula = row.text(column.text("id"), column.text("formula"));
      if (formula.empty()) continue;
      const TablePlace place{table.required("heading"), row.text("label", row.text("id")), row.text("meaning"),
                             column.text("label", column.text("id")), table.flag("ranked")};
      const std::string id = identifier(row, "id") + "_" + column.text("id");
      section.figures.push_back({{.id = id,
                                  .label = place.row + ": " + place.column,
                                  .unit = column.text("unit"),
                                  .meaning = column.text("meaning"),
                                  .place = place},
                                 false,
                                 row.place()});
      std::string fallback = column.text("fallback");
      if (row.text("of").empty() && fallback.find("{of}") != std::string::npos) fallback.clear();
      section.definitions.push_back({id, fill_in(formula, row), fill_in(fallback, row), row.place()});
    }
  }
}

}  // namespace

WrittenSection read_section(const TomlFile& file) {
  const TomlFields top(file, {"name", "aliases", "title", "meaning", "set", "terms", "figure", "table"});
  WrittenSection section;
  section.text = {identifier(top, "name"), top.texts("aliases"), top.text("title", top.text("name")),
                  top.text("meaning"), top.text("set").empty() ? Set::kNone : parse_set(top.text("set"))};
  const TomlFields terms = top.names("terms");
  for (const std::string& name : terms.keys())
    section.definitions.push_back({name, terms.text(name), "", terms.place(name)});
  for (const TomlFields& figure :
       top.tables("figure", {"id", "label", "unit", "formula", "fallback", "meaning", "bound", "limit", "same_as"})) {
    add_figure(figure, section);
  }
  for (const TomlFields& table : top.tables("table", {"heading", "ranked", "column", "row"})) add_table(table, section);
  if (section.figures.empty()) throw Error("{}: the section has no [[figure]]", file.path);
  return section;
}

std::vector<WrittenName> read_nvprof_names(const TomlFile& file) {
  const TomlFields top(file, {"names", "without_counterpart"});
  std::vector<WrittenName> names;
  const TomlFields defined = top.names("names");
  for (const std::string& name : defined.keys()) {
    const std::vector<std::string> unit_and_formula = defined.texts(name);
    names.push_back({{name, unit_and_formula.at(1), "", defined.place(name)}, unit_and_formula[0]});
  }
  const TomlFields others = top.names("without_counterpart");
  for (const std::string& name : others.keys()) names.push_back({.definition = {name}, .nearest = others.text(name)});
  return names;
}

}  // namespace warpglass::metrics
