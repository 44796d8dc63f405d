#include "record/source/cubin.h"

#include <fmt/core.h>

#include "record/source/byte_reader.h"

namespace warpglass::record {
namespace {

constexpr uint16_t kMachineCuda = 190;

// Each attribute in a `.nv.info` section is a format, a code and two bytes, which in one format count the bytes after.
constexpr uint8_t kSizedFormat = 4;
constexpr uint8_t kAnnotationsCode = 0x55;
constexpr uint8_t kRegistersCode = 0x2f;
constexpr uint32_t kSpillAnnotation = 1;

std::vector<ByteReader> attributes(const ElfFile::Section* info, uint8_t wanted) {
  std::vector<ByteReader> values;
  for (ByteReader rest(info == nullptr ? "" : info->bytes); rest.rest().size() >= 4;) {
    const auto format = rest.fixed<uint8_t>();
    const auto code = rest.fixed<uint8_t>();
    const auto size = rest.fixed<uint16_t>();
    if (format != kSizedFormat) continue;
    if (size > rest.rest().size()) break;
    const ByteReader value(rest.bytes(size));
    if (code == wanted) values.push_back(value);
  }
  return values;
}

}  // namespace

Cubin::Cubin(std::string_view image) : elf_(image), symbols_(elf_.symbols()) {
  if (elf_.header().e_machine != kMachineCuda) throw Error("it is not GPU code");
  for (uint32_t index = 0; index < symbols_.size(); ++index) {
    const ElfFile::Symbol& symbol = symbols_[index];
    if (!symbol.is_function || symbol.section == 0 || symbol.value != 0) continue;
    functions_.try_emplace(symbol.section,
                           Function{symbol.name, index, symbol.section, elf_.sections()[symbol.section].bytes.size()});
  }
  for (const ElfFile::Symbol& symbol : symbols_) {
    const auto owner = functions_.find(symbol.section);
    if (!symbol.is_function || owner == functions_.end()) continue;
    addresses_.try_emplace(symbol.name, Address{symbol.section, symbol.value});
    // A subroutine's symbol is $OWNER$NAME.
    if (symbol.value != 0) owner->second.subroutines[symbol.value] = symbol.name.substr(symbol.name.rfind('$') + 1);
  }
}

std::string Cubin::architecture() const {
  constexpr int kFirstAbiWithShiftedFlags = 8;
  const Elf64_Ehdr& header = elf_.header();
  return fmt::format("sm_{}",
                     header.e_flags >> (header.e_ident[EI_ABIVERSION] >= kFirstAbiWithShiftedFlags ? 8 : 0) & 0xffU);
}

// Only a debugger needs to know which register holds which variable.
bool Cubin::is_debug_build() const { return elf_.section(".nv_debug_info_reg_sass") != nullptr; }

std::optional<Cubin::Address> Cubin::address_of(std::string_view symbol) const {
  const auto found = addresses_.find(symbol);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

std::set<uint64_t> Cubin::spills(const Function& function) const {
  std::set<uint64_t> offsets;
  for (ByteReader value : attributes(elf_.section(fmt::format(".nv.info.{}", function.symbol)), kAnnotationsCode)) {
    // Annotations of other kinds have lengths that we do not know.
    while (value.rest().size() >= 8 && value.fixed<uint32_t>() == kSpillAnnotation)
      offsets.insert(value.fixed<uint32_t>());
  }
  return offsets;
}

std::map<std::string, uint32_t, std::less<>> Cubin::registers() const {
  std::map<std::string, uint32_t, std::less<>> counts;
  for (ByteReader value : attributes(elf_.section(".nv.info"), kRegistersCode)) {
    const size_t symbol = value.rest().size() < 8 ? symbols_.size() : value.fixed<uint32_t>();
    if (symbol < symbols_.size()) counts.emplace(symbols_[symbol].name, value.fixed<uint32_t>());
  }
  return counts;
}

std::map<uint64_t, Cubin::Address> Cubin::relocations(const ElfFile::Section& section) const {
  std::map<uint64_t, Address> targets;
  for (const ElfFile::Section& table : elf_.sections()) {
    const bool has_addends = table.header.sh_type == SHT_RELA;
    if ((!has_addends && table.header.sh_type != SHT_REL) || table.header.sh_info != &section - elf_.sections().data())
      continue;
    for (ByteReader entries(table.bytes); entries.rest().size() >= (has_addends ? 24U : 16U);) {
      const auto entry = entries.fixed<Elf64_Rel>();
      const uint64_t addend = has_addends ? entries.fixed<uint64_t>() : 0;
      const size_t index = ELF64_R_SYM(entry.r_info);
      if (index < symbols_.size()) targets[entry.r_offset] = {symbols_[index].section, symbols_[index].value + addend};
    }
  }
  return targets;
}

}  // namespace warpglass::record
