#include "base/elf_file.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace warpglass {
namespace {

std::string_view part_of(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : std::string_view();
}

// Zeros if the array is too short.
template <class Entry>
Entry entry_of(std::string_view array, size_t index) {
  Entry entry{};
  if (index < array.size() / sizeof entry) std::memcpy(&entry, array.data() + index * sizeof entry, sizeof entry);
  return entry;
}

}  // namespace

std::string_view string_at(std::string_view table, uint64_t offset) {
  table.remove_prefix(std::min<uint64_t>(offset, table.size()));
  return table.substr(0, table.find('\0'));
}

ElfFile::ElfFile(std::string_view image) : header_(entry_of<Elf64_Ehdr>(image, 0)) {
  if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
      header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Error("it is not a little-endian 64-bit ELF file");
  }
  if (header_.e_shoff == 0) return;
  const std::string_view headers = image.substr(std::min<uint64_t>(header_.e_shoff, image.size()));
  // Numbers too large for the file's header are kept in the first section's.
  const auto first = entry_of<Elf64_Shdr>(headers, 0);
  const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
  const uint32_t names = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
  if (count > headers.size() / sizeof(Elf64_Shdr)) throw Error("its ELF section headers are cut short");

  const auto bytes_of = [&](const Elf64_Shdr& header) {
    return header.sh_type == SHT_NOBITS ? std::string_view() : part_of(image, header.sh_offset, header.sh_size);
  };
  const std::string_view name_table = bytes_of(entry_of<Elf64_Shdr>(headers, names));
  for (size_t index = 0; index < count; ++index) {
    const auto header = entry_of<Elf64_Shdr>(headers, index);
    sections_.push_back({string_at(name_table, header.sh_name), bytes_of(header), header});
  }
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::vector<ElfFile::Symbol> ElfFile::symbols(uint32_t table_type) const {
  const auto type_of = [](const Section& section) { return section.header.sh_type; };
  const auto table = std::ranges::find(sections_, table_type, type_of);
  if (table == sections_.end() || table->header.sh_link >= sections_.size()) return {};
  const auto wide_indices = std::ranges::find(sections_, uint32_t{SHT_SYMTAB_SHNDX}, type_of);

  std::vector<Symbol> found;
  for (size_t index = 0; index < table->bytes.size() / sizeof(Elf64_Sym); ++index) {
    const auto symbol = entry_of<Elf64_Sym>(table->bytes, index);
    uint32_t section = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
    if (symbol.st_shndx == SHN_XINDEX && wide_indices != sections_.end())
      section = entry_of<uint32_t>(wide_indices->bytes, index);
    found.push_back({string_at(sections_[table->header.sh_link].bytes, symbol.st_name), symbol.st_value, symbol.st_size,
                     section < sections_.size() ? section : 0, ELF64_ST_TYPE(symbol.st_info) == STT_FUNC});
  }
  return found;
}

}  // namespace warpglass
