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
    int64_t posted;  // a receive that does not block is posted before its `time`
    int64_t time;
    int64_t bytes;

    auto envelope() const { return std::tie(sender, receiver, communicator, tag); }
    bool operator<(const Half& other) const {
      return std::pair(envelope(), posted) < std::pair(other.envelope(), other.posted);
    }
  };

  void add_send(const Half& send) { sends_.add(send); }
  void add_receive(const Half& receive) { receives_.add(receive); }

  // A half without its other has NULL for that one's time.
  void finish(RunBuilder& run) {
    sends_.sort();
    receives_.sort();
    while (sends_.front() != nullptr || receives_.front() != nullptr) {
      const Half* send = sends_.front();
      const Half* receive = receives_.front();
      if (send != nullptr && receive != nullptr && send->envelope() != receive->envelope()) {
        (send->envelope() < receive->envelope() ? receive : send) = nullptr;
      }
      const Half& either = send != nullptr ? *send : *receive;
      run.add(report::Messages::Row{send != nullptr ? send->time : kNull, receive != nullptr ? receive->time : kNull,
                                    either.sender, either.receiver, either.tag, either.bytes});
      if (send != nullptr) sends_.pop();
      if (receive != nullptr) receives_.pop();
    }
  }

 private:
  static constexpr size_t kMemoryBytes = size_t{16} << 20;

  Sorter<Half> sends_{kMemoryBytes};
  Sorter<Half> receives_{kMemoryBytes};
};

}  // namespace warpglass::importer
