#include "formats/import/chrome/json_cursor.h"

#include <charconv>
#include <optional>
#include <utility>

#include "base/error.h"

namespace warpglass::importer {
namespace {

constexpr int kDeepestJson = 256;

// Whether `, "key":` is next.
bool starts_next_member(const char* at) {
  JsonCursor cursor(at);
  std::string_view key;
  return cursor.take(',') && cursor.key(key);
}

bool ends_object(const char* at) {
  JsonCursor cursor(at);
  return cursor.take('}') && std::string_view(",}]\0", 4).find(cursor.peek()) != std::string_view::npos;
}

void append_utf8(uint32_t code, std::string& out) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  const int more = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  out += static_cast<char>(0xff80U >> more | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

// Takes `\uXXXX` off the front.
std::optional<uint32_t> take_code_unit(std::string_view& text) {
  uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return std::nullopt;
  text.remove_prefix(6);
  return unit;
}

bool take_escape(std::string_view& text, std::string& out) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  constexpr uint32_t kReplacement = 0xfffd;
  if (const size_t simple = text.size() < 2 ? kLetters.npos : kLetters.find(text[1]); simple != kLetters.npos) {
    out += kMeanings[simple];
    text.remove_prefix(2);
    return true;
  }
  const std::optional<uint32_t> unit = take_code_unit(text);
  if (!unit) return false;
  uint32_t code = *unit >> 11 == 0xd800 >> 11 ? kReplacement : *unit;
  std::string_view rest = text;
  if (const uint32_t low = take_code_unit(rest).value_or(0); *unit >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
    code = 0x10000 + ((*unit & 0x3ff) << 10 | (low & 0x3ff));
    text = rest;
  }
  append_utf8(code, out);
  return true;
}

}  // namespace

std::string JsonValue::unescaped() const {
  std::string out;
  for (std::string_view rest = raw;;) {
    const size_t backslash = kind == Kind::kEscapedString ? rest.find('\\') : rest.npos;
    out += rest.substr(0, backslash);
    if (backslash == rest.npos) return out;
    rest.remove_prefix(backslash);
    if (!take_escape(rest, out)) return std::string(raw);
  }
}

// It checks only what follows each string. That is enough to keep a stray quote from hiding the events after it.
bool JsonCursor::skip_container() {
  for (int depth = 0;;) {
    at_ = next_quote_or_bracket(at_);
    if (*at_ == '\0') return false;
    const char found = *at_++;
    if (found == '"') {
      JsonValue text;
      if (!string(text)) return false;
      if (const char next = peek(); next != ':' && next != ',' && next != ']' && next != '}') return false;
    } else if (found == '{' || found == '[') {
      if (++depth > kDeepestJson) throw Error("its JSON is nested past the limit of {} deep", kDeepestJson);
    } else if (--depth == 0) {
      return true;
    }
  }
}

bool JsonCursor::loose_string(JsonValue& found) {
  const char* begin = at_;
  if (string(found) && (starts_next_member(at_) || ends_object(at_))) return true;
  for (at_ = begin; *at_ != '\0'; ++at_) {
    if (*at_ != '"' || !(starts_next_member(at_ + 1) || ends_object(at_ + 1))) continue;
    found = {{begin, at_++}, JsonValue::Kind::kString};  // its writer escapes nothing
    return true;
  }
  return false;
}

bool JsonCursor::skip_loose_container() {
  const char* begin = at_;
  if (skip_container()) return true;
  at_ = begin;
  if (*at_ == '{' && !inside_loose_object_) {
    inside_loose_object_ = true;
    const bool read = object([](std::string_view, const JsonValue&) {});
    inside_loose_object_ = false;
    return read;
  }
  while (*at_ != '\0') {
    if ((*at_++ | 0x20) == '}' && (starts_next_member(at_) || ends_object(at_))) return true;
  }
  return false;
}

}  // namespace warpglass::importer
