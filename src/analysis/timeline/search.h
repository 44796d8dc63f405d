// Events by name, and the statistics of a selection. Both use the index's tallies, and decode few frames.
#pragma once

#include <set>

#include "analysis/timeline/index.h"

namespace warpglass::analysis::timeline {

// A name matches if it contains the text, whatever the case of its ASCII letters.
struct Matches {
  int64_t count = 0;  // in the whole run
  double total_ns = 0;
  std::vector<Span> spans;  // where they are in the view, in order
  bool rough = false;       // a span may then reach from one match to another
};

Matches find_matches(const Index& index, const Layout& layout, std::string_view text, const View& view);

// Events are ordered by start, then by id.
struct Cursor {
  int64_t start;
  EventId id;

  auto operator<=>(const Cursor&) const = default;
};

// The next match after `from`, or before it. It wraps around.
std::optional<Place> next_match(const Index& index, const Layout& layout, std::string_view text, Cursor from,
                                bool forward);

struct Selected {
  std::string name;
  std::string kind;
  Tally tally;
};

struct Selection {
  std::vector<Selected> names;  // the most time inside first
  int64_t events = 0;
  int64_t names_left_out = 0;
  int64_t events_unnamed = 0;  // those whose names came after too many others to be kept
};

// Of the events that overlap `span` on the tracks with those numbers.
Selection select(const Index& index, const Layout& layout, const std::set<uint32_t>& nodes, Span span,
                 size_t most_names);

}  // namespace warpglass::analysis::timeline
