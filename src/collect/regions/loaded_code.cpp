#include "collect/regions/loaded_code.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>
#include <map>
#include <span>
#include <unordered_map>

#include "base/demangle.h"
#include "base/elf_file.h"
#include "base/error.h"
#include "collect/attachment.h"
#include "collect/guard.h"

namespace warpglass::collect::regions {
namespace {

using Symbols = std::unordered_map<uint64_t, std::string>;  // mangled, by address

struct SymbolTables {
  std::map<std::string, Symbols> by_binary;
};

std::string full_path(const char* loaded_as) {
  std::array<char, PATH_MAX> path{};
  return realpath(*loaded_as == '\0' ? "/proc/self/exe" : loaded_as, path.data()) != nullptr ? path.data() : loaded_as;
}

Symbols functions_in(std::string_view image) try {
  const ElfFile elf(image);
  Symbols symbols;
  for (const uint32_t table : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const ElfFile::Symbol& symbol : elf.symbols(table)) {
      if (!symbol.is_function || symbol.value == 0) continue;
      // Of a function's several names, the plainest.
      std::string& name = symbols[symbol.value];
      if (name.empty() || symbol.name.size() < name.size()) name = symbol.name.substr(0, symbol.name.find('@'));
    }
  }
  return symbols;
} catch (const Error&) {
  return {};
}

Symbols read_symbols(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  struct stat status{};
  void* image = fstat(file, &status) == 0 ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (image == MAP_FAILED) return {};
  Symbols symbols = functions_in({static_cast<const char*>(image), static_cast<size_t>(status.st_size)});
  munmap(image, status.st_size);
  return symbols;
}

}  // namespace

LoadedCode find_loaded_code(const void* address) {
  struct Search {
    uintptr_t wanted;
    const char* name = nullptr;
    uintptr_t bias = 0;
  } search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* binary, size_t, void* data) {
        Search& found = *static_cast<Search*>(data);
        for (const auto& segment : std::span(binary->dlpi_phdr, binary->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || found.wanted - binary->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
            continue;
          found.name = binary->dlpi_name;
          found.bias = binary->dlpi_addr;
          return 1;
        }
        return 0;
      },
      &search);
  if (search.name == nullptr) return {"", search.wanted};
  return {full_path(search.name), search.wanted - search.bias};
}

std::string function_name(const void* function) {
  const LoadedCode code = find_loaded_code(function);
  const std::lock_guard lock(state_mutex());
  const auto [table, is_new] = immortal<SymbolTables>().by_binary.try_emplace(code.binary);
  if (is_new) table->second = read_symbols(code.binary);
  if (const auto symbol = table->second.find(code.address); symbol != table->second.end())
    return demangle(symbol->second);
  std::array<char, 17> digits{};
  std::to_chars(digits.data(), &digits.back(), code.address, 16);
  return code.binary.substr(code.binary.rfind('/') + 1) + "+0x" + digits.data();
}

}  // namespace warpglass::collect::regions
