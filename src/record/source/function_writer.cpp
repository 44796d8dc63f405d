#include "record/source/function_writer.h"

#include <set>

#include "base/demangle.h"
#include "base/hash.h"
#include "report/source_tables.h"
#include "report/writer.h"

namespace warpglass::record {
namespace {

using report::kNull;

using report::or_null;

class FunctionWriter {
 public:
  FunctionWriter(const FunctionToWrite& function, report::Writer& writer, SourceSums& sums)
      : function_(function),
        writer_(writer),
        sums_(sums),
        id_(static_cast<int64_t>(hash_bytes(function.symbol, function.crc) >> 16)),
        name_(demangle(std::string(function.symbol))) {
    for (const auto& [offset, tally] : function.tallies) total_ += tally;
    if (function.code == nullptr) return;
    listing_ = function.module->listing(*function.code);
    spills_ = function.module->cubin().spills(*function.code);
    for (const auto& [offset, symbol] : function.code->subroutines)
      subroutines_[offset] = demangle(std::string(symbol));
  }

  void write() {
    for (const uint64_t offset : offsets()) write_instruction(offset);
    if (ptx_ != nullptr) {
      for (const auto& [line, text] : ptx_->functions_around(ptx_lines_)) {
        writer_.add(report::PtxLines::Row{id_, line, text});
      }
    }
    write_summary();
  }

 private:
  // Those of which anything is known.
  std::set<uint64_t> offsets() const {
    std::set<uint64_t> known;
    for (const auto& [offset, tally] : function_.tallies) known.insert(offset);
    for (uint64_t offset = 0; function_.code != nullptr && offset < function_.code->bytes;
         offset += Cubin::kInstructionBytes) {
      if (listing_ != nullptr ? listing_->contains(offset)
                              : function_.debug_info->source_lines.find(*function_.code, offset) != nullptr)
        known.insert(offset);
    }
    return known;
  }

  void write_instruction(uint64_t offset) {
    const auto found = function_.tallies.find(offset);
    report::CodeTally tally = found == function_.tallies.end() ? report::CodeTally() : found->second;
    tally.counts += total_.counts.zeroed();
    report::Instructions::Row row{.function = id_,
                                  .name = name_,
                                  .pc = static_cast<int64_t>(offset),
                                  .samples = tally.samples(),
                                  .top_stall = tally.top_stall()};
    report::counts_in(row) = report::counts_in(tally.counts);
    if (function_.code != nullptr) {
      describe_code(offset, row);
      describe_source(offset, row);
    }
    writer_.add(row);
    for (const auto& [reason, stall] : tally.stalls) {
      writer_.add(report::InstructionStalls::Row{id_, name_, row.pc, reason, stall.samples, stall.not_issued});
    }
    if (!tally.empty()) sums_.lines[{name_, std::string(row.file), row.line}] += tally;
  }

  void describe_code(uint64_t offset, report::Instructions::Row& row) const {
    row.spill = spills_.contains(offset) ? 1 : 0;
    if (const auto after = subroutines_.upper_bound(offset); after != subroutines_.begin())
      row.subroutine = std::prev(after)->second;
    if (listing_ == nullptr || !listing_->contains(offset)) return;
    const SassInstruction& instruction = listing_->at(offset);
    row.sass = instruction.text;
    row.label = or_null(instruction.label);
    row.live_registers = instruction.live_registers;
  }

  void describe_source(uint64_t offset, report::Instructions::Row& row) {
    DebugInfo& debug_info = *function_.debug_info;
    const LineTable::Row* source = debug_info.source_lines.find(*function_.code, offset);
    if (source != nullptr && source->file != nullptr) {
      row.file = use_file(*source->file);
      row.line = source->line;
      row.inlined_call = inlined_call(*source);
      has_lines_ = true;
    }
    if (const LineTable::Row* ptx = debug_info.ptx_lines.find(*function_.code, offset)) {
      if (ptx_ == nullptr) ptx_ = &debug_info.ptx_of(*ptx);
      row.ptx_line = *ptx_lines_.insert(ptx->line).first;
    }
  }

  std::string_view use_file(const LineTable::File& file) {
    return sums_.files.try_emplace(file.path, file.stamp).first->first;
  }

  // The number of the call that the row's code comes from. Each call is written when it is first met.
  int64_t inlined_call(const LineTable::Row& innermost) {
    constexpr size_t kMaxDepth = 1000;
    std::vector<const LineTable::Row*> inlined;
    for (const auto* row = &innermost; row->call != nullptr && row->call->file != nullptr; row = row->call) {
      if (inlined.size() < kMaxDepth) inlined.push_back(row);
    }
    int64_t number = kNull;
    for (auto row = inlined.rbegin(); row != inlined.rend(); ++row) {
      const LineTable::Row& call = *(*row)->call;
      const auto [known, is_new] =
          calls_.try_emplace({number, (*row)->callee, call.file, call.line}, calls_.size() + 1);
      if (is_new) {
        const std::string callee = demangle(std::string((*row)->callee));
        writer_.add(
            report::InlinedCalls::Row{id_, known->second, number, or_null(callee), use_file(*call.file), call.line});
      }
      number = known->second;
    }
    return number;
  }

  void write_summary() const {
    report::GpuFunctions::Row row{
        .function = id_, .name = name_, .samples = total_.samples(), .top_stall = total_.top_stall()};
    if (function_.symbol != name_) row.mangled_name = function_.symbol;
    std::string architecture;
    if (function_.code != nullptr) {
      const Cubin& cubin = function_.module->cubin();
      row.architecture = architecture = cubin.architecture();
      row.build = has_lines_ ? "lineinfo" : "plain";
      if (cubin.is_debug_build()) row.build = "debug";
      if (listing_ == nullptr) row.no_sass = function_.no_sass;
    }
    writer_.add(row);
  }

  const FunctionToWrite& function_;
  report::Writer& writer_;
  SourceSums& sums_;
  const int64_t id_;
  const std::string name_;
  report::CodeTally total_;
  const Listing* listing_ = nullptr;
  std::set<uint64_t> spills_;
  std::map<uint64_t, std::string> subroutines_;
  bool has_lines_ = false;
  const PtxText* ptx_ = nullptr;
  std::set<uint32_t> ptx_lines_;
  std::map<std::tuple<int64_t, std::string_view, const LineTable::File*, uint32_t>, int64_t> calls_;
};

}  // namespace

const PtxText& DebugInfo::ptx_of(const LineTable::Row& row) {
  const std::string name = row.file == nullptr ? ".nv_debug_ptx_txt" : row.file->path;
  const ElfFile::Section* section = cubin_.elf().section(name);
  return ptx_.try_emplace(name, section == nullptr ? "" : section->bytes).first->second;
}

void write_function(const FunctionToWrite& function, report::Writer& writer, SourceSums& sums) {
  FunctionWriter(function, writer, sums).write();
}

}  // namespace warpglass::record
