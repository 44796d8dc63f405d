// What `warpglass diff` shows, which docs/compare.md defines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/counters.h"
#include "analysis/result_table.h"

namespace warpglass::analysis::compare {

struct DiffRequest {
  double threshold = 0.01;
  std::vector<NamedPair> pairs;
  std::vector<const metrics::Section*> sections;
};

struct ItemRow {
  Matched matched;
  Change total;
  std::optional<Change> mean;  // of one event; nothing if a side has none

  bool is_significant() const { return total.is_significant() || (mean && mean->is_significant()); }
  // Such as "block 256 → 512"; empty if the shape is the same.
  std::string shape_change() const;
};

struct Diff {
  std::vector<std::string> runs_before;
  std::vector<std::string> runs_after;
  std::array<Change, kParts.size()> parts;
  std::optional<Change> peak_memory;
  size_t most_gpus = 0;
  std::array<std::vector<ItemRow>, kKinds.size()> items;  // significant ones first, and then by the size of the change
  std::vector<CounterRow> counters;
  std::vector<report::Warning> warnings;

  size_t significant_changes() const;
};

// Neither side may be empty. Throws Error.
Diff diff(const Sides& sides, const metrics::Catalog& catalog, const DiffRequest& request);

// "summary", "runs", "overview", "causes", one for each kind of event, and "counters". `top` limits the rows of events.
void write_tables(const Diff& diff, size_t top, TableSink& sink);

}  // namespace warpglass::analysis::compare
