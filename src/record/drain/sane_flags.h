#pragma once

#include <cstdint>
#include <cstring>

#include "spool/events.h"

namespace warpglass::record {

// A stray write in the program can leave a `bool` that is neither true nor false, and reading that is undefined.
template <class Event>
bool has_sane_flags(const Event& event) {
  const auto sane = [](const bool& flag) {
    uint8_t byte = 0;
    std::memcpy(&byte, &flag, sizeof byte);
    return byte <= 1;
  };
  using namespace spool;  // NOLINT(google-build-using-namespace)
  if constexpr (requires { event.annotation; }) return sane(event.annotation.has_color);
  if constexpr (std::is_same_v<Event, Allocation>) return sane(event.freed);
  if constexpr (std::is_same_v<Event, Call>) return sane(event.driver) && sane(event.nested);
  if constexpr (std::is_same_v<Event, Chosen>) return sane(event.first) && sane(event.estimated);
  if constexpr (std::is_same_v<Event, Delay>) return sane(event.blocking);
  if constexpr (std::is_same_v<Event, Holding>) return sane(event.held);
  if constexpr (std::is_same_v<Event, Kernel>) return sane(event.cooperative);
  if constexpr (std::is_same_v<Event, SamplingTotals>) return sane(event.buffer_filled);
  if constexpr (std::is_same_v<Event, Watermark>) return sane(event.last);
  if constexpr (std::is_same_v<Event, WindowEdge>) return sane(event.open);
  return true;
}

}  // namespace warpglass::record
