#pragma once

#include "record/cpu/binary.h"

namespace warpglass::record {

// Finds source lines while the program runs. The drain waits for that, so the time that it may take is rationed.
class CodePlaces {
 public:
  // With `whole_function`, the place of the function that begins there, and not of what was inlined into it.
  SourcePlace find(const std::string& binary, uint64_t address, bool whole_function);
  bool has_time() const;

 private:
  Binaries binaries_;
  int64_t paid_at_ = 0;  // when the time spent so far will have been made up for
};

}  // namespace warpglass::record
