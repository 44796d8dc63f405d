#include "report/job/messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "report/frame_builder.h"
#include "report/frame_codec.h"
#include "report/job/pairing.h"
#include "report/rank_tables.h"

namespace warpglass::report {
namespace {

constexpr int64_t kMostRowsUnpacked = 2'000'000;

void pack(FrameInfo& info) {
  info.packed = std::make_shared<const std::string>(encode_frame(*info.merged));
  info.merged.reset();
}

}  // namespace

MatchedMessages match_messages(const Report& report) {
  MatchedMessages result;
  FrameBuilder builder(Messages::kTable);
  int64_t rows = 0;
  int64_t unsent = 0;
  int64_t unreceived = 0;
  int64_t early = 0;
  int64_t earliest = 0;
  const auto finish_frame = [&] {
    result.frames.push_back(frame_in_memory(builder));
    if (rows > kMostRowsUnpacked) pack(result.frames.back());
  };
  for_each_message(report, [&](const Envelope& envelope, const MessageSide& send, const MessageSide& receive) {
    const bool sent = send.start_ns != kNull;
    const bool received = receive.start_ns != kNull;
    const Messages::Row row{send.start_ns,     receive.end_ns,        envelope.sender,
                            envelope.receiver, envelope.tag,          sent ? send.bytes : receive.bytes,
                            receive.start_ns,  envelope.communicator, send.thread,
                            receive.thread};
    builder.add(&row);
    ++rows;
    unsent += sent ? 0 : 1;
    unreceived += received ? 0 : 1;
    if (sent && received && receive.end_ns < send.start_ns) {
      ++early;
      earliest = std::max(earliest, wrapping_subtract(send.start_ns, receive.end_ns));
    }
    if (builder.full()) finish_frame();
  });
  if (builder.rows() > 0) finish_frame();

  if (unsent + unreceived > 0) {
    result.warnings.push_back(
        {"messages_unmatched",
         fmt::format("of {} messages, {} have no recorded receive and {} no recorded send: the other side is in a "
                     "missing rank or outside a window, or never happened",
                     format_count(rows), format_count(unreceived), format_count(unsent))});
  }
  if (early > 0) {
    result.warnings.push_back(
        {"clocks_disagree",
         fmt::format("{} messages seem to arrive up to {} before they were sent: the hosts' clocks ran too unevenly "
                     "to be aligned, so times across hosts may be off by as much",
                     format_count(early), format_duration(static_cast<double>(earliest)))});
  }
  return result;
}

}  // namespace warpglass::report
