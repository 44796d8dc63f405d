#include "report/packing.h"

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

namespace warpglass::report {
namespace {

constexpr size_t kSmallestCompressed = 24;

ZSTD_CCtx* compressor() {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  return context.get();
}

ZSTD_DCtx* decompressor() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return context.get();
}

}  // namespace

void pack_bytes(std::string_view bytes, std::string& out, Effort effort) {
  if (bytes.size() >= kSmallestCompressed) {
    thread_local std::string packed;
    packed.resize(ZSTD_compressBound(bytes.size()));
    const size_t size = ZSTD_compressCCtx(compressor(), packed.data(), packed.size(), bytes.data(), bytes.size(),
                                          effort == Effort::kHigh ? 15 : 1);
    if (ZSTD_isError(size) == 0 && size < bytes.size()) {
      put_varint(out, size);
      out.append(packed, 0, size);
      return;
    }
  }
  put_varint(out, 0);
  out += bytes;
}

void unpack_bytes(ByteReader& in, std::span<char> bytes) {
  const uint64_t packed_size = in.varint();
  if (packed_size == 0) {
    in.take(bytes.size()).copy(bytes.data(), bytes.size());
    return;
  }
  const std::string_view packed = in.take(packed_size);
  if (ZSTD_decompressDCtx(decompressor(), bytes.data(), bytes.size(), packed.data(), packed.size()) != bytes.size()) {
    throw Malformed("its compressed data is invalid");
  }
}

void pack_integers(std::span<const int64_t> values, std::string& out) {
  uint64_t bits = 0;
  for (const int64_t value : values) bits |= zigzag(value);
  const size_t planes = (std::bit_width(bits) + 7) / 8;
  put_varint(out, planes);
  std::string plane(values.size(), '\0');
  for (size_t p = 0; p < planes; ++p) {
    std::ranges::transform(values, plane.begin(), [p](int64_t value) { return zigzag(value) >> (8 * p); });
    pack_bytes(plane, out);
  }
}

void unpack_integers(ByteReader& in, std::span<int64_t> values) {
  const uint64_t planes = in.varint();
  if (planes > sizeof(int64_t)) throw Malformed("an integer is wider than 8 bytes");
  std::fill(values.begin(), values.end(), 0);
  std::vector<char> plane(values.size());
  for (size_t p = 0; p < planes; ++p) {
    unpack_bytes(in, plane);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] |= static_cast<int64_t>(uint64_t{static_cast<uint8_t>(plane[i])} << (8 * p));
    }
  }
  for (int64_t& value : values) value = unzigzag(static_cast<uint64_t>(value));
}

}  // namespace warpglass::report
