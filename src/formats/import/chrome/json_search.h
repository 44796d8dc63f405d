// Finds the next character of interest in JSON, 16 bytes at a time. Each search also stops at a NUL.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace warpglass::importer {

constexpr size_t kJsonPadding = 64;

using Bytes16 = uint8_t __attribute__((vector_size(16)));

// A bit for each byte for which a comparison held.
template <class Comparison>
uint32_t bits_of(Comparison held) {
#ifdef __SSE2__
  return _mm_movemask_epi8(reinterpret_cast<__m128i>(held));
#else
  uint32_t bits = 0;
  for (int i = 0; i < 16; ++i) bits |= (held[i] & 1U) << i;
  return bits;
#endif
}

template <class Test>
const char* find_byte(const char* at, Test test) {
  for (;; at += sizeof(Bytes16)) {
    Bytes16 bytes;
    std::memcpy(&bytes, at, sizeof bytes);
    if (const uint32_t bits = bits_of(test(bytes))) return at + std::countr_zero(bits);
  }
}

inline const char* skip_space(const char* at) {
  const auto is_space = [](char c) { return static_cast<uint8_t>(c - 1) < ' '; };
  if (!is_space(at[0])) return at;
  if (!is_space(at[1])) return at + 1;
  return find_byte(at, [](Bytes16 bytes) { return bytes - 1 >= ' '; });
}

inline const char* end_of_plain_text(const char* at) {
  return find_byte(at, [](Bytes16 bytes) { return (bytes == '"') | (bytes == '\\') | (bytes == 0); });
}

// Square brackets differ from curly ones by one bit.
inline const char* next_quote_or_bracket(const char* at) {
  return find_byte(at, [](Bytes16 bytes) {
    return (bytes == '"') | ((bytes | 0x20) == '{') | ((bytes | 0x20) == '}') | (bytes == 0);
  });
}

inline const char* end_of_literal(const char* at) {
  return find_byte(at, [](Bytes16 bytes) { return (bytes <= '"') | (bytes == ',') | ((bytes | 0x20) == '}'); });
}

}  // namespace warpglass::importer
