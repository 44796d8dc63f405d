#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "record/output/router.h"
#include "spool/events.h"

namespace warpglass::record {

// Gives each GPU one number for the run, whatever its ordinal in each process.
class DeviceRegistry {
 public:
  // Returns the device's number, and defines it in the reports if it is new.
  int64_t add(const spool::Device& device, std::string_view name, Router& router);

  // A context was created on it.
  void mark_used(int64_t device) { used_.insert(device); }

  struct Used {
    int64_t device;
    std::string pci_bus_id;
    std::string uuid;
  };
  // The used devices not returned before.
  std::vector<Used> take_newly_used();

 private:
  std::map<std::string, int64_t> by_uuid_;
  std::map<int64_t, Used> devices_;
  std::set<int64_t> used_;
  std::set<int64_t> taken_;
};

}  // namespace warpglass::record
