#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpglass {

// The sections and symbols of a little-endian ELF64 image in memory, which must outlive this and all that it gives.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;  // empty if it has none in the file, or they lie outside it
    Elf64_Shdr header;
  };

  struct Symbol {
    std::string_view name;
    uint64_t value;
    uint64_t size;
    uint32_t section;  // its index, or 0 if it is in none
    bool is_function;
  };

  // Throws Error if this is no such image.
  explicit ElfFile(std::string_view image);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  // Null if there is none.
  const Section* section(std::string_view name) const;

  // By index, from the table of this type: SHT_SYMTAB or SHT_DYNSYM.
  std::vector<Symbol> symbols(uint32_t table_type = SHT_SYMTAB) const;

 private:
  Elf64_Ehdr header_{};
  std::vector<Section> sections_;
};

// The text from `offset` up to the next NUL, as in a string table. Empty if `offset` is outside.
std::string_view string_at(std::string_view table, uint64_t offset);

}  // namespace warpglass
