#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/import/chrome/json_cursor.h"
#include "report/schema.h"

namespace warpglass::importer {

// One element of `traceEvents`. What it lacks is NULL, as in a row.
struct TraceEvent {
  std::string_view name;
  std::string_view category;
  std::string_view pid;
  std::string_view tid;
  std::string_view id;
  const char* args = nullptr;  // for Members
  size_t args_size = 0;
  int64_t start = report::kNull;
  int64_t duration = report::kNull;
  char phase = '\0';

  int64_t end() const;
};

// The members of an object, by key. A number may be written as a string.
class Members {
 public:
  // Null stands for an empty object. What was read before is dropped.
  Members& read(const char* object);

  const JsonValue& operator[](std::string_view key) const;
  int64_t integer(std::string_view key) const;
  std::string_view text(std::string_view key);

  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

 private:
  std::vector<std::pair<std::string_view, JsonValue>> members_;
  std::deque<std::string> unescaped_;
};

// A stretch of `traceEvents` that starts between two events, and the events in it.
class EventChunk {
 public:
  enum class End : uint8_t { kBetweenEvents, kInsideEvent, kArrayClosed };

  // Followed by kJsonPadding NULs, which `size` does not count.
  std::string text;
  size_t size = 0;
  bool is_last = false;

  void parse();

  const std::vector<TraceEvent>& events() const { return events_; }
  int64_t unreadable() const { return unreadable_; }
  End end() const { return end_; }
  // The text after the last whole event, or after the array.
  std::string_view rest() const { return rest_; }

 private:
  bool parse_event(JsonCursor& cursor);
  const char* recover(const char* event, const char* trouble);
  std::string_view text_of(const JsonValue& value);

  std::vector<TraceEvent> events_;
  std::deque<std::string> copies_;
  int64_t unreadable_ = 0;
  End end_ = End::kBetweenEvents;
  std::string_view rest_;
};

// The first place in padded `text` that looks like the start of an event after another; npos if there is none.
size_t find_likely_event(std::string_view text);

}  // namespace warpglass::importer
