// A fix lightens the load on some of the GPU's units. The kernel then takes as long as the unit with most load left.
#include "analysis/advise/kernel_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/kernel/verdict.h"
#include "analysis/occupancy.h"
#include "analysis/source/stall_reasons.h"
#include "base/units.h"

namespace warpglass::analysis::advise {
namespace {

// The share of a unit's peak that well-written kernels reach, and from which a kernel counts as being there.
constexpr double kReachable = 0.85;
constexpr double kAtTheRoof = 0.75;
// A fault must cost the kernel this much of its time.
constexpr double kLeastGain = 0.1;

constexpr double kLowOccupancy = 0.67;
constexpr double kPoorCoalescing = 0.6;
constexpr double kMostUniformThreads = 0.8;
constexpr double kDominantStall = 0.35;
// Atomics on one address keep one slice of L2 busy, and the mean of all slices low.
constexpr double kManyAtomics = 0.01;
constexpr double kIdleL2 = 0.2;
// A matrix product does mostly arithmetic, reuses what it reads from DRAM, and still keeps loading operands.
constexpr double kProductArithmetic = 0.3;
constexpr double kProductIntensity = 30;
constexpr double kProductLoads = 0.01;
// What code on the tensor cores gets, as a multiple of the FP32 peak.
constexpr double kTensorGain = 4;

enum Unit : uint8_t { kIssue, kFma, kAlu, kFp64, kSpecial, kTensor, kL1, kL2, kDram, kUnits };
constexpr std::array<std::string_view, kUnits> kBusyFigures = {"issue_busy", "fma_busy",     "alu_busy",
                                                               "fp64_busy",  "special_busy", "tensor_busy",
                                                               "l1_busy",    "l2_busy",      "dram_busy"};
using Loads = std::array<double, kUnits>;

// Every figure that is missing is NaN, so that no condition on it holds.
class Examiner {
 public:
  Examiner(const RunKernels& run, const Readings& readings) : readings_(readings), verdict_(judge(readings)) {
    const report::Kernels::Row& shape = readings.group().shape;
    if (const auto device = run.devices.find(shape.device); device != run.devices.end())
      limiter_ = theoretical_occupancy(device->second, shape).value_or(Occupancy()).limiter;
    for (size_t unit = 0; unit < kUnits; ++unit) loads_[unit] = or_zero(kBusyFigures[unit]);
    busiest_ = std::max(std::ranges::max(loads_), verdict_.busiest_share.number().value_or(0));
    mark_ = verdict_.busiest_share.estimated ? "~" : "";
  }

  std::vector<KernelFault> examine() {
    grid();
    occupancy();
    coalescing();
    bank_conflicts();
    divergence();
    spills();
    double_precision();
    tensor_cores();
    if (faults_.empty()) stall();
    if (faults_.empty() && busiest_ >= kAtTheRoof) {
      faults_.push_back({&readings_.group(), "at_the_roof", "At the roof", verdict_.explanation,
                         "Leave it: only less work, or less data, would make it faster.", 1});
    }
    return std::move(faults_);
  }

 private:
  double figure(std::string_view id) const { return readings_.of_figure(id).number().value_or(NAN); }
  double or_zero(std::string_view id) const { return readings_.of_figure(id).number().value_or(0); }
  std::string percent(double share) const { return fmt::format("{}{:.0f}%", mark_, 100 * share); }
  bool knows_all_units() const { return figure("compute_busy") >= 0 && figure("memory_busy") >= 0; }

  void add(std::string_view id, std::string_view title, double factor, std::string evidence, std::string advice) {
    if (factor > 0 && factor <= 1 - kLeastGain)
      faults_.push_back({&readings_.group(), id, title, std::move(evidence), std::move(advice), factor});
  }

  // For a fix that only keeps the units busier.
  double at_best(double factor) const { return std::max(factor, busiest_ / kReachable); }

  // For one that leaves these loads. It is not assumed to cure stalls too, so no unit gets busier than the busiest is.
  double lightened(const Loads& loads) const {
    return knows_all_units() ? std::ranges::max(loads) / std::min(busiest_, kReachable) : NAN;
  }

  void grid() {
    const double blocks = figure("blocks");
    const double sms = figure("sms");
    if (blocks < sms) {
      add("small_grid", "Too small a grid", at_best(blocks / sms),
          fmt::format("It has blocks for only {:.0f} of the {:.0f} SMs.", blocks, sms),
          "Split the work into more blocks, or batch several launches into one.");
    } else if (const double most = std::ceil(blocks / sms); most > 0) {
      add("tail_wave", "Tail wave", at_best(blocks / sms / most),
          fmt::format("Of {:.0f} blocks on {:.0f} SMs, {:.0f} run last while the other SMs idle.", blocks, sms,
                      blocks - (most - 1) * sms),
          "Use many more, smaller blocks, or a multiple of the number of SMs.");
    }
  }

  void occupancy() {
    const double share = figure("theoretical_occupancy");
    // Matrix kernels trade warps for tiles on purpose.
    if (!(share < kLowOccupancy && figure("waves") > 1 && busiest_ > 0 && loads_[kTensor] < 0.05)) return;
    if (verdict_.word != "latency-bound" && verdict_.word != "undetermined") return;
    std::string advice = "Choose a block size that divides the threads of an SM, such as 256.";
    if (limiter_.empty()) return;  // without its cause, it may well be on purpose
    if (limiter_.find("registers") != std::string::npos)
      advice = "Use fewer registers, with __launch_bounds__ or less unrolling, or smaller blocks.";
    if (limiter_.find("shared") != std::string::npos) advice = "Use less shared memory for each thread.";
    if (limiter_ == "carveout") advice = "Raise cudaFuncAttributePreferredSharedMemoryCarveout.";
    add("occupancy", "Low occupancy", at_best(share),
        fmt::format("Only {:.0f}% of an SM's warps fit, limited by {}; the busiest unit, {}, is at {} of its peak.",
                    100 * share, limiter_, verdict_.busiest, percent(busiest_)),
        advice);
  }

  double global_sectors() const { return or_zero("global_load_sectors") + or_zero("global_store_sectors"); }
  double local_sectors() const { return or_zero("local_load_sectors") + or_zero("local_store_sectors"); }
  // L1's work, with four sectors counted as one pass through shared memory.
  double l1_work() const {
    return (global_sectors() + local_sectors()) / 4 + or_zero("shared_load_wavefronts") +
           or_zero("shared_store_wavefronts");
  }

  void coalescing() {
    double wasted = 0;
    for (const std::string_view way : {"load", "store"}) {
      const double used = figure(fmt::format("{}_coalescing", way));
      // A warp that reads one address wastes most of a sector, and can do no better.
      if (used < kPoorCoalescing && figure(fmt::format("global_{}_sectors_per_request", way)) > 4)
        wasted += (1 - used) * figure(fmt::format("global_{}_sectors", way));
    }
    if (!(wasted > 0)) return;
    const double needed = global_sectors() - wasted;
    Loads loads = loads_;
    loads[kL1] *= 1 - wasted / 4 / l1_work();
    loads[kL2] *= 1 - wasted / (global_sectors() + local_sectors());
    loads[kDram] *= std::fmin(1, 32 * needed / (figure("dram_bytes_read") + figure("dram_bytes_written")));
    add("uncoalesced", "Uncoalesced access", lightened(loads),
        fmt::format("Threads use only {} of the bytes that their global accesses move.",
                    percent(needed / global_sectors())),
        "Let neighbouring threads touch neighbouring addresses: swap the indices, use a structure of arrays, or stage "
        "a "
        "tile in shared memory.");
  }

  void bank_conflicts() {
    const double conflicts = or_zero("shared_load_conflicts") + or_zero("shared_store_conflicts");
    const double passes = or_zero("shared_load_wavefronts") + or_zero("shared_store_wavefronts");
    if (!(conflicts > 0.2 * passes && conflicts < passes)) return;
    Loads loads = loads_;
    loads[kL1] *= 1 - conflicts / l1_work();
    add("bank_conflicts", "Bank conflicts", lightened(loads),
        fmt::format("Shared memory takes {}{:.1f} passes for each one needed.", mark_, passes / (passes - conflicts)),
        "Pad each row of the shared array by one word, or swizzle its indices.");
  }

  void divergence() {
    const double threads = figure("block_threads");
    const double launched = threads / std::ceil(threads / 32);
    const double active = figure("active_threads");
    if (!(active < kMostUniformThreads * launched)) return;
    Loads loads = loads_;
    for (const Unit unit : {kIssue, kFma, kAlu, kFp64, kSpecial}) loads[unit] *= active / launched;
    add("divergence", "Divergent warps", lightened(loads),
        fmt::format("Only {}{:.1f} of a warp's {:.0f} threads are active in an average instruction.", mark_, active,
                    launched),
        "Let the threads of a warp take the same branch: sort or group the data by case.");
  }

  void spills() {
    const double share = local_sectors() / (global_sectors() + local_sectors());
    if (!(share > 0)) return;
    const double accesses = or_zero("local_load_requests") + or_zero("local_store_requests");
    Loads loads = loads_;
    loads[kL1] *= 1 - local_sectors() / 4 / l1_work();
    loads[kL2] *= 1 - share;
    loads[kDram] *= std::fmin(1, 32 * global_sectors() / (figure("dram_bytes_read") + figure("dram_bytes_written")));
    loads[kIssue] *= 1 - std::fmin(accesses / figure("instructions"), 1);
    add("spills", "Registers spill to local memory", lightened(loads),
        fmt::format("Local memory is {} of its memory traffic; a thread has {:.0f} registers.", percent(share),
                    figure("registers")),
        "Allow more registers in __launch_bounds__ or -maxrregcount, keep fewer values live, and index local arrays "
        "only "
        "by constants.");
  }

  // Code that means to use doubles keeps them; code that does not converts to and fro.
  void double_precision() {
    const double doubles = figure("mix_fp64_share");
    const double conversions = figure("mix_conversion_share");
    if (!(doubles > 0.01 && conversions > 0.1 * doubles)) return;
    Loads loads = loads_;
    loads[kFp64] = 0;
    loads[kSpecial] = 0;
    loads[kIssue] *= 1 - conversions;
    add("fp64", "Accidental double precision", std::max(lightened(loads), loads[kIssue]),
        fmt::format("{} of its instructions are FP64 and {} convert between types.", percent(doubles),
                    percent(conversions)),
        "Write constants as 1.0f, and call sqrtf, expf and the like.");
  }

  void tensor_cores() {
    const double operations = or_zero("fp32_operations") + or_zero("fp16_operations");
    const double bytes = figure("dram_bytes_read") + figure("dram_bytes_written");
    const double arithmetic = or_zero("mix_fp32_share") + or_zero("mix_fp16_share");
    const double loads = (figure("shared_load_requests") + figure("global_load_requests")) / figure("instructions");
    if (!(figure("tensor_busy") < 0.01 && arithmetic > kProductArithmetic && operations > kProductIntensity * bytes &&
          loads > kProductLoads && local_sectors() == 0)) {
      return;
    }
    const double rate = 1e9 * operations / figure("duration");
    add("tensor_cores", "Idle tensor cores",
        std::fmax(rate / (kTensorGain * figure("fp32_peak")), loads_[kDram] / kReachable),
        fmt::format("It loads and multiplies like a matrix product, at {}{:.1f} TFLOP/s, with the tensor cores unused.",
                    mark_, rate / 1e12),
        "If it is one, use cuBLAS, CUTLASS or wmma, in FP16, BF16 or TF32. In PyTorch, use autocast or allow TF32.");
  }

  void stall() {
    if (verdict_.word != "latency-bound") return;
    std::string_view reason;
    double share = kDominantStall;
    for (const metrics::Section& section : readings_.catalog().sections()) {
      for (const metrics::Figure& each : section.figures) {
        std::string_view id = each.id;
        if (!id.starts_with("state_") || !id.ends_with("_share") || id.ends_with("selected_share")) continue;
        if (!(figure(id) > share)) continue;
        share = figure(id);
        reason = id.substr(6, id.size() - 12);
      }
    }
    if (reason.empty()) return;
    const source::StallReason stall = source::explain_stall(reason);
    const double atomics = or_zero("global_atomic_requests") + or_zero("global_reduction_requests");
    const bool may_contend = atomics > kManyAtomics * figure("global_load_requests") && loads_[kL2] < kIdleL2;
    add("stall", "One stall dominates", at_best(1 - share),
        fmt::format("Warps spend {} of their time in the state '{}' ({}), and no unit is above {} of its peak.",
                    percent(share), stall.label, reason, percent(busiest_)),
        may_contend ? "Its atomics may be queueing for a few addresses: add up within a warp or a block first."
                    : std::string(stall.meaning) + ".");
    if (!faults_.empty()) faults_.back().stall = reason;
  }

  const Readings& readings_;
  Verdict verdict_;
  std::string limiter_;
  Loads loads_{};
  double busiest_ = 0;
  std::string_view mark_;  // for figures from a sample of the launches
  std::vector<KernelFault> faults_;
};

}  // namespace

std::vector<KernelFault> kernel_faults(const RunKernels& run, const Readings& readings) {
  return Examiner(run, readings).examine();
}

bool is_fully_measured(const Readings& readings) {
  return std::ranges::all_of(std::array{"l1_busy", "active_threads", "global_load_sectors", "cycles_per_instruction"},
                             [&](std::string_view id) { return readings.of_figure(id).value.known(); });
}

}  // namespace warpglass::analysis::advise
