// What the ranks' MPI calls show by themselves: where a thread was held up, and when a rank stayed away from MPI.
#pragma once

#include <string>
#include <vector>

#include "analysis/frame_rows.h"
#include "analysis/ranks/members.h"

namespace warpglass::analysis::ranks {

// A long call that may wait for a send or request, or a loop of calls that poll.
struct Hold {
  enum class Kind : uint8_t { kSend, kWait, kProbe, kTestLoop, kProbeLoop };

  bool is_loop() const { return kind >= Kind::kTestLoop; }
  bool probes() const { return kind == Kind::kProbe || kind == Kind::kProbeLoop; }
  bool completes() const { return kind == Kind::kWait || is_loop(); }

  int64_t start;
  int64_t end;
  int64_t after;  // when the thread last completed requests, before the calls that lead up to this one
  int32_t thread;
  uint8_t paused_percent;  // of a loop
  Kind kind;
};

// Where a rank was when its recording ended.
struct Ending {
  std::string call;  // empty if it was not in MPI
  Span span{0, 0};   // of that call; otherwise from its last one to that end
  int32_t thread = 0;
  bool uses_mpi = false;
};

// Memory is bounded: of a long run it keeps the longest holds and absences of each rank.
class Calls {
 public:
  using VisitJoint = std::function<void(int32_t member, int32_t thread, std::string_view name, Span span)>;

  // `visit` gets the joint calls of a report that has no table of them, each member's in order.
  Calls(const Members& members, const VisitJoint& visit);

  const Hold* at(int32_t member, int32_t thread, int64_t time) const;
  // The hold that completed a request: of several, the last to start by `awaited`, or else the first. Where the report
  // does not say, it is taken to be among the thread's next waits or polls.
  const Hold* completing(int32_t member, int32_t thread, int64_t begun, int64_t awaited) const;
  // The last time between two MPI calls that was long, and over by `time`. It is empty if there is none.
  Span absence_before(int32_t member, int64_t time) const;
  const Ending& ending(int32_t member) const { return ranks_[member].ending; }
  bool any_polls_or_probes() const { return any_polls_or_probes_; }

 private:
  class Sweep;
  struct Request {
    int64_t begun;
    uint32_t hold;

    auto operator<=>(const Request&) const = default;
  };
  struct Rank {
    std::vector<Hold> holds;  // by thread and time
    std::vector<Span> absences;
    std::vector<Request> requests;
    bool knows_requests = false;
    Ending ending;
  };

  void read_requests(const Members& members, size_t most_each);

  std::vector<Rank> ranks_;  // by member
  bool any_polls_or_probes_ = false;
};

}  // namespace warpglass::analysis::ranks
