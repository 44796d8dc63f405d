// What ranks sent each other.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "analysis/ranks/scope.h"
#include "analysis/total.h"

namespace warpglass::analysis::ranks {

struct Volume {
  int64_t count = 0;
  Total bytes = 0;
  int64_t unsized = 0;  // of the count

  Cell bytes_cell() const { return count > 0 && unsized == count ? Cell() : total_cell(bytes); }
  void add(Volume more) {
    count += more.count;
    bytes += more.bytes;
    unsized += more.unsized;
  }
};

// Each message counts once, if it was sent in the scope's time and either of its ranks is chosen.
struct MessageTraffic {
  Volume all;
  int64_t unmatched = 0;           // those with only one end recorded
  std::array<Volume, 65> by_size;  // 0 bytes, then up to 1, 2, 4 and so on
  Volume unsized;
  std::vector<Volume> sent;  // by member
  std::vector<Volume> received;
};
MessageTraffic count_messages(const Scope& scope);

// By sender and receiver, each rounded down to a multiple of `block`. Throws Error past a limit of pairs.
using Matrix = std::vector<std::pair<std::pair<int64_t, int64_t>, Volume>>;
Matrix message_matrix(const Scope& scope, int64_t block = 1);

// Each collective counts once for each rank that took part.
struct CollectiveTraffic {
  struct Calls {
    int64_t count = 0;
    int64_t inputs_sized = 0;  // those whose bytes are known
    int64_t outputs_sized = 0;
    Total input_bytes = 0;
    Total output_bytes = 0;
    Total ns = 0;
  };

  Calls all;
  std::map<std::string, std::map<std::string, Calls, std::less<>>, std::less<>> by_operation;  // and then by library
  std::vector<int64_t> counts;                                                                 // by member
};
CollectiveTraffic count_collectives(const Scope& scope);

}  // namespace warpglass::analysis::ranks
