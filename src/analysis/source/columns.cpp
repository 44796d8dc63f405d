#include "analysis/source/columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "analysis/source/entry_text.h"
#include "analysis/source/stall_reasons.h"
#include "report/format.h"

namespace warpglass::analysis::source {
namespace {

using report::Counts;

// A cell, or text that was made for it.
using Value = std::variant<Cell, std::string>;

// What a row's cells are computed from.
struct Row : Entry {
  const Surroundings& surroundings;
  const Instruction* hot;
  bool is_listing;

  template <class Field>
  Value of_hottest(Field Instruction::* field) const {
    return hot == nullptr ? Cell() : stored(hot->*field);
  }
  // NULL for a line that is shown only as context.
  Value samples() const { return instructions.empty() && stall.empty() ? Cell() : Cell(tally.samples()); }
  int64_t total_samples() const { return report::wrapping_add(tally.samples(), inlined_samples); }
  Value count(int64_t Counts::* field) const { return stored(tally.counts.*field); }
  Value per(int64_t Counts::* above, int64_t Counts::* below) const;
};

Cell ratio(int64_t above, int64_t below) {
  return above == kNull || below <= 0 ? Cell() : Cell(static_cast<double>(above) / static_cast<double>(below));
}

Value Row::per(int64_t Counts::* above, int64_t Counts::* below) const {
  return ratio(tally.counts.*above, tally.counts.*below);
}

Cell share(const Row& row, int64_t samples, int64_t of) {
  return samples == 0 && row.is_listing ? Cell() : ratio(samples, of);
}

Value time_share(const Row& row) {
  const Profile& profile = row.surroundings.profile;
  return profile.is_timed() ? Cell(profile.weight(*row.function, row.tally.samples())) : Cell();
}

// Launches are taken to work in proportion to their threads. Variants share their launches, which so say nothing of
// one.
std::optional<double> executed_in_all_launches(const Row& row) {
  constexpr double kLargest = 9e18;
  const Launches& launches = row.function->launches;
  if (row.tally.counts.executed < 0 || launches.counted_threads <= 0 || row.function->variant != kNull) return {};
  const double scaled = static_cast<double>(row.tally.counts.executed) * (launches.threads / launches.counted_threads);
  return scaled < kLargest ? std::optional(scaled) : std::nullopt;
}

Value estimate(const Row& row) {
  const auto executed = executed_in_all_launches(row);
  return executed ? Cell(int64_t{std::llround(*executed)}) : Cell();
}

Value is_estimate(const Row& row) {
  if (!executed_in_all_launches(row)) return Cell();
  return Cell(int64_t{row.function->launches.counted < row.function->launches.all ? 1 : 0});
}

Value live_registers(const Row& row) {
  int64_t most = kNull;
  for (const Instruction* instruction : row.instructions) most = std::max(most, instruction->live_registers);
  return stored(most);
}

Value spills(const Row& row) {
  Counts counts = row.tally.counts.zeroed();
  for (const Instruction* instruction : row.instructions) {
    if (instruction->spill) counts += instruction->tally.counts;
  }
  return stored(counts.executed);
}

Value text_or_null(std::string text) { return text.empty() ? Value(Cell()) : Value(std::move(text)); }

Value source(const Row& row) {
  const std::string_view text = row.surroundings.texts.line(row.place);
  return report::is_null(text) ? Value(Cell()) : Value(squeezed(text));
}

Value indented_source(const Row& row) {
  const std::string_view text = row.surroundings.texts.line(row.place);
  return report::is_null(text) ? Value(Cell()) : Value(without_tabs(text));
}

Value ptx(const Row& row) {
  const auto found = row.function->ptx.find(row.ptx_line);
  return found == row.function->ptx.end() ? Value(Cell()) : Value(squeezed(found->second));
}

Value stall_label(std::string_view reason) { return reason.empty() ? Cell() : Cell(explain_stall(reason).label); }

struct Definition {
  std::string_view key;  // its name, and after a colon what sets it apart from another of that name
  std::string_view heading;
  Unit unit;
  Value (*value)(const Row&);
  bool blank_if_repeated = false;
};

#define VALUE(expression) [](const Row& row) -> Value { return expression; }

// clang-format off
constexpr auto kDefinitions = std::to_array<Definition>({
    {"name", "Kernel", Unit::kSymbol, VALUE(stored(row.function->name)), true},
    {"variant", "Variant", Unit::kPlain, VALUE(stored(row.function->variant))},
    {"function", "", Unit::kPlain, VALUE(stored(row.function->id))},
    {"architecture", "", Unit::kPlain, VALUE(stored(row.function->architecture))},
    {"build", "Build", Unit::kPlain, VALUE(stored(row.function->build))},
    {"launches", "Launches", Unit::kCount, VALUE(row.function->launches.all == 0 ? Cell() : row.function->launches.all)},
    {"sampled_launches", "Sampled", Unit::kCount, VALUE(Cell(row.function->launches.sampled))},
    {"counted_launches", "Counted", Unit::kCount, VALUE(Cell(row.function->launches.counted))},

    {"location", "Line", Unit::kName, VALUE(text_or_null(short_place(row.place))), true},
    {"location:or_pc", "Where", Unit::kName, VALUE(row.place.known() ? short_place(row.place) : addresses(row))},
    {"file", "", Unit::kName, VALUE(stored(row.place.file))},
    {"line", "", Unit::kPlain, VALUE(stored(row.place.line))},
    {"inlined_at", "Inlined at", Unit::kName, VALUE(text_or_null(inlined_at(row))), true},
    {"source", "Source", Unit::kCode, source, true},
    {"source:indented", "Source", Unit::kCode, indented_source},
    {"ptx_line", "PTX line", Unit::kPlain, VALUE(stored(row.ptx_line))},
    {"ptx", "PTX", Unit::kCode, ptx, true},
    {"address", "PC", Unit::kPlain, VALUE(text_or_null(addresses(row)))},
    {"pc", "", Unit::kPlain, VALUE(row.of_hottest(&Instruction::pc))},
    {"label", "Label", Unit::kPlain, VALUE(row.of_hottest(&Instruction::label)), true},
    {"sass", "SASS", Unit::kCode, VALUE(row.of_hottest(&Instruction::sass))},
    {"subroutine", "In", Unit::kSymbol, VALUE(row.of_hottest(&Instruction::subroutine)), true},

    {"samples", "Samples", Unit::kCount, VALUE(row.samples())},
    {"share", "Share", Unit::kShare, VALUE(share(row, row.tally.samples(), row.surroundings.profile.samples()))},
    {"time_share", "GPU time", Unit::kShare, time_share},
    {"time_share_estimated", "", Unit::kApproximate, VALUE(row.surroundings.profile.is_timed() ? Cell(int64_t{1}) : Cell())},
    {"time_share:kernel", "GPU time", Unit::kShare, VALUE(row.surroundings.profile.is_timed() ? Cell(row.function->time_share) : Cell())},
    {"time_share_estimated:kernel", "", Unit::kApproximate, VALUE(row.surroundings.profile.is_timed() ? Cell(int64_t{row.function->variant == kNull ? 0 : 1}) : Cell())},
    {"kernel_share", "Of kernel", Unit::kShare, VALUE(share(row, row.tally.samples(), row.function->samples))},
    {"total_samples", "", Unit::kCount, VALUE(Cell(row.total_samples()))},
    {"total_share", "With inlined", Unit::kShare, VALUE(share(row, row.total_samples(), row.function->samples))},
    {"top_stall", "", Unit::kPlain, VALUE(stored(row.tally.top_stall()))},
    {"top_stall_label", "Top stall", Unit::kPlain, VALUE(stall_label(row.tally.top_stall()))},
    {"top_stall_share", "Its samples", Unit::kShare, VALUE(ratio(row.tally.samples(row.tally.top_stall()), row.tally.samples()))},

    {"stall", "Name", Unit::kPlain, VALUE(stored(row.stall))},
    {"label:stall", "Stall", Unit::kPlain, VALUE(stall_label(row.stall))},
    {"meaning", "", Unit::kPlain, VALUE(Cell(explain_stall(row.stall).meaning))},
    {"not_issued", "Scheduler idle", Unit::kCount, VALUE(Cell(row.tally.stalls.begin()->second.not_issued))},

    {"executed", "Executed", Unit::kCount, VALUE(row.count(&Counts::executed))},
    {"executed_all_launches", "In all launches", Unit::kCount, estimate},
    {"executed_all_launches_estimated", "", Unit::kApproximate, is_estimate},
    {"threads_per_warp", "Threads", Unit::kCount, VALUE(row.per(&Counts::threads, &Counts::executed))},
    {"threads_predicated_on_per_warp", "", Unit::kCount, VALUE(row.per(&Counts::threads_predicated_on, &Counts::executed))},
    {"global_sectors", "", Unit::kCount, VALUE(row.count(&Counts::global_sectors))},
    {"global_sectors_ideal", "", Unit::kCount, VALUE(row.count(&Counts::global_sectors_ideal))},
    {"global_ratio", "Global/ideal", Unit::kCount, VALUE(row.per(&Counts::global_sectors, &Counts::global_sectors_ideal))},
    {"shared_wavefronts", "", Unit::kCount, VALUE(row.count(&Counts::shared_wavefronts))},
    {"shared_wavefronts_ideal", "", Unit::kCount, VALUE(row.count(&Counts::shared_wavefronts_ideal))},
    {"shared_ratio", "Shared/ideal", Unit::kCount, VALUE(row.per(&Counts::shared_wavefronts, &Counts::shared_wavefronts_ideal))},
    {"local_sectors", "Local sectors", Unit::kCount, VALUE(row.count(&Counts::local_sectors))},
    {"spills", "Spills", Unit::kCount, spills},
    {"live_registers", "Registers", Unit::kPlain, live_registers},

    {"kind", "", Unit::kPlain, VALUE(Cell(waste_name(row.waste->kind)))},
    {"actual", "", Unit::kCount, VALUE(Cell(row.waste->actual))},
    {"ideal", "", Unit::kCount, VALUE(Cell(row.waste->ideal))},
    {"detail", "Waste", Unit::kPlain, VALUE(waste_text(*row.waste))},
});
// clang-format on

#undef VALUE

const Definition& definition_of(std::string_view key) {
  const auto found = std::ranges::find(kDefinitions, key, &Definition::key);
  if (found == kDefinitions.end()) throw std::logic_error("no column is called " + std::string(key));
  return *found;
}

}  // namespace

ResultTable tabulate(const Layout& layout, std::span<const Entry> entries, const Surroundings& surroundings) {
  const auto row_of = [&](const Entry& entry) { return Row{entry, surroundings, entry.hottest(), layout.is_listing}; };
  TableHead head{std::string(layout.name), std::string(layout.title)};
  std::vector<const Definition*> columns;
  std::istringstream words(layout.columns);
  for (std::string key; words >> key;) {
    const char mark = key.back();
    if (mark == '?' || mark == '+' || mark == '-') key.pop_back();
    const Definition& column = *columns.emplace_back(&definition_of(key));
    const auto is_null = [&](const Entry& entry) { return column.value(row_of(entry)) == Value(Cell()); };
    Shown shown = mark == '?' ? Shown::kIfRoom : Shown::kAlways;
    if (mark == '-' || (mark == '+' && std::ranges::all_of(entries, is_null))) shown = Shown::kNever;
    head.columns.push_back({key.substr(0, key.find(':')), column.unit, std::string(column.heading), shown});
  }

  ResultTable table(std::move(head));
  std::vector<Value> above(columns.size());
  std::vector<Cell> cells(columns.size());
  for (const Entry& entry : entries) {
    const Row row = row_of(entry);
    for (size_t i = 0; i < columns.size(); ++i) {
      Value value = columns[i]->value(row);
      const bool repeats = columns[i]->blank_if_repeated && value == above[i];
      above[i] = std::move(value);
      const auto* text = std::get_if<std::string>(&above[i]);
      cells[i] = text != nullptr ? Cell(*text) : std::get<Cell>(above[i]);
      if (repeats && surroundings.for_people && layout.is_listing && cells[i] != Cell()) cells[i] = "";
    }
    table.add_row(cells);
  }
  return table;
}

}  // namespace warpglass::analysis::source
