#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "base/cores.h"
#include "base/demangle.h"
#include "record/source/function_writer.h"
#include "report/source_tables.h"
#include "report/writer.h"

namespace warpglass::record {
namespace {

// For each report. nvdisasm takes a second or two for each module.
constexpr std::chrono::seconds kDisassemblyTime{20};
constexpr unsigned kMostDisassemblers = 8;

// A module's sums, with those of subroutines moved into the functions that hold them.
struct Placed {
  uint64_t crc;
  Module* module;
  std::map<uint32_t, Tallies> by_section;
  std::map<std::string_view, Tallies> unknown;  // by symbol
  int64_t samples = 0;
  std::string no_sass = "nvdisasm did not list it";
};

Placed place(uint64_t crc, const GatheredModule& gathered) {
  Placed placed{crc, gathered.module.get()};
  for (const auto& [symbol, tallies] : gathered.functions) {
    const auto start = gathered.module ? gathered.module->cubin().address_of(symbol) : std::nullopt;
    Tallies& sums = start ? placed.by_section[start->section] : placed.unknown[symbol];
    for (const auto& [offset, tally] : tallies) {
      sums[offset + (start ? start->offset : 0)] += tally;
      placed.samples += tally.samples();
    }
  }
  return placed;
}

// In order, so that the least sampled go without if time runs out.
void disassemble_all(std::vector<Placed>& modules) {
  const std::vector<std::string> tools = find_disassemblers();
  const Deadline deadline = Deadline::clock::now() + kDisassemblyTime;
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < modules.size(); index = next++) {
      Placed& placed = modules[index];
      std::vector<const Cubin::Function*> functions;
      for (const auto& [section, tallies] : placed.by_section) {
        functions.push_back(&placed.module->cubin().function_in(section));
      }
      try {
        if (!functions.empty()) placed.module->disassemble(std::move(functions), tools, deadline);
      } catch (const std::exception& error) {
        placed.no_sass = error.what();
      }
    }
  };
  const size_t workers = std::min<size_t>({modules.size(), usable_cores(), kMostDisassemblers});
  std::vector<std::future<void>> others;
  while (others.size() + 1 < workers) others.push_back(std::async(work));
  work();
  for (std::future<void>& other : others) other.get();
}

void write_module(const Placed& placed, report::Writer& writer, SourceSums& sums) {
  for (const auto& [symbol, tallies] : placed.unknown) write_function({placed.crc, symbol, tallies}, writer, sums);
  if (placed.by_section.empty()) return;
  DebugInfo debug_info(placed.module->cubin());
  for (const auto& [section, tallies] : placed.by_section) {
    const Cubin::Function& code = placed.module->cubin().function_in(section);
    write_function({placed.crc, code.symbol, tallies, placed.module, &code, &debug_info, placed.no_sass}, writer, sums);
  }
}

// As a note, since it bears on every table of the report.
void note_debug_builds(const std::vector<Placed>& modules, std::string_view recording, report::Writer& writer) {
  const auto debug = std::ranges::find_if(modules, [](const Placed& placed) {
    return !placed.by_section.empty() && placed.module->cubin().is_debug_build();
  });
  if (debug == modules.end()) return;
  const std::string message = fmt::format(
      "GPU code such as {} was compiled with -G, which turns optimisation off: its timings mislead. Compile with "
      "-lineinfo instead",
      demangle(std::string(debug->module->cubin().function_in(debug->by_section.begin()->first).symbol)));
  writer.add(report::Notes::Row{report::kNull, "debug_build", recording, message, 0});
}

void write_lines(const SourceSums& sums, report::Writer& writer) {
  for (const auto& [place, tally] : sums.lines) {
    const auto& [name, file, line] = place;
    report::SourceLines::Row row{name, line == report::kNull ? std::string_view() : file, line, tally.samples(),
                                 tally.top_stall()};
    report::counts_in(row) = report::counts_in(tally.counts);
    writer.add(row);
  }
}

void write_file(const std::string& path, const report::FileStamp& stamp, const SourceOptions& options,
                report::Writer& writer) {
  std::optional<report::SourceFile> file = report::read_source_file(path);
  if (!file || file->state(stamp) == "differs") {
    std::optional<report::SourceFile> moved = report::find_source_file(path, stamp, options.roots);
    if (moved) file = std::move(moved);
  }
  if (!file) return writer.add(report::SourceFiles::Row{path, stamp.bytes, stamp.unix_ns, "missing", report::kNull, 0});
  writer.add(report::SourceFiles::Row{path, stamp.bytes, stamp.unix_ns, file->state(stamp), file->hash(),
                                      options.leave_out_text ? 0 : 1, file->is_utf8() ? 1 : 0});
  if (options.leave_out_text) return;
  int64_t number = 0;
  for (const std::string& line : file->lines()) writer.add(report::SourceText::Row{path, ++number, line});
}

}  // namespace

void write_source_tables(const Gathered& gathered, report::Writer& writer) {
  std::vector<Placed> modules;
  for (const auto& [crc, module] : gathered.modules) modules.push_back(place(crc, module));
  std::ranges::stable_sort(modules, std::greater(), &Placed::samples);
  disassemble_all(modules);

  SourceSums sums;
  for (const Placed& placed : modules) write_module(placed, writer, sums);
  note_debug_builds(modules, gathered.recording, writer);
  write_lines(sums, writer);
  for (const auto& [path, stamp] : sums.files) write_file(path, stamp, gathered.options, writer);
}

}  // namespace warpglass::record
