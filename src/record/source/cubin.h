#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/elf_file.h"

namespace warpglass::record {

// A module of GPU code. Each function has a section of its own, which also holds any subroutines private to it.
class Cubin {
 public:
  // Since Volta.
  static constexpr uint64_t kInstructionBytes = 16;

  struct Function {
    std::string_view symbol;
    uint32_t symbol_index;
    uint32_t section;
    uint64_t bytes;
    std::map<uint64_t, std::string_view> subroutines;  // by offset, mangled
  };

  struct Address {
    uint32_t section;
    uint64_t offset;
  };

  // `image` must outlive this. Throws Error if it is no cubin.
  explicit Cubin(std::string_view image);

  const ElfFile& elf() const { return elf_; }
  std::string architecture() const;
  // Compiled with -G, and so not optimised.
  bool is_debug_build() const;

  // Of a function or a subroutine.
  std::optional<Address> address_of(std::string_view symbol) const;
  const Function& function_in(uint32_t section) const { return functions_.at(section); }

  // The offsets of the instructions that spill registers or fetch them back, where the compiler says.
  std::set<uint64_t> spills(const Function& function) const;

  // Of each kernel, by its symbol.
  std::map<std::string, uint32_t, std::less<>> registers() const;

  // What the addresses stored in a section stand for, by their place in it.
  std::map<uint64_t, Address> relocations(const ElfFile::Section& section) const;

 private:
  ElfFile elf_;
  std::vector<ElfFile::Symbol> symbols_;
  std::map<std::string_view, Address> addresses_;
  std::map<uint32_t, Function> functions_;  // by section
};

}  // namespace warpglass::record
