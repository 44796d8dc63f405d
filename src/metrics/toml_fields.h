// A narrow front for toml++, whose header is too slow to compile more than once. Errors name the file and line.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::metrics {

struct TomlFile {
  std::string path;
  std::string text;
};

// Throws an Error that names `argument`.
TomlFile read_toml_file(const std::string& path, std::string_view argument);

// A table whose keys are all known. Every method throws Error for a value of the wrong type.
class TomlFields {
 public:
  // The file's top table.
  TomlFields(const TomlFile& file, const std::vector<std::string>& keys);

  // "FILE:LINE" of the table, or of a value that it has.
  std::string place() const;
  std::string place(std::string_view key) const;

  bool has(std::string_view key) const;
  bool flag(std::string_view key) const;
  // Nothing for a value of any other type.
  std::optional<double> number(std::string_view key) const;
  std::string text(std::string_view key, std::string_view otherwise = "") const;
  std::string required(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  std::vector<TomlFields> tables(std::string_view key, const std::vector<std::string>& keys) const;

  // A table of names that the user chooses, and those names.
  TomlFields names(std::string_view key) const;
  std::vector<std::string> keys() const;

 private:
  struct Table;
  explicit TomlFields(std::shared_ptr<const Table> table) : table_(std::move(table)) {}
  void allow_only(const std::vector<std::string>& keys) const;

  std::shared_ptr<const Table> table_;
};

}  // namespace warpglass::metrics
