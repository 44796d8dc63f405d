#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "record/source/gathered.h"

namespace warpglass::record {

class Recording;

// What the processes of a run share for `--source`: the cubins, and each open report's sums.
class SourceStore {
 public:
  bool has_module(uint64_t crc) const { return modules_.contains(crc); }
  // Throws Error if it is no cubin, or there is no room for it.
  void add_module(uint64_t crc, std::string image);

  // The report writes them when it is finished.
  Tallies& tallies(Recording& recording, const SourceOptions& options, uint64_t crc, const std::string& symbol);

  static constexpr uint64_t kMaxBytes = uint64_t{1} << 30;

 private:
  std::map<uint64_t, std::shared_ptr<Module>> modules_;
  uint64_t bytes_ = 0;
  std::map<std::string, std::weak_ptr<Gathered>, std::less<>> gathered_;  // by the recording's id
};

}  // namespace warpglass::record
