#include "collect/redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <vector>

namespace warpglass::collect {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kCallSlot = R_X86_64_JUMP_SLOT;
constexpr uint32_t kAddressSlot = R_X86_64_GLOB_DAT;  // what -fno-plt calls through
#elif defined(__aarch64__)
constexpr uint32_t kCallSlot = R_AARCH64_JUMP_SLOT;
constexpr uint32_t kAddressSlot = R_AARCH64_GLOB_DAT;
#endif

template <class T>
T* at(uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF gives addresses as integers
}

class Module {
 public:
  Module(std::string_view path, const dl_phdr_info& info) : path_(path), info_(info) {}

  bool holds(const void* address) const {
    return segment_holding(PT_LOAD, reinterpret_cast<uintptr_t>(address)) != nullptr;
  }

  std::string_view path() const { return path_; }

  // Looks the name up as the loader does, since a function may have other names, and several versions.
  void redirect_export(const Redirection& redirection) const {
    const auto* table = at<const uint32_t>(address(DT_GNU_HASH));
    if (table == nullptr || table[0] == 0) return;
    uint32_t hash = 5381;
    for (const char c : redirection.symbol) hash = hash * 33 + static_cast<uint8_t>(c);
    const uint32_t* buckets = table + 4 + size_t{2} * table[2];
    const uint32_t* chains = buckets + table[0];
    for (uint32_t index = buckets[hash % table[0]]; index >= table[1] && index != 0; ++index) {
      const Elf64_Sym& symbol = at<const Elf64_Sym>(address(DT_SYMTAB))[index];
      if (symbol.st_shndx != SHN_UNDEF && at<void>(info_.dlpi_addr + symbol.st_value) == redirection.original &&
          redirection.symbol == at<const char>(address(DT_STRTAB)) + symbol.st_name) {
        store(reinterpret_cast<uintptr_t>(&symbol.st_value),
              reinterpret_cast<uintptr_t>(redirection.replacement) - info_.dlpi_addr);
      }
      if ((chains[index - table[1]] & 1) != 0) return;
    }
  }

  void redirect_imports(std::span<const Redirection> by_name) const {
    const auto* symbols = at<const Elf64_Sym>(address(DT_SYMTAB));
    const auto* names = at<const char>(address(DT_STRTAB));
    if (symbols == nullptr || names == nullptr) return;
    // Relative relocations come first and are most of them; skipping them leaves their pages unread.
    for (const auto table :
         {relocations(DT_JMPREL, DT_PLTRELSZ, 0), relocations(DT_RELA, DT_RELASZ, value(DT_RELACOUNT))}) {
      for (const Elf64_Rela& relocation : table) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type != kCallSlot && type != kAddressSlot) continue;
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        // An import with a value is the function's address in the whole process, also for our own calls.
        if (symbol.st_shndx != SHN_UNDEF || symbol.st_value != 0) continue;
        const std::string_view name = names + symbol.st_name;
        const auto found = std::ranges::lower_bound(by_name, name, {}, &Redirection::symbol);
        if (found != by_name.end() && found->symbol == name && found->original != nullptr)
          store(info_.dlpi_addr + relocation.r_offset, reinterpret_cast<uintptr_t>(found->replacement));
      }
    }
  }

 private:
  void store(uintptr_t slot, uintptr_t word) const {
    const Elf64_Phdr* loaded = segment_holding(PT_LOAD, slot);
    if (loaded == nullptr) return;
    const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    const uintptr_t page = slot & ~(page_size - 1);
    // Of the relocated data, the loader protects only the pages that end inside this segment.
    const bool read_only =
        (loaded->p_flags & PF_W) == 0 || segment_holding(PT_GNU_RELRO, page + page_size - 1) != nullptr;
    const int protection = PROT_READ | ((loaded->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (read_only && mprotect(at<void>(page), page_size, protection | PROT_WRITE) != 0) return;
    __atomic_store_n(at<uintptr_t>(slot), word, __ATOMIC_RELEASE);
    if (read_only) mprotect(at<void>(page), page_size, protection);
  }

  std::span<const Elf64_Phdr> segments() const { return {info_.dlpi_phdr, info_.dlpi_phnum}; }

  const Elf64_Phdr* segment_holding(uint32_t type, uintptr_t target) const {
    for (const Elf64_Phdr& segment : segments()) {
      if (segment.p_type == type && target - (info_.dlpi_addr + segment.p_vaddr) < segment.p_memsz) return &segment;
    }
    return nullptr;
  }

  uintptr_t value(int64_t tag) const {
    for (const Elf64_Phdr& segment : segments()) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (auto* entry = at<const Elf64_Dyn>(info_.dlpi_addr + segment.p_vaddr); entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  // The loader has made these absolute, except where the dynamic section is read-only.
  uintptr_t address(int64_t tag) const {
    const uintptr_t found = value(tag);
    return found == 0 || found >= info_.dlpi_addr ? found : found + info_.dlpi_addr;
  }

  std::span<const Elf64_Rela> relocations(int64_t table, int64_t size, size_t skipped) const {
    if (address(table) == 0) return {};
    const std::span all(at<const Elf64_Rela>(address(table)), value(size) / sizeof(Elf64_Rela));
    return all.subspan(std::min(skipped, all.size()));
  }

  std::string_view path_;
  const dl_phdr_info& info_;
};

struct Listed {
  std::string name;
  dl_phdr_info info;
};

std::vector<Listed> list_modules() {
  std::vector<Listed> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* list) {
        static_cast<std::vector<Listed>*>(list)->push_back(
            {info->dlpi_name, {info->dlpi_addr, nullptr, info->dlpi_phdr, info->dlpi_phnum}});
        return 0;
      },
      &modules);
  return modules;
}

// Another thread may still be relocating a listed module, or unload it. Opening it waits for the one and bars the
// other.
template <class Visit>
void for_each_module(Visit visit) {
  for (const Listed& listed : list_modules()) {
    void* handle = dlopen(listed.name.empty() ? nullptr : listed.name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    link_map* loaded = nullptr;
    if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 &&
        loaded->l_addr == listed.info.dlpi_addr) {
      visit(Module(listed.name, listed.info));
    }
    if (handle != nullptr) dlclose(handle);
  }
  dlerror();
}

}  // namespace

void redirect(std::span<const Redirection> redirections) {
  // Exports first, so that a module loaded in between is not missed.
  for_each_module([&](const Module& module) {
    for (const Redirection& redirection : redirections) {
      if (redirection.original != nullptr && module.holds(redirection.original)) module.redirect_export(redirection);
    }
  });
  std::vector<Redirection> by_name(redirections.begin(), redirections.end());
  std::ranges::sort(by_name, {}, &Redirection::symbol);
  for_each_module([&](const Module& module) {
    if (!module.holds(reinterpret_cast<void*>(&redirect))) module.redirect_imports(by_name);
  });
}

void redirect_imports_of(std::string_view name, const Redirection& redirection) {
  for_each_module([&](const Module& module) {
    if (module.path().find(name) != std::string_view::npos) module.redirect_imports({&redirection, 1});
  });
}

}  // namespace warpglass::collect
