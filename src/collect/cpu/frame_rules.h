// Reads .eh_frame, which says how to find a function's caller without frame pointers. Safe in a signal handler.
#pragma once

#include <cstdint>
#include <optional>

namespace warpglass::collect::cpu {

// An address, as an offset from a register or from the frame's base, which is the caller's stack pointer.
struct Place {
  enum From : uint8_t { kUnchanged, kLost, kFrameBase, kStackPointer, kFramePointer };

  int32_t offset;
  From from;
};

// How to get from one instruction to its caller. Other registers are not followed.
struct FrameRule {
  Place base;
  Place return_address;
  Place frame_pointer;
  bool base_is_stored;   // `base` is not the value but where it is
  bool is_signal_frame;  // the caller was interrupted, and did not call
};

// `index` is the address of the binary's .eh_frame_hdr. Nothing if that does not cover `instruction`.
std::optional<FrameRule> find_frame_rule(uintptr_t index, uintptr_t instruction);

}  // namespace warpglass::collect::cpu
