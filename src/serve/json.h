// Writing a route's answer.
//
//   Json json;
//   json.begin_object().field("name", name).key("starts").array(starts).key("tables").tables(tables).end_object();
//   return json.take();
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analysis/result_table.h"

namespace warpglass::report {
struct Warning;
}

namespace warpglass::serve {

class Json {
 public:
  Json& begin_object() { return open('{'); }
  Json& end_object() { return close('}'); }
  Json& begin_array() { return open('['); }
  Json& end_array() { return close(']'); }
  Json& key(std::string_view name);

  Json& null() { return raw("null"); }
  Json& value(std::string_view text);
  Json& value(double real);  // null unless it is finite
  template <std::integral T>
  Json& value(T number) {
    if constexpr (std::same_as<T, bool>) return raw(number ? "true" : "false");
    return integer(static_cast<int64_t>(number));
  }
  Json& cell(const analysis::Cell& cell);
  Json& raw(std::string_view json);

  template <class T>
  Json& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }
  template <class Range>
  Json& array(const Range& values) {
    begin_array();
    for (const auto& one : values) value(one);
    return end_array();
  }

  // As viewer/src/data/table.ts reads it, with units, headings and notes.
  Json& table(const analysis::ResultTable& table);
  // An object of those, by their names.
  Json& tables(std::span<const analysis::ResultTable> tables);

  Json& warnings(std::span<const report::Warning> warnings);

  size_t size() const { return out_.size(); }
  std::string take() { return std::move(out_); }

 private:
  Json& integer(int64_t number);
  Json& open(char bracket);
  Json& close(char bracket);

  std::string out_;
  bool needs_comma_ = false;
};

// The whole answer of a route that gives only tables.
inline std::string tables_json(std::span<const analysis::ResultTable> tables) { return Json().tables(tables).take(); }

}  // namespace warpglass::serve
