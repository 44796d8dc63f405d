// The messages between ranks in a view, for arrows from send to receive.
#pragma once

#include <set>

#include "analysis/timeline/index.h"

namespace warpglass::analysis::timeline {

struct Message {
  struct End {
    int64_t time;
    int64_t rank;
    const Node* node;  // its thread's ranges, or else its process; null if the report lacks that rank
  };
  End send;
  End receive;
  int64_t tag;
  int64_t bytes;
};

struct MessagesInView {
  std::vector<Message> shown;  // an even sample, if there are too many
  int64_t count = 0;
  bool count_is_estimate = false;
};

// Every method may be called from several threads at once.
class MessageFinder {
 public:
  explicit MessageFinder(const report::Report& report);

  // Those under way in `span` that one of the processes sent or received.
  MessagesInView find(const Layout& layout, const std::set<int64_t>& processes, Span span, size_t most);

 private:
  Message::End end_of(const Layout& layout, int64_t time, int64_t rank, int64_t thread) const;

  const report::Report& report_;
  std::map<int64_t, int64_t> processes_;  // by rank
  Recent<const report::FrameInfo*, report::Frame> frames_;
};

}  // namespace warpglass::analysis::timeline
