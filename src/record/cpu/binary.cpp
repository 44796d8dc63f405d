#include "record/cpu/binary.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/demangle.h"
#include "base/elf_file.h"
#include "base/error.h"
#include "base/file.h"
#include "record/cpu/addr2line.h"
#include "spool/cpu_events.h"

namespace warpglass::record {
namespace {

constexpr std::string_view kDebugRoot = "/usr/lib/debug";

Binary::Role role_of(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  if (name == spool::kShimFile) return Binary::Role::kShim;
  if (name == spool::kCollectorFile || name.starts_with("libcupti.so")) return Binary::Role::kProfiler;
  return name.starts_with("libcuda.so") ? Binary::Role::kDriver : Binary::Role::kOther;
}

// The kernel gives every process the same one.
std::string_view own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));  // NOLINT(*-no-int-to-ptr)
  if (header == nullptr) return {};
  return {reinterpret_cast<const char*>(header), header->e_shoff + size_t{header->e_shnum} * header->e_shentsize};
}

// A file in memory, which takes no descriptor: a run may load thousands.
class MappedFile {
 public:
  explicit MappedFile(std::string path) : path_(std::move(path)) {
    const Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file || fstat(file.get(), &status_) != 0 || !S_ISREG(status_.st_mode)) return;
    void* memory = mmap(nullptr, status_.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (memory != MAP_FAILED) bytes_ = {static_cast<const char*>(memory), static_cast<size_t>(status_.st_size)};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  }

  // Nothing if it is no ELF file, or has been written over: reading past a new end would be fatal.
  std::optional<ElfFile> elf() const try {
    struct stat now{};
    if (stat(path_.c_str(), &now) == 0 && now.st_ino == status_.st_ino && !unchanged(now)) return std::nullopt;
    return ElfFile(path_.starts_with("linux-vdso") ? own_vdso() : bytes_);
  } catch (const Error&) {
    return std::nullopt;
  }

  // The file itself if it is still in its place, or else a copy.
  Descriptor reopen() const {
    Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (struct stat now{}; file && fstat(file.get(), &now) == 0 && unchanged(now)) return file;
    Descriptor copy(static_cast<int>(syscall(SYS_memfd_create, "warpglass", 1 /* MFD_CLOEXEC */)));
    return copy && write_all(copy.get(), bytes_) == 0 ? std::move(copy) : Descriptor();
  }

 private:
  bool unchanged(const struct stat& now) const {
    return now.st_ino == status_.st_ino && now.st_size == status_.st_size &&
           now.st_mtim.tv_sec == status_.st_mtim.tv_sec && now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec;
  }

  std::string path_;
  struct stat status_{};
  std::string_view bytes_;
};

std::string build_id(const ElfFile& elf) {
  constexpr size_t kNoteHeadBytes = 16;
  const ElfFile::Section* note = elf.section(".note.gnu.build-id");
  std::string id;
  if (note == nullptr || note->bytes.size() <= kNoteHeadBytes) return id;
  for (const char byte : note->bytes.substr(kNoteHeadBytes)) id += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return id;
}

// Where debuggers look for what was stripped from it.
std::vector<std::string> debug_file_paths(const std::string& path, const ElfFile& elf) {
  std::vector<std::string> paths;
  if (const std::string id = build_id(elf); !id.empty())
    paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", kDebugRoot, id.substr(0, 2), id.substr(2)));
  if (const ElfFile::Section* link = elf.section(".gnu_debuglink")) {
    const std::string folder = std::filesystem::path(path).parent_path();
    for (const std::string& place : {folder, folder + "/.debug", std::string(kDebugRoot) + folder})
      paths.push_back(fmt::format("{}/{}", place, string_at(link->bytes, 0)));
  }
  return paths;
}

bool has_lines(const ElfFile& elf) {
  return elf.section(".debug_line") != nullptr || elf.section(".zdebug_line") != nullptr;
}

}  // namespace

class Binary::Content {
 public:
  explicit Content(const std::string& path) : file_(path) {}

  void read(const std::string& path) {
    if (std::exchange(read_, true)) return;
    const std::optional<ElfFile> elf = file_.elf();
    if (!elf) return;
    names = Names::kExportedOnly;
    add(file_, *elf);
    if (!has_lines(*elf)) add_debug_file(path, *elf);
    if (functions_.empty()) add_functions(*elf, SHT_DYNSYM);
    // Of a function's several names, the plainest comes last.
    std::ranges::sort(functions_, [](const Function& a, const Function& b) {
      return a.start != b.start ? a.start < b.start : a.name.size() > b.name.size();
    });
  }

  std::string function_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
    if (after == functions_.begin() || address >= after[-1].end) return "";
    const std::string_view name = after[-1].name;
    return demangle(std::string(name.substr(0, name.find('@'))));
  }

  std::vector<std::vector<SourcePlace>> lines_at(std::span<const uint64_t> addresses) {
    std::vector<std::vector<SourcePlace>> places(addresses.size(), std::vector<SourcePlace>(1));
    if (debug_info) {
      for (size_t i = 0; i < addresses.size(); ++i) places[i] = debug_info->places(addresses[i]);
    } else if (debug_descriptor) {
      try {
        places = ask_addr2line(debug_descriptor.get(), addresses);
        names = Names::kLines;
      } catch (const Error&) {
        names = Names::kLinesUnread;
      }
    }
    return places;
  }

  Names names = Names::kUnreadable;
  Descriptor debug_descriptor;
  std::unique_ptr<DwarfReader> debug_info;

 private:
  struct Function {
    uint64_t start;
    uint64_t end;
    std::string_view name;
  };

  void add_functions(const ElfFile& elf, uint32_t table) {
    for (const ElfFile::Symbol& symbol : elf.symbols(table)) {
      if (symbol.is_function && symbol.section != 0 && symbol.size != 0)
        functions_.push_back({symbol.value, symbol.value + symbol.size, symbol.name});
    }
  }

  void add(const MappedFile& file, const ElfFile& elf) {
    if (functions_.empty()) add_functions(elf, SHT_SYMTAB);
    if (!functions_.empty()) names = Names::kFunctions;
    if (!has_lines(elf)) return;
    debug_descriptor = file.reopen();
    debug_info = DwarfReader::open(debug_descriptor.get());
    names = debug_info ? Names::kLines : Names::kLinesUnread;
  }

  void add_debug_file(const std::string& path, const ElfFile& stripped) {
    for (const std::string& candidate : debug_file_paths(path, stripped)) {
      const std::optional<ElfFile> elf = debug_file_.emplace(candidate).elf();
      if (elf && build_id(*elf) == build_id(stripped)) return add(*debug_file_, *elf);
    }
  }

  bool read_ = false;
  MappedFile file_;
  std::optional<MappedFile> debug_file_;
  std::vector<Function> functions_;
};

Binary::Binary(std::string path)
    : path_(std::move(path)), role_(role_of(path_)), content_(std::make_unique<Content>(path_)) {}

Binary::~Binary() = default;

Binary::Names Binary::names() {
  const std::lock_guard lock(mutex_);
  content_->read(path_);
  return content_->names;
}

std::vector<std::vector<SourcePlace>> Binary::places(std::span<const uint64_t> addresses) {
  const std::lock_guard lock(mutex_);
  content_->read(path_);
  std::vector<std::vector<SourcePlace>> places = content_->lines_at(addresses);
  for (size_t i = 0; i < addresses.size(); ++i) places[i].back().function = content_->function_at(addresses[i]);
  return places;
}

std::shared_ptr<Binary> Binaries::open(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  std::shared_ptr<Binary>& binary = opened_[{path, status.st_ino, status.st_mtim.tv_sec ^ status.st_mtim.tv_nsec}];
  if (!binary) binary = std::make_shared<Binary>(path);
  return binary;
}

}  // namespace warpglass::record
