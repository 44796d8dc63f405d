#include "analysis/kernel/verdict.h"

#include <fmt/core.h>

namespace warpglass::analysis {
namespace {

// A unit that is this busy limits the kernel.
constexpr double kBusy = 0.6;
// Without L1 and L2, which are often busier than the instructions that feed them, compute must be busier still.
constexpr double kBusyAmongFew = 0.75;
// Of the SMs. Tuned libraries often leave a few without a block.
constexpr double kSmallGrid = 0.8;

// How busy a unit is.
struct Load {
  std::string name;
  Reading share;

  double busy() const { return share.number().value_or(-1); }
  std::string text() const {
    return fmt::format("{} at {}{:.0f}% of peak", name, share.estimated ? "~" : "", 100 * busy());
  }
};

// Of two that are equal the later wins: a section names a group of units before its members.
Load busiest_of(std::string_view bound, const Readings& readings) {
  Load busiest;
  for (const metrics::Section& section : readings.catalog().sections()) {
    for (const metrics::Figure& figure : section.figures) {
      if (figure.bound != bound) continue;
      Load unit{figure.limit, readings.of(figure.formula)};
      if (unit.share.value.known() && unit.busy() >= busiest.busy()) busiest = std::move(unit);
    }
  }
  return busiest;
}

}  // namespace

Verdict judge(const Readings& readings) {
  const Load compute = busiest_of("compute", readings);
  const Load memory = busiest_of("memory", readings);
  const bool memory_leads = memory.busy() >= compute.busy();
  const Load& first = memory_leads ? memory : compute;
  const Load& second = memory_leads ? compute : memory;
  if (!first.share.value.known()) return {};

  const bool all_measured =
      readings.of_figure("compute_busy").value.known() && readings.of_figure("memory_busy").value.known();
  const std::optional<double> blocks = readings.of_figure("blocks").number();
  const std::optional<double> sms = readings.of_figure("sms").number();
  Verdict verdict{"", first.name, first.share, compute.share, memory.share};
  if (first.busy() >= (all_measured || memory_leads ? kBusy : kBusyAmongFew)) {
    verdict.word = memory_leads ? "memory-bound" : "compute-bound";
    verdict.explanation = first.text() + (second.busy() >= kBusy ? ", and " + second.text() : "") + ".";
  } else if (blocks && sms && *blocks < kSmallGrid * *sms) {
    verdict.word = "small grid";
    verdict.explanation = fmt::format("it has blocks for only {:.0f} of the {:.0f} SMs.", *blocks, *sms);
  } else if (all_measured) {
    verdict.word = "latency-bound";
    verdict.explanation = "no unit is near its peak, so warps mostly wait. The busiest is " + first.text() + ".";
  } else {
    verdict.word = "undetermined";
    verdict.explanation =
        "the busiest unit that was measured is " + first.text() + ". --counters=sol measures them all.";
  }
  return verdict;
}

}  // namespace warpglass::analysis
