// Protocol Buffers' wire format, and the numbers of the fields that we use from Perfetto's perfetto_trace.proto.
#pragma once

#include <bit>
#include <string>

#include "base/plain_text.h"
#include "report/format.h"

namespace warpglass::exporter::perfetto {

class Message {
 public:
  Message& integer(unsigned field, uint64_t value) {
    key(field, kVarint);
    report::put_varint(bytes_, value);
    return *this;
  }
  Message& fixed(unsigned field, uint64_t value) {
    key(field, kFixed64);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }
  Message& real(unsigned field, double value) { return fixed(field, std::bit_cast<uint64_t>(value)); }
  Message& text(unsigned field, std::string_view value) {
    std::string room;
    return delimited(field, as_utf8(value, room));
  }
  Message& message(unsigned field, const Message& value) { return delimited(field, value.bytes_); }

  const std::string& bytes() const { return bytes_; }
  Message& clear() {
    bytes_.clear();
    return *this;
  }

 private:
  enum WireType : uint8_t { kVarint, kFixed64, kDelimited };

  void key(unsigned field, WireType type) { report::put_varint(bytes_, field << 3 | type); }
  Message& delimited(unsigned field, std::string_view value) {
    key(field, kDelimited);
    report::put_varint(bytes_, value.size());
    bytes_ += value;
    return *this;
  }

  std::string bytes_;
};

// clang-format off
struct Trace { enum : uint8_t { kPacket = 1 }; };
struct Packet {
  enum : uint8_t { kClockSnapshot = 6, kTimestamp = 8, kSequence = 10, kEvent = 11, kInterned = 12, kFlags = 13, kTrack = 60 };
  enum Flag : uint8_t { kStateCleared = 1, kNeedsState = 2 };
};
struct ClockSnapshot {
  enum : uint8_t { kClocks = 1, kClockId = 1, kClockTime = 2 };
  enum Clock : uint8_t { kRealTime = 1, kBootTime = 6 };
};
struct TrackDescriptor { enum : uint8_t { kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8 }; };
struct ProcessDescriptor { enum : uint8_t { kPid = 1, kName = 6 }; };
struct ThreadDescriptor { enum : uint8_t { kPid = 1, kTid = 2, kName = 5 }; };
struct CounterDescriptor { enum : uint8_t { kUnitName = 6 }; };
struct TrackEvent {
  enum : uint8_t { kCategory = 3, kAnnotation = 4, kType = 9, kName = 10, kTrack = 11, kValue = 44, kFlow = 47, kFlowEnd = 48 };
  enum Type : uint8_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
};
struct Annotation { enum : uint8_t { kName = 1, kInteger = 4, kReal = 5, kText = 17 }; };
struct Interned {
  enum Kind : uint8_t { kCategories = 1, kEventNames = 2, kAnnotationNames = 3, kAnnotationTexts = 29 };
  enum : uint8_t { kId = 1, kText = 2 };
};
// clang-format on

}  // namespace warpglass::exporter::perfetto
