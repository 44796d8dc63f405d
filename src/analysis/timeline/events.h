// Single events: the one under the pointer, all that is known of it, and those that it is tied to.
#pragma once

#include "analysis/timeline/picture.h"

namespace warpglass::analysis::timeline {

// The longest event of the strip that starts from `from` to `to`, both included; or else the innermost at `from`.
std::optional<Place> event_at(const Index& index, const Layout& layout, const Strip& strip, int64_t from, int64_t to);

struct Named {
  Place place;
  std::string name;
  std::string kind;
};

struct Relative : Named {
  std::string_view relation;  // `launched by`, `launched`, `inside`, `on the GPU` or `on the CPU`
};

struct Fact {
  const report::Column* column;
  std::variant<int64_t, double, std::string> value;
};

struct Details : Named {
  const report::Table* table;
  std::vector<Fact> facts;  // its columns that are not NULL
  std::vector<Relative> relatives;
  int64_t relatives_left_out = 0;
  int64_t stack = kNull;
};

// Nothing if there is no such event.
std::optional<Details> details_of(const Index& index, const Layout& layout, EventId id);

struct Launch {
  Place call;
  Place work;
};

// Those of the work in `span` on the tracks with those numbers; nothing if there are more than `most`.
std::optional<std::vector<Launch>> launches_in(const Index& index, const Layout& layout,
                                               std::span<const uint32_t> nodes, Span span, size_t most);

}  // namespace warpglass::analysis::timeline
