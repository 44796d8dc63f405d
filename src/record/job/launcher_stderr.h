// When a job fails, `mpirun` kills its ranks and stops passing their output on. The summary would be lost.
#pragma once

#include "base/file.h"

namespace warpglass::record {

class LauncherStderr {
 public:
  // Takes hold of the standard error of that `mpirun`, if it is on this host and our own leads to it.
  LauncherStderr();

  explicit operator bool() const { return static_cast<bool>(file_); }
  // Makes it ours.
  void take_over() const;

 private:
  Descriptor file_;
};

}  // namespace warpglass::record
