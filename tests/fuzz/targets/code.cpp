// Binaries, their debugging information, and what tools print about them.
#include "base/elf_file.h"
#include "collect/cpu/frame_rules.h"
#include "fuzz/target.h"
#include "record/cpu/addr2line.h"
#include "record/cpu/python_lines.h"
#include "record/source/disassembler.h"
#include "record/source/line_table.h"
#include "record/source/ptx_text.h"

namespace warpglass::fuzz {
namespace {

using namespace std::string_literals;

void read_cubin(std::string_view input) {
  ElfFile(input).symbols(SHT_DYNSYM);
  const record::Cubin cubin(input);
  cubin.architecture();
  cubin.is_debug_build();
  cubin.registers();
  const record::LineTable source(cubin, record::LineTable::kSource);
  const record::LineTable ptx(cubin, record::LineTable::kPtx);
  std::set<uint32_t> lines;
  for (const ElfFile::Symbol& symbol : cubin.elf().symbols()) {
    const auto address = cubin.address_of(symbol.name);
    if (!address) continue;
    const record::Cubin::Function& function = cubin.function_in(address->section);
    cubin.spills(function);
    for (uint64_t offset = 0; offset < function.bytes; offset += record::Cubin::kInstructionBytes) {
      for (const auto* row = source.find(function, offset); row != nullptr; row = row->call) lines.insert(row->line);
      if (const auto* row = ptx.find(function, offset)) lines.insert(row->line);
    }
  }
  for (const ElfFile::Section& section : cubin.elf().sections()) {
    if (section.name.starts_with(".nv_debug_ptx_txt")) record::PtxText(section.bytes).functions_around(lines);
  }
}

Seeds cubin_seeds() { return source_files({"tests/fuzz/seeds/inlined.cubin"}); }

void read_listing(std::string_view input) { record::parse_listings(input); }

Seeds listing_seeds() {
  return {
      "\t.section\t.text.f,\"ax\",@progbits\nf:  // |     |\n  /*0000*/  NOP ;  // |     |  1  |\n.L_x_1:\n"
      "  /*0010*/ @!P0 BRA `(.L_x_1);  // |  12 |  1  |\n  /*0020*/  STL [R1], R2 (*\"SpillRefill\"*);\n"};
}

void read_addr2line(std::string_view input) { record::parse_addr2line(std::string(input), 2); }

Seeds addr2line_seeds() { return {"0x10\n_Z1fv\n/a/../b.c:7 (discriminator 2)\nmain\nb.c:12\n0x20\n??\n??:0\n"}; }

void read_python_lines(std::string_view input) {
  Input in(input);
  const auto first_line = in.number<int32_t>();
  const auto offset = in.number<uint32_t>();
  for (const auto kind : {spool::CodeKind::kPython38, spool::CodeKind::kPython310, spool::CodeKind::kPython311})
    record::python_line(kind, in.rest(), first_line, offset);
}

Seeds python_seeds() { return {bytes_of(10, 12) + "\x80\x00\xd8\x04\x09\xe9\x45\x01\xf8\x06\x01"s}; }

// The contents of a common entry and of a function's. Like every unwinder it trusts the linker's index and lengths.
void read_frame_rules(std::string_view input) {
  constexpr uint32_t kIndexBytes = 20;
  Input in(input);
  const auto offset = in.number<uint16_t>();
  const auto entry = [](const std::string& content) { return bytes_of(uint32_t(content.size())) + content; };
  const std::string common = entry(std::string(in.sized()));
  const auto common_bytes = static_cast<uint32_t>(common.size());
  const std::string all = bytes_of(0x3b031b01, 0, 1, 0, kIndexBytes + common_bytes) + common +
                          entry(bytes_of(common_bytes + 4) + std::string(in.rest()));
  const std::vector<char> loaded(all.begin(), all.end());
  const auto index = reinterpret_cast<uintptr_t>(loaded.data());
  collect::cpu::find_frame_rule(index, index + offset);
}

Seeds frame_seeds() {
  const std::string front = bytes_of(uint16_t{40}) + sized("\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1"s);
  const std::string function = front + bytes_of(0, 64) + '\0';
  return {function + "\x41\x0e\x10\x86\2\x43\x0d\6\x0a\x02\x10\x0c\7\x08\x41\x0b",
          function + "\x0f\3\x76\x78\6\x10\6\2\x76\0\x11\x10\x7f\x13\x7e"s};
}

}  // namespace

Targets code_targets() {
  return {{"cubin", read_cubin, cubin_seeds},
          {"nvdisasm", read_listing, listing_seeds},
          {"addr2line", read_addr2line, addr2line_seeds},
          {"python_lines", read_python_lines, python_seeds},
          {"eh_frame", read_frame_rules, frame_seeds}};
}

}  // namespace warpglass::fuzz
