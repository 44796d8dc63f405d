#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "collect/measure/api.h"
#include "spool/events.h"

namespace warpglass::collect::measure {

// The GPU code that the process has loaded.
class Modules {
 public:
  Modules(const Api& api, bool keep_code) : api_(api), keep_code_(keep_code) {}

  void add(std::string_view cubin);

  // Whether the kernel prints or launches others, which restoring memory does not undo.
  bool reaches_outside(const char* symbol);

  // First sends the cubin and the function's name, unless they have been sent. Takes the low half of a CRC too.
  spool::CodeAddress address_of(uint64_t crc, const char* function, uint64_t offset);
  uint64_t function_id(const char* function);

 private:
  struct Code {
    uint64_t crc;
    std::string unsent;
  };

  const Api& api_;
  const bool keep_code_;
  std::mutex mutex_;
  std::unordered_set<uint64_t> reaching_outside_;
  std::unordered_map<uint32_t, Code> code_;
  std::unordered_set<uint64_t> named_;
};

// The kernels of a cubin that print or launch others.
std::vector<std::string> kernels_reaching_outside(std::string_view cubin);

}  // namespace warpglass::collect::measure
