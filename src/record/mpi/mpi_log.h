#pragma once

#include <optional>
#include <set>
#include <variant>

#include "record/drain/range_tracker.h"
#include "record/drain/spool_reader.h"
#include "record/mpi/communicators.h"
#include "record/mpi/joint_calls.h"
#include "report/job_tables.h"

namespace warpglass::record {

// Follows one process's requests and communicators, inside windows and out, and writes its side of each message and
// collective.
class MpiLog {
 public:
  MpiLog(ProcessContext& context, RangeTracker& ranges) : context_(context), ranges_(ranges) {}

  void add(uint32_t type, const SpoolEvent& event);
  // No event will follow.
  void close();

  // With a NULL rank until MPI has been initialised.
  const report::MpiRanks::Row& rank() const { return rank_; }

 private:
  using Handle = spool::mpi::Handle;

  // A request's receive; without a communicator, some other operation, of which only `begun` matters.
  struct Pending {
    int64_t since;
    CommunicatorRef communicator;
    MessageOrder::Pattern pattern;
    int64_t ticket;
    int64_t begun = report::kNull;  // of a send or collective
  };
  static bool is_receive(const Pending& pending) { return pending.communicator != nullptr; }
  struct Persistent {
    CommunicatorRef communicator;
    std::variant<spool::mpi::Send, spool::mpi::Posted, spool::mpi::Collective> operation;
  };

  template <class Body>
  void decode(const SpoolEvent& event);
  template <class Body>
  void on(const Body& body, const SpoolEvent& event, std::string_view text);
  template <class Body>
  void begin(const Body& body, const SpoolEvent& event);
  void act(const spool::mpi::Send& send, const CommunicatorRef& on, const SpoolEvent& event);
  void act(const spool::mpi::Posted& posted, const CommunicatorRef& on, const SpoolEvent& event);
  void act(const spool::mpi::Collective& collective, const CommunicatorRef& on, const SpoolEvent& event);

  void initialised(const spool::mpi::Initialised& initialised, const SpoolEvent& event, std::string_view version);
  void completed(const spool::mpi::Completed& completed, const SpoolEvent& event);
  void activated(const spool::mpi::Activated& activated, const SpoolEvent& event);
  void released(Handle request);

  Pending& add_pending(Handle request, int64_t time);
  void await(Handle request, int64_t begun, int64_t time);
  std::optional<Pending> take_pending(Handle request, int64_t call_start);
  void write_numbered(const CommunicatorRef& communicator);
  void count_stranger();

  ProcessContext& context_;
  RangeTracker& ranges_;
  Communicators communicators_{context_};
  JointCallLog joint_calls_{context_, communicators_};
  report::MpiRanks::Row rank_;
  std::string library_;
  int32_t first_thread_ = 0;
  std::unordered_map<Handle, std::string> type_names_;
  // Usually one each. But a thread may be given a handle before the one that completed its last use has said so.
  std::unordered_map<Handle, std::vector<Pending>> pending_;
  size_t sweep_at_ = 0;
  std::unordered_map<Handle, Persistent> persistent_;
  std::set<CommunicatorRef> holding_;
  MessageOrder::Receipts numbered_;
  bool told_of_overflow_ = false;
};

}  // namespace warpglass::record
