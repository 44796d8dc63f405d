#include "analysis/source/entries.h"

#include <algorithm>
#include <set>

#include "report/format.h"

namespace warpglass::analysis::source {
namespace {

constexpr int64_t kContextLines = 2;

template <class Key>
Entries values_of(std::map<Key, Entry>&& entries) {
  Entries values;
  for (auto& [key, entry] : entries) values.push_back(std::move(entry));
  return values;
}

Entry& entry_at(std::map<Place, Entry>& lines, const Function& function, const Place& place) {
  return lines.try_emplace(place, Entry{&function, place}).first->second;
}

std::map<Place, Entry> lines_of(const Function& function) {
  std::map<Place, Entry> lines;
  for (const auto& [pc, instruction] : function.instructions)
    entry_at(lines, function, instruction.place).add(instruction);
  return lines;
}

}  // namespace

void Entry::add(const Instruction& instruction) {
  instructions.push_back(&instruction);
  tally += instruction.tally;
}

const Instruction* Entry::hottest() const {
  const auto found =
      std::ranges::max_element(instructions, {}, [](const Instruction* each) { return each->tally.samples(); });
  return found == instructions.end() ? nullptr : *found;
}

Entry whole_function(const Function& function) {
  Entry entry{&function};
  for (const auto& [pc, instruction] : function.instructions) entry.add(instruction);
  return entry;
}

Entries by_stall(const Function& function) {
  Entries entries;
  for (const auto& [reason, stall] : function.tally.stalls) {
    entries.push_back({.function = &function, .stall = reason});
    entries.back().tally.add_stall(reason, stall);
  }
  return entries;
}

Entries by_line(const Function& function) { return values_of(lines_of(function)); }

Entries by_instruction(const Function& function) {
  Entries entries;
  for (const auto& [pc, instruction] : function.instructions) {
    entries.emplace_back(Entry{&function, instruction.place, instruction.ptx_line}).add(instruction);
  }
  return entries;
}

Entries by_ptx_line(const Function& function) {
  std::map<int64_t, Entry> lines;
  for (const auto& [line, text] : function.ptx) lines.emplace(line, Entry{&function, {}, line});
  for (const auto& [pc, instruction] : function.instructions) {
    if (const auto line = lines.find(instruction.ptx_line); line != lines.end()) line->second.add(instruction);
  }
  for (auto& [line, entry] : lines) {
    if (const Instruction* hottest = entry.hottest()) entry.place = hottest->place;
  }
  return values_of(std::move(lines));
}

Entries annotated_source(const Function& function, SourceTexts& texts) {
  std::map<Place, Entry> lines = lines_of(function);
  lines.erase(Place{});
  std::set<std::string_view> own_files;
  for (const auto& [pc, instruction] : function.instructions) {
    const std::vector<const InlinedCall*> calls = function.calls_of(instruction);
    own_files.insert(calls.empty() ? instruction.place.file : calls.back()->place.file);
    std::set<Place> credited = {Place{}, instruction.place};  // once, even for recursion
    for (const InlinedCall* call : calls) {
      if (!credited.insert(call->place).second) continue;
      int64_t& samples = entry_at(lines, function, call->place).inlined_samples;
      samples = report::wrapping_add(samples, instruction.tally.samples());
    }
  }
  std::set<Place> context;
  for (const auto& [place, entry] : lines) {
    for (int64_t step = -kContextLines; step <= kContextLines; ++step) {
      const Place near{place.file, report::wrapping_add(place.line, step)};
      if (!report::is_null(texts.line(near))) context.insert(near);
    }
  }
  for (const Place& near : context) entry_at(lines, function, near);
  Entries entries = values_of(std::move(lines));
  std::ranges::stable_partition(entries, [&](const Entry& entry) { return own_files.contains(entry.place.file); });
  return entries;
}

}  // namespace warpglass::analysis::source
