// A report's events as nvprof and Nsight Systems list them: summed up under their labels, or one by one.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/distribution.h"
#include "analysis/filter.h"
#include "base/text.h"

namespace warpglass::fronts {

using Labels = std::vector<std::string>;

// A table that can be read more than once, so that its widths or units can be found without holding it.
using RowSink = std::function<void(const std::vector<analysis::Cell>&)>;
using Rows = std::function<void(const RowSink&)>;

struct Source {
  const report::Table* table;
  std::vector<size_t> keys;  // columns that are stored by shape
  // From the keys as text, which is empty for NULL. No labels leave the events out.
  std::function<Labels(const Labels& keys)> label;
  std::optional<size_t> measure;  // if not the duration
};

struct Group {
  Labels labels;
  analysis::Moments moments;
  double median;

  double total() const { return static_cast<double>(moments.total); }
};

// The largest total first.
std::vector<Group> summarise(const report::Report& report, const std::vector<Source>& sources,
                             const analysis::Filter& filter = {});
double total_of(const std::vector<Group>& groups);

// Visits the rows of these tables in the order of their starts. The filter may name processes only.
void in_time_order(const report::Report& report, const std::vector<const report::Table*>& tables,
                   const analysis::Filter& filter, const std::function<void(const report::Frame&, size_t)>& visit);

// "NVIDIA H100 (0)" for each device.
class DeviceTitles {
 public:
  explicit DeviceTitles(const report::Report& report);
  const std::string& operator[](int64_t device);
  size_t widest() const;

 private:
  std::map<int64_t, std::string> titles_;
};

// "Pinned" for "pinned".
// NULL if either is missing, or no time passed.
analysis::Cell bytes_a_second(int64_t bytes, int64_t duration_ns);
// NULL if either is.
analysis::Cell difference(int64_t whole, int64_t part);
std::optional<double> number_in(const analysis::Cell& cell);

}  // namespace warpglass::fronts
