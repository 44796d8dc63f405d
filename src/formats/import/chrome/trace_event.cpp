#include "formats/import/chrome/trace_event.h"

#include <algorithm>
#include <array>

#include "formats/import/io/decimal.h"

namespace warpglass::importer {
namespace {

using report::kNull;

// Times are microseconds, whatever `displayTimeUnit` says.
constexpr int kMicrosecondDigits = 3;

std::string_view text_in(const JsonValue& value, std::deque<std::string>& copies) {
  if (value.kind == JsonValue::Kind::kEscapedString) return copies.emplace_back(value.unescaped());
  return value.kind == JsonValue::Kind::kLiteral && value.raw == "null" ? std::string_view() : value.raw;
}

bool has_phase(std::string_view event) { return event.substr(0, event.find('}')).find("\"ph\"") != event.npos; }

}  // namespace

int64_t TraceEvent::end() const {
  int64_t sum = 0;
  return start == kNull || duration == kNull || __builtin_add_overflow(start, duration, &sum) ? kNull : sum;
}

Members& Members::read(const char* object) {
  unescaped_.clear();
  for (const JsonCursor::Mode mode : {JsonCursor::Mode::kStrict, JsonCursor::Mode::kLoose}) {
    members_.clear();
    const auto add = [&](std::string_view key, const JsonValue& value) { members_.emplace_back(key, value); };
    if (object == nullptr || JsonCursor(object, mode).object(add)) break;
  }
  return *this;
}

const JsonValue& Members::operator[](std::string_view key) const {
  static constexpr JsonValue kAbsent;
  for (const auto& [name, value] : members_) {
    if (name == key) return value;
  }
  return kAbsent;
}

int64_t Members::integer(std::string_view key) const { return parse_decimal((*this)[key].raw); }

std::string_view Members::text(std::string_view key) { return text_in((*this)[key], unescaped_); }

std::string_view EventChunk::text_of(const JsonValue& value) { return text_in(value, copies_); }

bool EventChunk::parse_event(JsonCursor& cursor) {
  TraceEvent& event = events_.emplace_back();
  const bool whole = cursor.object([&](std::string_view key, const JsonValue& value) {
    if (key == "ph") {
      event.phase = value.raw.empty() ? '\0' : value.raw[0];
    } else if (key == "ts") {
      event.start = parse_decimal(value.raw, kMicrosecondDigits);
    } else if (key == "dur") {
      event.duration = parse_decimal(value.raw, kMicrosecondDigits);
    } else if (key == "pid") {
      event.pid = value.raw;
    } else if (key == "tid") {
      event.tid = value.raw;
    } else if (key == "cat") {
      event.category = text_of(value);
    } else if (key == "name") {
      event.name = text_of(value);
    } else if (key == "args" && value.kind == JsonValue::Kind::kContainer) {
      event.args = value.raw.data();
      event.args_size = value.raw.size();
    } else if (key == "id" || key == "id2") {
      event.id = value.raw;
    }
  });
  // A stray quote and brace in a name can look like the event's end.
  const char next = cursor.peek();
  const bool ended = whole && (next == ',' || next == ']' || next == '{' || next == '\0');
  if (!ended) events_.pop_back();
  return ended;
}

// Reads a malformed event loosely, or counts it. Returns where to go on, or null if it runs past the chunk's end.
const char* EventChunk::recover(const char* event, const char* trouble) {
  const std::string_view rest(event, text.data() + size);
  const size_t next = find_likely_event(rest);
  if (next == rest.npos && !is_last) return nullptr;
  // If it reached the end, it is cut there, unless a bracket in it is never closed and real events follow.
  const bool reached_end = trouble == rest.data() + rest.size();
  if (reached_end && next != rest.npos && !has_phase(rest.substr(next))) return nullptr;
  const char* copy = copies_.emplace_back(padded(rest.substr(0, next))).data();
  JsonCursor cursor(copy, JsonCursor::Mode::kLoose);
  if (parse_event(cursor)) return event + (cursor.position() - copy);
  if (next == rest.npos) return nullptr;
  ++unreadable_;
  return event + next;
}

void EventChunk::parse() {
  events_.clear();
  copies_.clear();
  unreadable_ = 0;
  const char* const end = text.data() + size;
  const auto stop = [&](End how, const char* at) {
    end_ = how;
    rest_ = {at, end};
  };
  for (JsonCursor cursor(text.data());;) {
    if (cursor.take(',')) continue;
    if (cursor.take(']')) return stop(End::kArrayClosed, cursor.position());
    const char* event = cursor.position();
    if (event == end) return stop(End::kBetweenEvents, end);
    if (parse_event(cursor)) continue;
    const char* next = recover(event, cursor.position());
    if (next == nullptr) return stop(End::kInsideEvent, event);
    cursor = JsonCursor(next);
  }
}

size_t find_likely_event(std::string_view text) {
  static constexpr auto kKeys =
      std::to_array<std::string_view>({"ph", "name", "cat", "pid", "tid", "ts", "dur", "args"});
  for (size_t brace = text.find('}'); brace != text.npos; brace = text.find('}', brace + 1)) {
    JsonCursor cursor(text.data() + brace + 1);
    if (!cursor.take(',') || cursor.peek() != '{') continue;
    const size_t event = cursor.position() - text.data();
    std::string_view key;
    if (cursor.take('{') && cursor.key(key) && std::ranges::count(kKeys, key) > 0) return event;
  }
  return text.npos;
}

}  // namespace warpglass::importer
