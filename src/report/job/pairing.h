// Finds each send's receive.
#pragma once

#include <functional>

#include "report/report.h"

namespace warpglass::report {

struct MessageSide {
  int64_t start_ns = kNull;  // kNull if this side was not recorded
  int64_t end_ns = kNull;
  int64_t thread = kNull;
  int64_t bytes = kNull;
  size_t file = 0;
};

struct Envelope {
  int64_t job;
  int64_t sender;
  int64_t receiver;
  int64_t communicator;
  int64_t tag;

  bool operator==(const Envelope&) const = default;
};

using VisitMessage = std::function<void(const Envelope&, const MessageSide& send, const MessageSide& receive)>;

// Roughly in the order of time, and those that lack a side last. It holds only the sides that wait for their other.
void for_each_message(const Report& report, const VisitMessage& visit);

// The frames of those tables, by their first `start_ns`.
std::vector<const FrameInfo*> frames_by_start(const Report& report, std::initializer_list<const Table*> tables);

}  // namespace warpglass::report
