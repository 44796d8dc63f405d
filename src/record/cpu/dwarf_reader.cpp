#include "record/cpu/dwarf_reader.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "base/demangle.h"
#include "base/shared_library.h"

namespace warpglass::record {
namespace {

// libdw's types, whose content is its own. Their sizes are part of its binary interface.
struct Dwarf;
struct Line;
struct Files;
using Entry = std::array<uint64_t, 4>;
using Attribute = std::array<uint64_t, 3>;

// DWARF's numbers.
constexpr int kInlinedTag = 0x1d;
constexpr int kFunctionTag = 0x2e;
constexpr std::array kTagsAroundFunctions = {0x02, 0x0b, 0x13, 0x17, 0x1e, 0x39};  // classes, blocks and namespaces
constexpr unsigned kFolder = 0x1b;
constexpr unsigned kCallFile = 0x58;
constexpr unsigned kCallLine = 0x59;
constexpr std::array<unsigned, 3> kNames = {0x6e, 0x2007, 0x03};  // mangled, in two ways, and plain
constexpr int kMostDepth = 200;

struct Libdw {
  SharedLibrary library = SharedLibrary::open("libdw.so.1");
  bool complete = true;

  template <class Function>
  Function* bound(const char* name) {
    Function* function = nullptr;
    complete &= library.bind(function, name);
    return function;
  }

#define WARPGLASS_LIBDW(name, ...) std::add_pointer_t<__VA_ARGS__> name = bound<__VA_ARGS__>("dwarf_" #name)
  WARPGLASS_LIBDW(begin, Dwarf*(int, int));
  WARPGLASS_LIBDW(end, int(Dwarf*));
  WARPGLASS_LIBDW(nextcu, int(Dwarf*, uint64_t, uint64_t*, size_t*, void*, void*, void*));
  WARPGLASS_LIBDW(offdie, Entry*(Dwarf*, uint64_t, Entry*));
  WARPGLASS_LIBDW(child, int(Entry*, Entry*));
  WARPGLASS_LIBDW(siblingof, int(Entry*, Entry*));
  WARPGLASS_LIBDW(tag, int(Entry*));
  WARPGLASS_LIBDW(ranges, ptrdiff_t(Entry*, ptrdiff_t, uint64_t*, uint64_t*, uint64_t*));
  WARPGLASS_LIBDW(haspc, int(Entry*, uint64_t));
  WARPGLASS_LIBDW(attr_integrate, Attribute*(Entry*, unsigned, Attribute*));
  WARPGLASS_LIBDW(formstring, const char*(Attribute*));
  WARPGLASS_LIBDW(formudata, int(Attribute*, uint64_t*));
  WARPGLASS_LIBDW(getsrc_die, Line*(Entry*, uint64_t));
  WARPGLASS_LIBDW(lineno, int(Line*, int*));
  WARPGLASS_LIBDW(linesrc, const char*(Line*, void*, void*));
  WARPGLASS_LIBDW(getsrcfiles, int(Entry*, Files**, size_t*));
  WARPGLASS_LIBDW(filesrc, const char*(Files*, size_t, void*, void*));
#undef WARPGLASS_LIBDW
};

const Libdw& dw() {
  static const Libdw library;
  return library;
}

std::string text_of(Entry entry, unsigned name) {
  Attribute attribute{};
  const char* text = dw().formstring(dw().attr_integrate(&entry, name, &attribute));
  return text == nullptr ? "" : text;
}

uint64_t number_of(Entry entry, unsigned name) {
  Attribute attribute{};
  uint64_t value = 0;
  return dw().formudata(dw().attr_integrate(&entry, name, &attribute), &value) == 0 ? value : 0;
}

std::string function_name(Entry entry) {
  for (const unsigned name : kNames) {
    if (const std::string text = text_of(entry, name); !text.empty()) return demangle(text);
  }
  return "";
}

std::string full_path(Entry unit, const char* file) {
  if (file == nullptr) return "";
  const std::string folder = file[0] == '/' ? "" : text_of(unit, kFolder);
  const std::filesystem::path path = folder.starts_with('/') ? folder + '/' + file : file;
  return path.is_absolute() ? path.lexically_normal() : path;
}

template <class Visit>
void for_each_child(Entry parent, Visit visit) {
  Entry child{};
  for (int status = dw().child(&parent, &child); status == 0; status = dw().siblingof(&child, &child)) visit(child);
}

// Entries by the addresses that they cover.
class AddressIndex {
 public:
  void add(Entry entry) {
    uint64_t base = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    for (ptrdiff_t next = 0; (next = dw().ranges(&entry, next, &base, &start, &end)) > 0;) {
      if (start != 0 && start < end) by_start_.try_emplace(start, end, entry);  // at 0 is what the linker dropped
    }
  }

  const Entry* find(uint64_t address) const {
    auto after = by_start_.upper_bound(address);
    return after != by_start_.begin() && address < (--after)->second.first ? &after->second.second : nullptr;
  }

 private:
  std::map<uint64_t, std::pair<uint64_t, Entry>> by_start_;
};

void add_functions(Entry parent, AddressIndex& index, int depth) {
  for_each_child(parent, [&](Entry child) {
    const int tag = dw().tag(&child);
    if (tag == kFunctionTag) index.add(child);
    if (depth < kMostDepth && (tag == kFunctionTag || std::ranges::count(kTagsAroundFunctions, tag) > 0))
      add_functions(child, index, depth + 1);
  });
}

// Outermost first.
void add_inlined(Entry parent, uint64_t address, std::vector<Entry>& inlined, int depth) {
  bool found = depth >= kMostDepth;
  for_each_child(parent, [&](Entry child) {
    if (found || dw().haspc(&child, address) != 1) return;
    found = true;
    if (dw().tag(&child) == kInlinedTag) inlined.push_back(child);
    add_inlined(child, address, inlined, depth + 1);
  });
}

// libdw's own searches need .debug_aranges, which Clang leaves out, and read a whole unit for each address.
class IndexedReader : public DwarfReader {
 public:
  explicit IndexedReader(Dwarf* dwarf) : dwarf_(dwarf, dw().end) {
    size_t header = 0;
    for (uint64_t at = 0, next = 0; dw().nextcu(dwarf, at, &next, &header, nullptr, nullptr, nullptr) == 0; at = next) {
      if (Entry unit{}; dw().offdie(dwarf, at + header, &unit) != nullptr) units_.add(unit);
    }
  }

  std::vector<SourcePlace> places(uint64_t address) override {
    const Entry* found = units_.find(address);
    if (found == nullptr) return {{}};
    Entry unit = *found;
    std::vector<SourcePlace> places(1);
    if (Line* line = dw().getsrc_die(&unit, address)) {
      int number = 0;
      dw().lineno(line, &number);
      places[0] = {"", full_path(unit, dw().linesrc(line, nullptr, nullptr)), number};
    }
    Files* files = nullptr;
    dw().getsrcfiles(&unit, &files, nullptr);
    const std::vector<Entry> inlined = inlined_at(unit, address);
    for (auto call = inlined.rbegin(); call != inlined.rend(); ++call) {
      places.back().function = function_name(*call);
      places.push_back({"", full_path(unit, dw().filesrc(files, number_of(*call, kCallFile), nullptr, nullptr)),
                        static_cast<int64_t>(number_of(*call, kCallLine))});
    }
    return places;
  }

 private:
  std::vector<Entry> inlined_at(Entry unit, uint64_t address) {
    const auto [functions, is_new] = functions_.try_emplace(unit[0]);
    if (is_new) add_functions(unit, functions->second, 0);
    std::vector<Entry> inlined;
    if (const Entry* function = functions->second.find(address)) add_inlined(*function, address, inlined, 0);
    return inlined;
  }

  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  AddressIndex units_;
  std::map<uint64_t, AddressIndex> functions_;  // by the first word of their unit, which is its address
};

}  // namespace

std::string DwarfReader::why_unavailable() {
  if (dw().complete) return "";
  return dw().library ? "libdw.so.1 is too old" : dw().library.error();
}

std::unique_ptr<DwarfReader> DwarfReader::open(int descriptor) {
  constexpr int kRead = 0;
  Dwarf* dwarf = dw().complete ? dw().begin(descriptor, kRead) : nullptr;
  return dwarf == nullptr ? nullptr : std::make_unique<IndexedReader>(dwarf);
}

}  // namespace warpglass::record
