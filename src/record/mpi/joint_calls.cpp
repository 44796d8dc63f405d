#include "record/mpi/joint_calls.h"

#include "report/wait_tables.h"

namespace warpglass::record {

void JointCallLog::add(const spool::mpi::Joint& call, const SpoolEvent& event, std::string_view function) {
  const auto write = [&](int64_t communicator, int64_t object, int64_t sequence) {
    context_.router.add(context_.process, report::JointCalls::Row{call.start, event.time, function, context_.process,
                                                                  event.thread, communicator, object, sequence});
  };
  const std::pair key(call.on, call.object);
  if (call.communicator != 0) {
    objects_.erase(key);
    const CommunicatorRef& communicator = communicators_.find(call.communicator);
    if (!communicator) return;
    if (call.on == spool::mpi::Joint::kCommunicator) return write(communicator->number, 0, communicator->joint_calls++);
    objects_[key] = {communicator->number, ++communicator->objects};
  }
  const auto found = objects_.find(key);
  if (found == objects_.end()) return;
  write(found->second.communicator, found->second.number, found->second.calls++);
  if (call.frees) objects_.erase(found);
}

}  // namespace warpglass::record
