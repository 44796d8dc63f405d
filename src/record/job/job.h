// Recording a job whose ranks have several `record` commands between them. See docs/clusters.md.
#pragma once

#include "record/record.h"

namespace warpglass::record {

// As record(), and then:
// - Under a launcher, the ranks that were given one name share a report. Only the last to finish has it in its outcome.
// - Around a launcher, ranks on other hosts record themselves with `words`, which gave `options`, and are joined in.
Outcome record_job(Options options, const std::vector<std::string>& words, const ShowProgress& show_progress);

// What such a rank on another host has been told. Throws Error if there are no orders.
struct RankOrders {
  int64_t job;
  std::string folder;
  std::vector<std::string> words;
};
RankOrders read_rank_orders();

// Whether any has recorded itself. This host may then have had nothing to record.
bool has_ranks_elsewhere(const JobOptions& job);

// Throws Error before the program starts.
Outcome record_rank(Options options, const RankOrders& orders);
// In its place. Returns only if the program cannot be run.
void run_unrecorded(const std::string& file, std::vector<std::string> command);

}  // namespace warpglass::record
