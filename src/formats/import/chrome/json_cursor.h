// Reads JSON in place, without building it. JSON libraries refuse what traces really hold: an end in mid-event, names
// with unescaped quotes or backslashes, and bytes that are not UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/import/chrome/json_search.h"

namespace warpglass::importer {

struct JsonValue {
  enum class Kind : uint8_t { kAbsent, kLiteral, kString, kEscapedString, kContainer };

  std::string_view raw;  // without a string's quotes
  Kind kind = Kind::kAbsent;

  bool is_string() const { return kind == Kind::kString || kind == Kind::kEscapedString; }
  // The same with its escapes undone. If one of them is not valid, none was meant as one.
  std::string unescaped() const;
};

// The text must be followed by kJsonPadding NULs. A method that fails leaves the cursor where the trouble is.
class JsonCursor {
 public:
  // A loose cursor ends a string only at a quote that the next member follows.
  enum class Mode : uint8_t { kStrict, kLoose };
  explicit JsonCursor(const char* at, Mode mode = Mode::kStrict) : at_(at), mode_(mode) {}

  const char* position() const { return at_; }
  char peek() { return *(at_ = skip_space(at_)); }
  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  bool key(std::string_view& name) {
    JsonValue text;
    if (!take('"') || !string(text)) return false;
    name = text.raw;
    return take(':');
  }

  bool value(JsonValue& found) {
    if (take('"')) return mode_ == Mode::kStrict ? string(found) : loose_string(found);
    const char* begin = at_;
    const bool nests = *at_ == '{' || *at_ == '[';
    if (!nests) at_ = end_of_literal(at_);
    if (nests && !(mode_ == Mode::kStrict ? skip_container() : skip_loose_container())) return false;
    found = {{begin, at_}, nests ? JsonValue::Kind::kContainer : JsonValue::Kind::kLiteral};
    return at_ != begin;
  }

  // Calls `visit` with the key and value of each member.
  template <class Visit>
  bool object(Visit visit) {
    if (!take('{')) return false;
    while (!take('}')) {
      std::string_view name;
      JsonValue found;
      if (!key(name) || !value(found)) return false;
      visit(name, found);
      if (!take(',')) return take('}');
    }
    return true;
  }

  template <class Visit>
  bool array(Visit visit) {
    if (!take('[')) return false;
    while (!take(']')) {
      JsonValue found;
      if (!value(found)) return false;
      visit(found);
      if (!take(',')) return take(']');
    }
    return true;
  }

 private:
  // From after the opening quote.
  bool string(JsonValue& found) {
    const char* begin = at_;
    found.kind = JsonValue::Kind::kString;
    for (at_ = end_of_plain_text(at_); *at_ == '\\'; at_ = end_of_plain_text(at_)) {
      found.kind = JsonValue::Kind::kEscapedString;
      at_ += at_[1] == '\0' ? 1 : 2;
    }
    if (*at_ != '"') return false;
    found.raw = {begin, at_++};
    return true;
  }

  bool skip_container();
  bool loose_string(JsonValue& found);
  bool skip_loose_container();

  const char* at_;
  Mode mode_;
  bool inside_loose_object_ = false;
};

// A copy that a cursor can read.
inline std::string padded(std::string_view json) { return std::string(json).append(kJsonPadding, '\0'); }

}  // namespace warpglass::importer
