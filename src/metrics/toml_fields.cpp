#include "metrics/toml_fields.h"

#include <fcntl.h>
#include <unistd.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

std::string place_of(const toml::node& node) {
  return fmt::format("{}:{}", node.source().path ? *node.source().path : "", node.source().begin.line);
}

toml::table parse(const TomlFile& file) {
  try {
    return toml::parse(file.text, std::string_view(file.path));
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: not valid TOML: {}", file.path, error.source().begin.line, error.description());
  }
}

std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) throw Error("{}: {} must be text in quotes", place_of(node), key);
  return node.as_string()->get();
}

const toml::array& list_in(const toml::table& table, std::string_view key, std::string_view form) {
  static const toml::array kNone;
  if (!table.contains(key)) return kNone;
  if (!table[key].is_array()) throw Error("{}: {} must be {}", place_of(*table.get(key)), key, form);
  return *table[key].as_array();
}

}  // namespace

// It may be a pipe, so its size is not known before.
TomlFile read_toml_file(const std::string& path, std::string_view argument) {
  constexpr size_t kLargest = size_t{1} << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block{};
  ssize_t size = -1;
  while (file && text.size() <= kLargest && (size = read(file.get(), block.data(), block.size())) > 0) {
    text.append(block.data(), static_cast<size_t>(size));
  }
  if (size < 0) throw Error("{}: cannot read {}: {}", argument, path, errno_text(errno));
  if (text.size() > kLargest) throw Error("{}: {} is over 1 MiB, which is past the limit for TOML", argument, path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error("{}: {} is UTF-16; save it as UTF-8", argument, path);
  }
  return {path, std::move(text)};
}

struct TomlFields::Table {
  std::shared_ptr<const toml::table> document;
  const toml::table& fields;

  TomlFields inner(const toml::table& table) const {
    return TomlFields(std::make_shared<Table>(Table{document, table}));
  }
};

TomlFields::TomlFields(const TomlFile& file, const std::vector<std::string>& keys) {
  const auto document = std::make_shared<const toml::table>(parse(file));
  table_ = std::make_shared<Table>(Table{document, *document});
  allow_only(keys);
}

void TomlFields::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, node] : table_->fields) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    throw Error("{}: unknown key '{}'{}", place_of(node), key.str(),
                suggestion(near_matches(key.str(), keys), "write " + listed(keys, "or")));
  }
}

std::string TomlFields::place() const { return place_of(table_->fields); }
std::string TomlFields::place(std::string_view key) const {
  return has(key) ? place_of(*table_->fields.get(key)) : place();
}
bool TomlFields::has(std::string_view key) const { return table_->fields.contains(key); }

bool TomlFields::flag(std::string_view key) const {
  if (has(key) && !table_->fields[key].is_boolean())
    throw Error("{}: {} must be true or false, without quotes", place(key), key);
  return table_->fields[key].value_or(false);
}

std::optional<double> TomlFields::number(std::string_view key) const {
  if (const auto* integer = table_->fields[key].as_integer()) return static_cast<double>(integer->get());
  const auto* real = table_->fields[key].as_floating_point();
  return real == nullptr ? std::nullopt : std::optional(real->get());
}

std::string TomlFields::text(std::string_view key, std::string_view otherwise) const {
  return has(key) ? text_of(*table_->fields.get(key), key) : std::string(otherwise);
}

std::string TomlFields::required(std::string_view key) const {
  std::string found = text(key);
  if (found.empty()) throw Error("{}: '{}' is missing", place(), key);
  return found;
}

std::vector<std::string> TomlFields::texts(std::string_view key) const {
  std::vector<std::string> found;
  for (const toml::node& node : list_in(table_->fields, key, "a list in brackets")) found.push_back(text_of(node, key));
  return found;
}

std::vector<TomlFields> TomlFields::tables(std::string_view key, const std::vector<std::string>& keys) const {
  std::vector<TomlFields> found;
  for (const toml::node& node : list_in(table_->fields, key, "in double brackets")) {
    if (!node.is_table()) throw Error("{}: write each {} as [[{}]]", place_of(node), key, key);
    found.emplace_back(table_->inner(*node.as_table())).allow_only(keys);
  }
  return found;
}

TomlFields TomlFields::names(std::string_view key) const {
  static const toml::table kNone;
  if (!has(key)) return table_->inner(kNone);
  if (!table_->fields[key].is_table()) throw Error("{}: write {} as [{}]", place(key), key, key);
  return table_->inner(*table_->fields[key].as_table());
}

std::vector<std::string> TomlFields::keys() const {
  std::vector<std::string> found;
  for (const auto& [key, node] : table_->fields) found.emplace_back(key.str());
  return found;
}

}  // namespace warpglass::metrics
