// JSON that is put together from the inside out.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/plain_text.h"

namespace warpglass::check {

class JsonValue {
 public:
  JsonValue() : text_("null") {}
  JsonValue(std::string_view text) { append_json_string(text_, text); }
  JsonValue(const std::string& text) : JsonValue(std::string_view(text)) {}
  JsonValue(const char* text) : JsonValue(std::string_view(text)) {}
  JsonValue(bool flag) : text_(flag ? "true" : "false") {}
  JsonValue(std::integral auto number) : text_(std::to_string(number)) {}
  template <class T>
  JsonValue(const std::optional<T>& value) : JsonValue(value ? JsonValue(*value) : JsonValue()) {}

  // As the value of a member, it leaves that member out.
  static JsonValue absent() { return raw(""); }

  static JsonValue object(std::initializer_list<std::pair<std::string_view, JsonValue>> members) {
    std::string text;
    for (const auto& [name, value] : members) {
      if (!value.text_.empty()) text += (text.empty() ? "" : ", ") + JsonValue(name).text_ + ": " + value.text_;
    }
    return raw('{' + text + '}');
  }

  // Absent items are left out. With `on_lines`, each item begins a line.
  template <class Range, class Convert>
  static JsonValue array(const Range& items, Convert convert, bool on_lines = false) {
    std::string text;
    for (const auto& item : items) {
      const JsonValue& value = convert(item);
      if (value.text_.empty()) continue;
      if (!text.empty()) text += on_lines ? "," : ", ";
      text += (on_lines ? "\n  " : "") + value.text_;
    }
    return raw('[' + text + (on_lines && !text.empty() ? "\n]" : "]"));
  }

  template <class Range = std::initializer_list<JsonValue>>
  static JsonValue array(const Range& items) {
    return array(items, [](const auto& item) { return JsonValue(item); });
  }

  const std::string& text() const { return text_; }

 private:
  static JsonValue raw(std::string text) {
    JsonValue value;
    value.text_ = std::move(text);
    return value;
  }

  std::string text_;
};

}  // namespace warpglass::check
