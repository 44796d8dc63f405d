#include "collect/cpu/binaries.h"

#include <link.h>
#include <sys/auxv.h>

#include <optional>

#include "collect/cpu/memory.h"

namespace warpglass::collect::cpu {
namespace {

constexpr size_t kMostBinaries = 10'000;

// 0 if they are not there.
uint64_t hash_of_segments(const Binary& binary, Memory& memory) {
  const size_t size = binary.segment_count * sizeof(Elf64_Phdr);
  return memory.readable(binary.segments, size) ? mix(0, {at<char>(binary.segments), size}) : 0;
}

// The one that begins nearest below the address. Another thread may be changing the list.
std::optional<link_map> nearest_loaded(uintptr_t address, Memory& memory) {
  std::optional<link_map> nearest;
  auto next = reinterpret_cast<uintptr_t>(_r_debug.r_map);
  for (size_t count = 0; count < kMostBinaries && memory.readable(next, sizeof(link_map)); ++count) {
    const auto loaded = peek<link_map>(next);
    if (loaded.l_addr <= address && (!nearest || loaded.l_addr > nearest->l_addr)) nearest = loaded;
    next = reinterpret_cast<uintptr_t>(loaded.l_next);
  }
  return nearest;
}

bool is_program(const link_map& loaded) { return loaded.l_prev == nullptr; }

std::optional<Binary> read_binary(const link_map& loaded, Memory& memory) {
  Binary binary{.bias = loaded.l_addr, .start = UINTPTR_MAX};
  if (is_program(loaded)) {
    binary.segments = getauxval(AT_PHDR);
    binary.segment_count = getauxval(AT_PHNUM);
  } else if (memory.readable(binary.bias, sizeof(Elf64_Ehdr)) &&
             std::memcmp(at<char>(binary.bias), ELFMAG, SELFMAG) == 0) {
    binary.segments = binary.bias + at<Elf64_Ehdr>(binary.bias)->e_phoff;
    binary.segment_count = at<Elf64_Ehdr>(binary.bias)->e_phnum;
  }
  binary.segments_hash = hash_of_segments(binary, memory);
  if (binary.segments_hash == 0) return std::nullopt;
  for (const Elf64_Phdr& segment : std::span(at<Elf64_Phdr>(binary.segments), binary.segment_count)) {
    const uintptr_t start = binary.bias + segment.p_vaddr;
    if (segment.p_type == PT_GNU_EH_FRAME) binary.frame_index = start;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    binary.start = std::min(binary.start, start);
    binary.end = std::max(binary.end, start + segment.p_memsz);
  }
  binary.key = mix(binary.segments_hash, binary.bias);
  return binary;
}

void add_link_target(const char* link, Definitions::CodeText& text) {
  text.add_from([&](char* room, size_t size) { return readlink(link, room, size); });
}

void add_path(const link_map& loaded, Memory& memory, Definitions::CodeText& text) {
  if (is_program(loaded)) return add_link_target("/proc/self/exe", text);
  const auto start = reinterpret_cast<uintptr_t>(loaded.l_name);
  size_t size = 0;
  while (size < PATH_MAX && memory.readable(start + size, 1) && loaded.l_name[size] != '\0') ++size;
  const std::string_view name(loaded.l_name, size);
  if (!name.starts_with('/') && loaded.l_addr != getauxval(AT_SYSINFO_EHDR)) {
    add_link_target("/proc/self/cwd", text);
    text.add('/');
  }
  text.add(name);
}

bool holds(const Binary& binary, uintptr_t address) { return address >= binary.start && address < binary.end; }

}  // namespace

const Binary* Binaries::find(uintptr_t address, Definitions& definitions) {
  Memory memory;
  for (const Binary& binary : std::span(known_).first(count_)) {
    if (!holds(binary, address)) continue;
    if (hash_of_segments(binary, memory) == binary.segments_hash) return &binary;
    unloaded_ = true;
    count_ = 0;
    break;
  }
  const std::optional<link_map> loaded = nearest_loaded(address, memory);
  const std::optional<Binary> binary = loaded ? read_binary(*loaded, memory) : std::nullopt;
  if (!binary || !holds(*binary, address)) return nullptr;
  definitions.define_code({binary->key, spool::CodeKind::kBinary, 0},
                          [&](Definitions::CodeText& text) { add_path(*loaded, memory, text); });
  count_ %= known_.size();
  return &(known_[count_++] = *binary);
}

}  // namespace warpglass::collect::cpu
