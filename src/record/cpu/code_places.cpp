#include "record/cpu/code_places.h"

#include <algorithm>

#include "base/units.h"
#include "spool/clock.h"

namespace warpglass::record {

SourcePlace CodePlaces::find(const std::string& binary, uint64_t address, bool whole_function) {
  const int64_t start = spool::now();
  const std::vector<SourcePlace> places = binaries_.open(binary)->places({&address, 1}).front();
  paid_at_ = std::max(paid_at_, start) + 2 * (spool::now() - start);
  return whole_function ? places.back() : places.front();
}

// Half of the time, and half a second at a stretch: a program whose spool is full waits for one.
bool CodePlaces::has_time() const { return paid_at_ - spool::now() < 500 * kMillisecond; }

}  // namespace warpglass::record
