#pragma once

#include "record/drain/spool_reader.h"
#include "record/mpi/communicators.h"

namespace warpglass::record {

// Follows one process's windows and files, and numbers the calls that all their ranks make, so that they agree.
class JointCallLog {
 public:
  JointCallLog(ProcessContext& context, Communicators& communicators)
      : context_(context), communicators_(communicators) {}

  void add(const spool::mpi::Joint& call, const SpoolEvent& event, std::string_view function);

 private:
  struct Object {
    int64_t communicator;
    int64_t number;
    int64_t calls = 0;
  };

  ProcessContext& context_;
  Communicators& communicators_;
  std::map<std::pair<spool::mpi::Joint::On, spool::mpi::Handle>, Object> objects_;
};

}  // namespace warpglass::record
