#pragma once

#include "formats/import/run/run_builder.h"
#include "report/rank_tables.h"

namespace warpglass::importer {

// Pairs sends with receives as MPI does: in order, among those with the same ranks, communicator and tag.
class MessageMatcher {
 public:
  struct Half {
    int64_t sender;
    int64_t receiver;
    int64_t communicator;
    int64_t tag;
    int64_t order;  // when it was posted, which for a receive that does not block is before its `time`
    int64_t time;
    int64_t bytes;
    int64_t thread;
    int64_t wait = kNull;

    auto envelope() const { return std::tie(sender, receiver, communicator, tag); }
    bool operator<(const Half& other) const {
      return std::pair(envelope(), order) < std::pair(other.envelope(), other.order);
    }
  };

  // One that is known to have no other half is added at once.
  void add_send(const Half& send, bool may_match, RunBuilder& run) {
    may_match ? sends_.add(send) : add_message(&send, nullptr, run);
  }
  void add_receive(const Half& receive, bool may_match, RunBuilder& run) {
    may_match ? receives_.add(receive) : add_message(nullptr, &receive, run);
  }
  // For a receive whose `order` is the time of its send.
  void add_receive_of_send(const Half& receive) { pinned_.add(receive); }

  // A half without its other has NULL for that one's time.
  void finish(RunBuilder& run) {
    for (Sorter<Half>* halves : {&sends_, &receives_, &pinned_}) halves->sort();
    while (sends_.front() != nullptr || receives_.front() != nullptr || pinned_.front() != nullptr) {
      const Half* send = sends_.front();
      const bool is_pinned = pinned_.front() != nullptr && (send == nullptr || !(*send < *pinned_.front()));
      Sorter<Half>& receives = is_pinned ? pinned_ : receives_;
      const Half* receive = receives.front();
      if (send != nullptr && receive != nullptr && send->envelope() != receive->envelope()) {
        (send->envelope() < receive->envelope() ? receive : send) = nullptr;
      }
      add_message(send, receive, run);
      if (send != nullptr) sends_.pop();
      if (receive != nullptr) receives.pop();
    }
  }

 private:
  static constexpr size_t kMemoryBytes = size_t{16} << 20;

  static void add_message(const Half* send, const Half* receive, RunBuilder& run) {
    const Half& either = send != nullptr ? *send : *receive;
    const auto of = [](const Half* half, int64_t Half::* field) { return half != nullptr ? half->*field : kNull; };
    run.add(report::Messages::Row{of(send, &Half::time), of(receive, &Half::time), either.sender, either.receiver,
                                  either.tag, either.bytes, of(receive, &Half::wait), either.communicator,
                                  of(send, &Half::thread), of(receive, &Half::thread)});
  }

  Sorter<Half> sends_{kMemoryBytes};
  Sorter<Half> receives_{kMemoryBytes};
  Sorter<Half> pinned_{kMemoryBytes};
};

}  // namespace warpglass::importer
