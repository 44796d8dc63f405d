// The flags of `record` that measure hardware counters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "record/options.h"

namespace warpglass::cli {

class CounterFlags {
 public:
  void declare(Arguments& arguments);
  // Whether they ask for a listing in place of a recording, which has then been printed.
  bool list_sections() const;
  // Throws Error for what is unknown, and for flags that do not go together.
  void apply(record::Options& options) const;

 private:
  void apply_selection(spool::Measuring& measuring) const;
  void apply_method(spool::Measuring& measuring) const;

  metrics::Request request_;
  bool list_sections_ = false;
  bool gpu_metrics_ = false;
  bool every_launch_ = false;
  std::vector<std::string> kernels_, excluded_kernels_, devices_, range_, budget_, watchdog_, interval_;
  std::optional<int64_t> skip_, count_, nth_;
  std::string cache_, replay_;
};

// Throws Error unless each is a POSIX extended regular expression.
void check_patterns(const std::vector<std::string>& patterns, std::string_view option);

}  // namespace warpglass::cli
