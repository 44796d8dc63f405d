#include "metrics/toml_files.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

toml::table parse(const TomlFile& file) {
  try {
    return toml::parse(file.text, std::string_view(file.path));
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: not valid TOML: {}", file.path, error.source().begin.line, error.description());
  }
}

std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) throw Error("{}: {} must be text in quotes", place_of(node.source()), key);
  return node.as_string()->get();
}

bool is_identifier(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, allowed) && !looks_like_metric(name);
}

// A TOML table whose keys are all known.
class Fields {
 public:
  Fields(const toml::table& table, const std::vector<std::string>& keys) : table_(table) {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(keys, key.str()) > 0) continue;
      throw Error("{}: unknown key '{}'{}", place_of(node.source()), key.str(),
                  suggestion(near_matches(key.str(), keys), "write " + listed(keys, "or")));
    }
  }

  std::string place() const { return place_of(table_.source()); }
  bool flag(std::string_view key) const { return table_[key].value_or(false); }

  std::string text(std::string_view key, std::string_view otherwise = "") const {
    return table_.contains(key) ? text_of(*table_.get(key), key) : std::string(otherwise);
  }

  std::string required(std::string_view key) const {
    std::string found = text(key);
    if (found.empty()) throw Error("{}: '{}' is missing", place(), key);
    return found;
  }

  std::string identifier(std::string_view key) const {
    std::string name = required(key);
    if (is_identifier(name)) return name;
    throw Error("{}: {} '{}' must be letters, digits and single underscores, as in l2_reads", place(), key, name);
  }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> found;
    for (const toml::node& node : list(key, "a list in brackets")) found.push_back(text_of(node, key));
    return found;
  }

  std::vector<Fields> tables(std::string_view key, const std::vector<std::string>& keys) const {
    std::vector<Fields> found;
    for (const toml::node& node : list(key, "in double brackets")) {
      if (!node.is_table()) throw Error("{}: write each {} as [[{}]]", place_of(node.source()), key, key);
      found.emplace_back(*node.as_table(), keys);
    }
    return found;
  }

  // A table of names that the user chooses.
  const toml::table& names(std::string_view key) const {
    static const toml::table kNone;
    if (!table_.contains(key)) return kNone;
    if (!table_[key].is_table()) throw Error("{}: write {} as [{}]", place_of(table_.get(key)->source()), key, key);
    return *table_[key].as_table();
  }

 private:
  const toml::array& list(std::string_view key, std::string_view form) const {
    static const toml::array kNone;
    if (!table_.contains(key)) return kNone;
    if (!table_[key].is_array()) throw Error("{}: {} must be {}", place_of(table_.get(key)->source()), key, form);
    return *table_[key].as_array();
  }

  const toml::table& table_;
};

void add_figure(const Fields& figure, WrittenSection& section) {
  const bool repeats = !figure.text("same_as").empty();
  const std::string id = figure.identifier(repeats ? "same_as" : "id");
  const std::string bound = figure.text("bound");
  if (!bound.empty() && bound != "compute" && bound != "memory") {
    throw Error("{}: bound must be \"compute\" or \"memory\"", figure.place());
  }
  const std::string label = figure.text("label", repeats ? "" : id);
  section.figures.push_back(
      {{id, label, figure.text("unit"), figure.text("meaning"), bound, figure.text("limit", label)},
       repeats,
       figure.place()});
  if (!repeats)
    section.definitions.push_back({id, figure.required("formula"), figure.text("fallback"), figure.place()});
}

std::string fill_in(std::string formula, const Fields& row) {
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
void add_table(const Fields& table, WrittenSection& section) {
  const std::vector<Fields> columns = table.tables("column", {"id", "label", "unit", "formula", "fallback", "meaning"});
  std::vector<std::string> row_keys = {"id", "label", "of", "meaning"};
  for (const Fields& column : columns) row_keys.push_back(column.identifier("id"));
  for (const Fields& row : table.tables("row", row_keys)) {
    for (const Fields& column : columns) {
      const std::string formula = row.text(column.text("id"), column.text("formula"));
      if (formula.empty()) continue;
      const TablePlace place{table.required("heading"), row.text("label", row.text("id")), row.text("meaning"),
                             column.text("label", column.text("id")), table.flag("ranked")};
      const std::string id = row.identifier("id") + "_" + column.text("id");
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
  const toml::table document = parse(file);
  const Fields top(document, {"name", "aliases", "title", "meaning", "set", "terms", "figure", "table"});
  WrittenSection section;
  section.text = {top.identifier("name"), top.texts("aliases"), top.text("title", top.text("name")),
                  top.text("meaning"), top.text("set").empty() ? Set::kNone : parse_set(top.text("set"))};
  for (const auto& [name, formula] : top.names("terms")) {
    section.definitions.push_back({std::string(name.str()), text_of(formula, name), "", place_of(formula.source())});
  }
  for (const Fields& figure :
       top.tables("figure", {"id", "label", "unit", "formula", "fallback", "meaning", "bound", "limit", "same_as"})) {
    add_figure(figure, section);
  }
  for (const Fields& table : top.tables("table", {"heading", "ranked", "column", "row"})) add_table(table, section);
  if (section.figures.empty()) throw Error("{}: the section has no [[figure]]", file.path);
  return section;
}

std::vector<WrittenName> read_nvprof_names(const TomlFile& file) {
  const toml::table document = parse(file);
  const Fields top(document, {"names", "without_counterpart"});
  std::vector<WrittenName> names;
  for (const auto& [name, node] : top.names("names")) {
    const toml::array& unit_and_formula = *node.as_array();
    names.push_back({{std::string(name.str()), text_of(unit_and_formula[1], name), "", place_of(node.source())},
                     text_of(unit_and_formula[0], name)});
  }
  for (const auto& [name, nearest] : top.names("without_counterpart")) {
    names.push_back({.definition = {std::string(name.str())}, .nearest = text_of(nearest, name)});
  }
  return names;
}

}  // namespace warpglass::metrics
