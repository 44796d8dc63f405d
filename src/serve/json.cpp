#include "serve/json.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/plain_text.h"
#include "report/warnings.h"

namespace warpglass::serve {
namespace {

using analysis::Shown;
using analysis::Unit;

std::string_view name_of(Unit unit) {
  switch (unit) {
    case Unit::kPlain:
      return "plain";
    case Unit::kName:
      return "name";
    case Unit::kSymbol:
      return "symbol";
    case Unit::kCount:
      return "count";
    case Unit::kDuration:
      return "duration";
    case Unit::kInstant:
      return "instant";
    case Unit::kBytes:
      return "bytes";
    case Unit::kBytesPerSecond:
      return "bytes_per_second";
    case Unit::kFlops:
      return "flops";
    case Unit::kNumber:
      return "number";
    case Unit::kShare:
      return "share";
    case Unit::kFlag:
      return "flag";
    case Unit::kApproximate:
      return "approximate";
    case Unit::kCode:
      return "code";
  }
  return "plain";
}

std::string_view name_of(Shown shown) {
  if (shown == Shown::kAlways) return "always";
  return shown == Shown::kIfRoom ? "if_room" : "never";
}

template <class Number>
Json& write_number(Json& json, Number number) {
  std::array<char, 32> digits;
  return json.raw({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

}  // namespace

Json& Json::raw(std::string_view json) {
  if (needs_comma_) out_ += ',';
  out_ += json;
  needs_comma_ = true;
  return *this;
}

Json& Json::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

Json& Json::close(char bracket) {
  out_ += bracket;
  needs_comma_ = true;
  return *this;
}

Json& Json::key(std::string_view name) {
  value(name);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

Json& Json::value(std::string_view text) {
  raw("");
  append_json_string(out_, text);
  return *this;
}

Json& Json::value(double real) { return std::isfinite(real) ? write_number(*this, real) : null(); }

Json& Json::integer(int64_t number) { return write_number(*this, number); }

Json& Json::cell(const analysis::Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell)) return value(*number);
  if (const auto* real = std::get_if<double>(&cell)) return value(*real);
  if (const auto* text = std::get_if<std::string_view>(&cell)) return value(*text);
  return null();
}

Json& Json::table(const analysis::ResultTable& table) {
  const analysis::TableHead& head = table.head();
  begin_object().field("title", head.title).field("sideways", head.sideways).key("columns").begin_array();
  for (const analysis::ResultColumn& column : head.columns) {
    begin_object().field("name", column.name).field("heading", column.heading.empty() ? column.name : column.heading);
    field("unit", name_of(column.unit)).field("shown", name_of(column.shown)).end_object();
  }
  end_array().key("rows").begin_array();
  for (size_t row = 0; row < table.size(); ++row) {
    begin_array();
    for (const analysis::Cell& one : table.row(row)) cell(one);
    end_array();
  }
  return end_array().key("notes").array(table.notes()).end_object();
}

Json& Json::tables(std::span<const analysis::ResultTable> tables) {
  begin_object();
  for (const analysis::ResultTable& one : tables) key(one.head().name).table(one);
  return end_object();
}

Json& Json::warnings(std::span<const report::Warning> warnings) {
  begin_array();
  for (const report::Warning& warning : warnings) {
    begin_object().field("code", warning.code).field("message", warning.message);
    field("incomplete", warning.incomplete).end_object();
  }
  return end_array();
}

}  // namespace warpglass::serve
