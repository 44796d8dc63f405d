// Numbers the messages of one rank on one communicator, so that a send and its receive get the same number.
//
// Among those with the same peer and tag, the n-th that is sent goes to the n-th receive that was posted, whichever
// completes first. So a completed receive waits here until all that were posted before it and could match are known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "spool/mpi_events.h"

namespace warpglass::record {

class MessageOrder {
 public:
  // Either may be spool::mpi::kAny in a receive that is posted.
  struct Pattern {
    int32_t peer;
    int32_t tag;

    bool is_wild() const { return peer == spool::mpi::kAny || tag == spool::mpi::kAny; }
  };
  struct Receipt {
    Pattern from;
    int64_t start;  // negative if it took a message, but was never seen to complete
    int64_t end;
    int64_t bytes;
    int32_t thread;
    int64_t sequence;
  };
  using Receipts = std::vector<Receipt>;

  int64_t send(Pattern to);
  // Returns its ticket, for one of the next two.
  int64_t post(Pattern pattern);

  // All these add the receives that now have their numbers to `numbered`.
  void complete(Pattern posted, int64_t ticket, const Receipt& receipt, Receipts& numbered);
  void cancel(Pattern posted, int64_t ticket, Receipts& numbered);
  // Posts and completes at once.
  void receive(const Receipt& receipt, Receipts& numbered);
  // Waits no longer for receives that are still posted.
  void flush(Receipts& numbered);

  bool holds_receipts() const { return held_ > 0; }
  // Whether it has had too many peers and tags to count each one's messages.
  bool overflowed() const { return overflowed_; }

 private:
  struct Slot {
    int64_t ticket;
    enum : uint8_t { kPosted, kCompleted, kCancelled } state;
    Receipt receipt;
  };
  struct Channel {
    int64_t sent = 0;
    int64_t received = 0;
    std::vector<Slot> slots;  // by ticket
    size_t first = 0;         // those before it are done with
  };

  Channel& channel(Pattern pattern);
  bool waits_for_wildcard(const Slot& slot) const;
  void release(Channel& channel, Receipts& numbered, bool forced = false);
  void settle_wildcard(int64_t ticket, Receipts& numbered);

  std::unordered_map<uint64_t, Channel> channels_;
  std::pair<uint64_t, Channel*> latest_;
  std::map<int64_t, Pattern> wildcards_;  // that are posted, by ticket
  std::set<Channel*, std::less<>> behind_wildcards_;
  int64_t last_ticket_ = 0;
  size_t held_ = 0;
  bool overflowed_ = false;
};

}  // namespace warpglass::record
