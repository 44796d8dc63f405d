// The container in which nvcc puts a file's machine code and PTX for several GPUs.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "check/protocol.h"

namespace warpglass::check {

struct Packed {
  std::string_view bytes;
  Packing packing = Packing::kNone;
  uint64_t unpacked_size = 0;
};

struct Code {
  Packed ptx;
  Packed machine_code;  // that it stands for, if there is any
};

struct FatbinHeader {
  static constexpr uint32_t kMagic = 0xBA55ED50;
  uint32_t magic;
  uint16_t version;
  uint16_t size;
  uint64_t entries_size;
};

struct FatbinEntry {
  static constexpr uint16_t kPtx = 1;
  static constexpr uint16_t kMachineCode = 2;
  static constexpr uint64_t kLz4 = 0x2000;
  static constexpr uint64_t kZstd = 0x8000;
  static constexpr uint64_t kOnlyThisArchitecture = 0x100000;

  uint16_t kind;
  uint16_t version;
  uint32_t size;
  uint64_t payload_size;
  uint32_t packed_size;
  uint32_t options;
  uint32_t code_version;
  uint32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t unused;
  uint64_t unpacked_size;
};

// The PTX that stands for what a GPU of this architecture, such as 90, would run. PTX for an older one than its machine
// code does not: the source may differ by architecture, and the host's code may count on that.
inline std::optional<Code> code_in_fatbin(std::string_view entries, uint32_t architecture) {
  Code best;
  uint32_t best_rank = 0;
  uint32_t machine_code_rank = 0;
  for (FatbinEntry entry{}; entries.size() >= sizeof entry; entries.remove_prefix(entry.size + entry.payload_size)) {
    std::memcpy(&entry, entries.data(), sizeof entry);
    if (entry.size < sizeof entry || entry.size > entries.size() || entry.payload_size > entries.size() - entry.size)
      break;
    const bool is_specific = (entry.flags & FatbinEntry::kOnlyThisArchitecture) != 0;
    if (entry.architecture > architecture || (is_specific && entry.architecture != architecture)) continue;
    const uint32_t rank = entry.architecture * 2 + (is_specific ? 1 : 0);
    const Packing packing = (entry.flags & FatbinEntry::kZstd) != 0  ? Packing::kZstd
                            : (entry.flags & FatbinEntry::kLz4) != 0 ? Packing::kLz4
                                                                     : Packing::kNone;
    const std::string_view payload = entries.substr(entry.size, entry.payload_size);
    const Packed packed{packing == Packing::kNone ? payload : payload.substr(0, entry.packed_size), packing,
                        entry.unpacked_size};
    if (entry.kind == FatbinEntry::kPtx && rank > best_rank) best.ptx = packed, best_rank = rank;
    if (entry.kind == FatbinEntry::kMachineCode && entry.architecture / 10 == architecture / 10 &&
        rank > machine_code_rank)
      best.machine_code = packed, machine_code_rank = rank;
  }
  return best_rank != 0 && best_rank >= machine_code_rank ? std::optional(best) : std::nullopt;
}

}  // namespace warpglass::check
