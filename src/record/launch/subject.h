#pragma once

#include <cstdint>
#include <optional>

#include "spool/layout.h"

namespace warpglass::record {

// The process that a run begins and ends with.
class Subject {
 public:
  Subject() = default;
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  virtual int32_t pid() const = 0;
  // If so, signals that are sent to `record` are meant for it.
  virtual bool is_child() const = 0;

  // Lets it run. Returns 0, or the errno with which it could not be run.
  virtual int release() = 0;

  struct Exit {
    int status;                         // as from wait()
    std::optional<spool::Usage> usage;  // with that of the children that it waited for
    bool status_is_known = true;
  };
  virtual bool has_ended() = 0;
  virtual Exit collect() = 0;
};

}  // namespace warpglass::record
