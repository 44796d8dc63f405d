// Thrift's compact protocol, in which Parquet's headers and footer are written.
#pragma once

#include <span>
#include <string>

#include "report/format.h"

namespace warpglass::exporter {

// A struct. Fields must be added in the order of their numbers, at most 15 apart.
class Thrift {
 public:
  Thrift& i32(int field, int64_t value) { return begin(field, kI32).put(value); }
  Thrift& i64(int field, int64_t value) { return begin(field, kI64).put(value); }
  Thrift& binary(int field, std::string_view value) { return begin(field, kBinary).put(value); }
  Thrift& child(int field, const Thrift& value) { return begin(field, kStruct).put(value); }

  Thrift& i32s(int field, std::span<const int64_t> items) { return list(field, kI32, items); }
  Thrift& binaries(int field, std::span<const std::string_view> items) { return list(field, kBinary, items); }
  Thrift& children(int field, std::span<const Thrift> items) { return list(field, kStruct, items); }

  std::string bytes() const { return fields_ + '\0'; }

 private:
  enum Type : uint8_t { kI32 = 5, kI64 = 6, kBinary = 8, kList = 9, kStruct = 12 };

  Thrift& begin(int field, Type type) {
    fields_ += static_cast<char>((field - last_field_) << 4 | type);
    last_field_ = field;
    return *this;
  }
  Thrift& put(int64_t value) {
    report::put_varint(fields_, report::zigzag(value));
    return *this;
  }
  Thrift& put(std::string_view value) {
    report::put_varint(fields_, value.size());
    fields_ += value;
    return *this;
  }
  Thrift& put(const Thrift& value) {
    fields_ += value.bytes();
    return *this;
  }
  template <class Item>
  Thrift& list(int field, Type type, std::span<const Item> items) {
    constexpr size_t kSizeFollows = 15;
    begin(field, kList).fields_ += static_cast<char>(std::min(items.size(), kSizeFollows) << 4 | type);
    if (items.size() >= kSizeFollows) report::put_varint(fields_, items.size());
    for (const Item& item : items) put(item);
    return *this;
  }

  std::string fields_;
  int last_field_ = 0;
};

}  // namespace warpglass::exporter
