#pragma once

#include <string>
#include <string_view>

#include "analysis/result_table.h"

namespace warpglass::exporter {

// Builds one JSON object. A member whose value is NULL is left out. Keys must need no escapes.
class JsonObject {
 public:
  JsonObject& add(std::string_view key, int64_t value);
  JsonObject& add(std::string_view key, std::string_view value);
  JsonObject& add(std::string_view key, const JsonObject& value) { return add_json(key, value.json()); }
  JsonObject& add_cell(std::string_view key, const analysis::Cell& value);
  JsonObject& add_microseconds(std::string_view key, int64_t ns);
  JsonObject& add_json(std::string_view key, std::string_view json);

  // Without the braces.
  const std::string& members() const { return members_; }
  std::string json() const { return '{' + members_ + '}'; }

 private:
  std::string& after_key(std::string_view key);

  std::string members_;
};

}  // namespace warpglass::exporter
