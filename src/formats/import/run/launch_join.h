#pragma once

#include <functional>
#include <vector>

#include "base/sorter.h"
#include "formats/import/run/event.h"

namespace warpglass::importer {

// Finds the call behind each kernel, copy or wait by its correlation id, in whatever order the two come.
class LaunchJoin {
 public:
  explicit LaunchJoin(size_t memory_bytes) : calls_(memory_bytes / 2), effects_(memory_bytes / 2) {}

  void add_call(uint32_t input, const Event& call);
  void add_effect(uint32_t input, const Event& effect) { effects_.add({input, effect}); }

  // Hands over each effect, with its call's process, thread and span if the file has that call.
  void finish(const std::function<void(const Event&)>& take) &&;

 private:
  // Ids repeat between the processes of a file, and within one when they wrap.
  struct Call {
    uint32_t input;
    int32_t process;
    int64_t correlation;
    int64_t start;
    int64_t end;
    int64_t thread;

    auto key() const { return std::pair(input, correlation); }
    bool operator<(const Call& other) const {
      return std::tie(input, correlation, process, start) <
             std::tie(other.input, other.correlation, other.process, other.start);
    }
  };
  struct Effect {
    uint32_t input;
    Event event;

    auto key() const { return std::pair(input, event.correlation); }
    bool operator<(const Effect& other) const { return key() < other.key(); }
  };

  void gather_candidates(const Effect& effect);
  const Call* choose(const Event& effect) const;

  Sorter<Call> calls_;
  Sorter<Effect> effects_;
  std::vector<Call> candidates_;  // those with one id
};

}  // namespace warpglass::importer
