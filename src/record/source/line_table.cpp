#include "record/source/line_table.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "base/paths.h"
#include "base/units.h"
#include "record/source/byte_reader.h"

namespace warpglass::record {
namespace {

enum Opcode : uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvancePc = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kConstAddPc = 8,
  kFixedAdvancePc = 9,
};

enum ExtendedOpcode : uint8_t {
  kEndSequence = 1,
  kSetAddress = 2,
  kInlinedCall = 0x90,  // the row of the call, counted from 1 in the sequence, or 0 for none; then the callee
  kSetCallee = 0x91,
};

// What the units of one section share.
struct Surroundings {
  std::string_view section;
  std::map<uint64_t, Cubin::Address> relocations;
  std::string_view strings;
  bool strings_claimed = false;
};

// A compiler's helper, such as the slow path of a division, has no rows: those before it seem to run on through it.
bool in_later_helper(const Cubin::Function& function, uint64_t offset, uint64_t row_offset) {
  auto subroutine = function.subroutines.upper_bound(offset);
  if (subroutine == function.subroutines.begin()) return false;
  --subroutine;
  return subroutine->first > row_offset && subroutine->second.starts_with("__cuda_");
}

}  // namespace

// Runs one unit's program.
class LineTable::Unit {
 public:
  Unit(LineTable& table, Surroundings& surroundings, std::string_view bytes)
      : table_(table), surroundings_(surroundings), program_(bytes) {}

  void run() {
    read_header();
    while (!program_.empty()) step(program_.fixed<uint8_t>());
  }

 private:
  struct Registers {
    uint64_t offset = 0;
    uint64_t file = 1;
    uint64_t line = 1;
    uint64_t call = 0;
    uint64_t callee = 0;
    Sequence* sequence = nullptr;  // none for code that the linker dropped
  };

  void read_header() {
    const auto version = program_.fixed<uint16_t>();
    if (version < 2 || version > 4) throw Error("a line table has version {}", version);
    ByteReader header(program_.bytes(program_.fixed<uint32_t>()));
    step_bytes_ = header.fixed<uint8_t>();
    header.bytes(version == 4 ? 2 : 1);
    line_base_ = header.fixed<int8_t>();  // NOLINT(bugprone-signed-char-misuse): it is a number
    line_range_ = header.fixed<uint8_t>();
    opcode_base_ = header.fixed<uint8_t>();
    if (line_range_ == 0 || opcode_base_ == 0) throw Error("a line table's header is malformed");
    argument_counts_ = header.bytes(opcode_base_ - 1);
    read_files(header);
    if (header.rest().size() >= sizeof(uint32_t)) claim_strings(header.fixed<uint32_t>());
  }

  void read_files(ByteReader& header) {
    constexpr uint64_t kLatestTime = std::numeric_limits<int64_t>::max() / kSecond;
    std::vector<std::string_view> folders = {""};
    for (std::string_view folder; !(folder = header.text()).empty();) folders.push_back(folder);
    for (std::string_view name; !(name = header.text()).empty();) {
      const uint64_t folder = header.varint();
      const uint64_t seconds = header.varint();
      const uint64_t bytes = header.varint();
      File& file = table_.files_.emplace_back(File{std::string(name)});
      if (!name.starts_with('/') && folder > 0 && folder < folders.size())
        file.path = fmt::format("{}/{}", folders[folder], name);
      file.path = without_detours(file.path);
      if (bytes != 0) file.stamp.bytes = static_cast<int64_t>(bytes);
      if (seconds != 0 && seconds <= kLatestTime) file.stamp.unix_ns = static_cast<int64_t>(seconds) * kSecond;
      files_.push_back(&file);
    }
  }

  // nvlink joins the units' strings but leaves every base at 0, which is then right for the first unit only.
  void claim_strings(uint32_t base) {
    const bool trusted = !std::exchange(surroundings_.strings_claimed, true) || base != 0;
    if (trusted && base < surroundings_.strings.size()) strings_ = surroundings_.strings.substr(base);
  }

  void step(uint8_t opcode) {
    if (opcode >= opcode_base_) {
      advance_as(opcode);
      now_.line += line_base_ + (opcode - opcode_base_) % line_range_;
      return add_row();
    }
    switch (opcode) {
      case kExtended:
        return step_extended(ByteReader(program_.bytes(program_.varint())));
      case kCopy:
        return add_row();
      case kAdvancePc:
        now_.offset += program_.varint() * step_bytes_;
        return;
      case kAdvanceLine:
        now_.line += program_.varint(true);
        return;
      case kSetFile:
        now_.file = program_.varint();
        return;
      case kConstAddPc:
        return advance_as(255);
      case kFixedAdvancePc:
        now_.offset += program_.fixed<uint16_t>();
        return;
      default:
        for (auto left = static_cast<uint8_t>(argument_counts_[opcode - 1]); left > 0; --left) program_.varint();
    }
  }

  void advance_as(uint8_t special) { now_.offset += (special - opcode_base_) / line_range_ * step_bytes_; }

  void step_extended(ByteReader operation) {
    switch (operation.fixed<uint8_t>()) {
      case kEndSequence:
        if (now_.sequence != nullptr) now_.sequence->end = now_.offset;
        now_ = {};
        return;
      case kSetAddress:
        return set_address(operation.rest().data() - surroundings_.section.data());
      case kInlinedCall:
        now_.call = operation.varint();
        [[fallthrough]];
      case kSetCallee:
        now_.callee = operation.varint();
        return;
      default:
        return;
    }
  }

  void set_address(uint64_t place) {
    const auto target = surroundings_.relocations.find(place);
    if (target == surroundings_.relocations.end()) return;
    now_.offset = target->second.offset;
    if (now_.sequence == nullptr) now_.sequence = &table_.sequences_[target->second.section].emplace_back();
  }

  void add_row() {
    if (now_.sequence == nullptr) return;
    std::deque<Row>& rows = now_.sequence->rows;
    if (!rows.empty() && now_.offset < rows.back().offset) throw Error("a line table runs backwards");
    const bool inlined = now_.call > 0 && now_.call <= rows.size();
    rows.push_back({now_.offset, now_.file > 0 && now_.file <= files_.size() ? files_[now_.file - 1] : nullptr,
                    static_cast<uint32_t>(now_.line), inlined ? &rows[now_.call - 1] : nullptr,
                    inlined ? string_at(strings_, now_.callee) : std::string_view()});
  }

  LineTable& table_;
  Surroundings& surroundings_;
  ByteReader program_;
  uint64_t step_bytes_ = 0;
  int line_base_ = 0;
  int line_range_ = 0;
  int opcode_base_ = 0;
  std::string_view argument_counts_;
  std::string_view strings_;
  std::vector<const File*> files_;
  Registers now_;
};

LineTable::LineTable(const Cubin& cubin, std::string_view section) {
  const ElfFile::Section* lines = cubin.elf().section(section);
  if (lines == nullptr) return;
  const ElfFile::Section* strings = cubin.elf().section(".debug_str");
  Surroundings surroundings{lines->bytes, cubin.relocations(*lines), strings == nullptr ? "" : strings->bytes};
  for (ByteReader units(lines->bytes); units.rest().size() > sizeof(uint32_t);) {
    const auto size = units.fixed<uint32_t>();
    try {
      Unit(*this, surroundings, units.bytes(std::min<uint64_t>(size, units.rest().size()))).run();
    } catch (const Error&) {
      continue;  // a sequence without an end covers nothing
    }
  }
}

const LineTable::Row* LineTable::find(const Cubin::Function& function, uint64_t offset) const {
  const auto found = sequences_.find(function.section);
  if (found == sequences_.end()) return nullptr;
  for (const Sequence& sequence : found->second) {
    const auto after = std::ranges::upper_bound(sequence.rows, offset, {}, &Row::offset);
    if (offset >= sequence.end || after == sequence.rows.begin()) continue;
    const Row& row = *std::prev(after);
    return row.line == 0 || in_later_helper(function, offset, row.offset) ? nullptr : &row;
  }
  return nullptr;
}

}  // namespace warpglass::record
