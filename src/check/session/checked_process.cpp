#include "check/session/checked_process.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>

#include "base/demangle.h"
#include "base/paths.h"

namespace warpglass::check {
namespace {

std::shared_ptr<const Log> mapped_log(const Descriptor& file) {
  struct stat facts{};
  const bool is_whole = fstat(file.get(), &facts) == 0 && facts.st_size == sizeof(Log);
  void* mapped = is_whole ? mmap(nullptr, sizeof(Log), PROT_READ, MAP_SHARED, file.get(), 0) : MAP_FAILED;
  if (mapped == MAP_FAILED) return std::make_shared<const Log>();
  return {static_cast<const Log*>(mapped), [](const Log* log) { munmap(const_cast<Log*>(log), sizeof(Log)); }};
}

// Oldest first.
auto recent_launches(const Log& log) {
  const uint64_t count = log.launches;
  return std::views::iota(count - std::min<uint64_t>(count, kRecentLaunches), count) |
         std::views::transform([&log](uint64_t i) -> const Launch& { return log.recent[i % kRecentLaunches]; });
}

template <size_t kSize>
std::string text_of(const char (&field)[kSize]) {  // NOLINT(modernize-avoid-c-arrays)
  return {field, strnlen(field, kSize)};
}

// "tile" for a variable that is declared in a function.
std::string variable_name(const std::string& symbol) {
  if (symbol.starts_with("__local_depot")) return "the thread's local arrays";
  const std::string name = demangle(symbol);
  const size_t scope = name.rfind("::");
  return symbol.starts_with("_ZZ") && scope != std::string::npos ? name.substr(scope + 2) : name;
}

struct What {
  explicit What(const SiteText& site) {
    std::istringstream fields(text_of(site.what));
    for (std::string* field : {&action, &space, &variable}) std::getline(fields, *field, '\t');
  }
  std::string action;
  std::string space;
  std::string variable;
};

Use use_of(const SiteText& site) {
  return {{demangle(text_of(site.function)), without_detours(text_of(site.file)), site.line}, What(site).action};
}

Index thread_at(uint32_t rank, const Fault& fault) {
  const uint32_t width = std::max(fault.block_size[0], 1U);
  const uint32_t height = std::max(fault.block_size[1], 1U);
  return {rank % width, rank / width % height, rank / width / height};
}

}  // namespace

void CheckedProcess::take(Topic topic, Message& message, const Descriptor& descriptor) {
  if (topic == Topic::kContext) {
    contexts_.push_back({mapped_log(descriptor)});
  } else if (topic == Topic::kStack) {
    stacks_.add(message, binaries_);
  } else if (topic == Topic::kKernel) {
    Kernel& kernel = kernels_[message.number() % kMaxKernels];
    kernel.symbol = message.text();
    kernel.coverage = rewriting_.coverage_of(kernel.symbol, message.text());
  } else if (topic == Topic::kAllocated) {
    const auto slot = static_cast<uint32_t>(message.number());
    memory_.erase(memory_.lower_bound(slot),
                  memory_.lower_bound(slot + std::min<uint64_t>(message.number(), kArenaSlots)));
    memory_[slot] = {message.number(), message.number(), static_cast<uint32_t>(message.number())};
  } else if (topic == Topic::kFreed) {
    const auto slot = static_cast<uint32_t>(message.number());
    memory_[slot].freed = message.number();
    exports.erase(slot);
  } else if (topic == Topic::kHostFault) {
    add_host_fault(message);
  } else if (topic == Topic::kGpuFault) {
    add_gpu_fault(message);
  } else if (topic == Topic::kLastError) {
    last_error_ = message.text();
  } else if (topic == Topic::kGap) {
    gaps_.push_back(message.text());
  } else if (topic == Topic::kRejected) {
    rewriting_.rejected(last_rewritten, message.text());
  }
}

void CheckedProcess::add_host_fault(Message& message) {
  Finding finding{.kind = static_cast<Kind>(std::min(message.number(), static_cast<uint64_t>(Kind::kWrongMask))),
                  .pid = pid_};
  const auto stack = static_cast<uint32_t>(message.number());
  finding.detail = message.text();
  const auto [known, is_new] = host_findings_.try_emplace({finding.kind, stack, finding.detail}, findings_.size());
  if (!is_new) {
    ++findings_[known->second].count;
    return;
  }
  finding.stack = stacks_.resolved(stack);
  if (finding.kind == Kind::kFailedCall && stacks_.is_through_runtime_library(stack))
    failed_in_runtime_.insert(findings_.size());
  const uint64_t address = message.number();
  if (finding.kind != Kind::kFailedCall) finding.address = address, finding.space = "global";
  finding.bytes = message.number();
  finding.object = object_in(message.number());
  findings_.push_back(std::move(finding));
}

// In each stream, the first launch that did not end was running, or about to.
void CheckedProcess::add_gpu_fault(Message& message) {
  Finding finding{.kind = Kind::kGpuFault, .detail = message.text(), .pid = pid_};
  const uint64_t number = message.number();
  const auto noticed_at = static_cast<uint32_t>(message.number());
  if (number >= contexts_.size()) return;
  contexts_[number].has_faulted = true;
  notice_faults();
  read_faults(false);
  std::set<uint64_t> streams;
  for (const Launch& launch : recent_launches(*contexts_[number].log)) {
    if (launch.faults_after != 0 || !streams.insert(launch.stream).second) continue;
    if (streams.size() == 1) {
      blame(finding, launch);
    } else if (streams.size() <= 4) {
      Finding other;
      blame(other, launch);
      finding.detail +=
          fmt::format("; it may also be from launch {}, of {}, in another stream", launch.number, other.kernel);
    }
  }
  if (streams.empty()) finding.stack = stacks_.resolved(noticed_at);
  findings_.push_back(std::move(finding));
}

// The first that ended with this fault in the log, or that has not ended, and whose kernel can hold its site.
const Launch* CheckedProcess::launch_of(const Log& log, uint32_t number) const {
  const Fault& fault = log.faults[number];
  const std::string function = text_of(fault.site.function);
  const auto is_named = [&](const std::pair<const uint32_t, Kernel>& kernel) {
    return kernel.second.symbol == function ||
           (function.size() + 1 == sizeof fault.site.function && kernel.second.symbol.starts_with(function));
  };
  const bool is_in_kernel = std::ranges::any_of(kernels_, is_named);
  const bool is_forgotten = log.launches > kRecentLaunches && recent_launches(log).front().faults_after > number + 1;
  if (is_forgotten && fault.kind != Kind::kOverwrittenGuard) return nullptr;
  for (const Launch& launch : recent_launches(log)) {
    if (fault.kind == Kind::kOverwrittenGuard) {
      if (launch.number == fault.launch) return &launch;
    } else if (launch.faults_after == 0 || launch.faults_after > number + 1) {
      const auto kernel = kernels_.find(launch.kernel);
      if (!is_in_kernel || launch.kernel == kGraphKernel || (kernel != kernels_.end() && is_named(*kernel)))
        return &launch;
    }
  }
  return nullptr;
}

void CheckedProcess::notice_faults() {
  for (Context& context : contexts_) {
    for (uint32_t number = 0; number < kMaxFaults; ++number) {
      if (__atomic_load_n(&context.log->faults[number].is_written, __ATOMIC_ACQUIRE) != 0) context.noticed.set(number);
    }
  }
}

void CheckedProcess::read_faults(bool is_final) {
  for (Context& context : contexts_) {
    const Log& log = *context.log;
    for (uint32_t number = 0; number < kMaxFaults; ++number) {
      if (!context.noticed[number] || context.findings.contains(number)) continue;
      const Fault& fault = log.faults[number];
      const Launch* launch = launch_of(log, number);
      const bool is_settled = fault.kind == Kind::kOverwrittenGuard || (launch != nullptr && launch->faults_after != 0);
      if (!is_settled && !is_final && !context.has_faulted) continue;
      context.findings[number] = findings_.size();
      findings_.push_back(finding_of(fault, launch));
    }
  }
}

Finding CheckedProcess::finding_of(const Fault& fault, const Launch* launch) {
  Finding finding{.kind = std::min(fault.kind, Kind::kWrongMask),
                  .pid = pid_,
                  .bytes = fault.bytes,
                  .object = object_in(fault.slot)};
  if (launch != nullptr) blame(finding, *launch);
  if (finding.object && finding.kind != Kind::kUseAfterFree) finding.object->freed.clear();  // that came later
  if (finding.kind < Kind::kDivergentBarrier) finding.address = fault.address, finding.space = "global";
  if (finding.kind == Kind::kOverwrittenGuard) return finding;

  finding.use = use_of(fault.site);
  finding.use->thread = std::to_array(fault.thread);
  finding.block = std::to_array(fault.block);
  if (launch == nullptr || launch->kernel == kGraphKernel) finding.kernel = finding.use->place.function;
  if (fault.other.function[0] != '\0') finding.other = use_of(fault.other);
  if (finding.other && fault.other_thread != kNoSlot) finding.other->thread = thread_at(fault.other_thread, fault);

  const What what(fault.site);
  const bool is_shared =
      !finding.object && (finding.kind >= Kind::kWriteWrite || (fault.object_bytes != 0 && what.space.empty()));
  if (finding.address) finding.space = is_shared ? "shared" : what.space.empty() ? "global" : what.space;
  if (fault.object_bytes != 0 && !what.variable.empty()) {
    finding.object = {variable_name(what.variable), fault.object_begin, fault.object_bytes};
  } else if (finding.space == "shared" && finding.kind == Kind::kOutOfBounds) {
    finding.object = {what.variable.empty() ? "the block's shared memory" : variable_name(what.variable),
                      fault.object_begin, fault.object_bytes};
  } else if (!what.variable.empty() && finding.kind >= Kind::kWriteWrite) {
    finding.detail = variable_name(what.variable);
  }
  if (finding.kind == Kind::kWrongMask) {
    finding.detail =
        (fault.lanes & fault.mask) == 0
            ? fmt::format("the mask {:#010x} lacks the thread's own lane", fault.mask)
            : fmt::format("the mask {:#010x} names the lanes {:#010x}, which went another way or gave another mask",
                          fault.mask, fault.lanes);
  }
  if (finding.kind == Kind::kDivergentBarrier && !finding.other)
    finding.detail = "other threads of the block went past it, and on to the code that follows";
  return finding;
}

void CheckedProcess::blame(Finding& finding, const Launch& launch) {
  const auto kernel = kernels_.find(launch.kernel);
  finding.kernel = kernel == kernels_.end() ? "(a graph)" : kernel->second.coverage.kernel;
  finding.launch = launch.number;
  finding.stack = stacks_.resolved(launch.stack);
}

std::optional<Object> CheckedProcess::object_in(uint32_t slot) {
  const auto next = memory_.upper_bound(slot);
  if (slot == kNoSlot || next == memory_.begin()) return std::nullopt;
  const Memory& memory = std::prev(next)->second;
  return Object{"", memory.address, memory.bytes, stacks_.resolved(memory.allocated),
                memory.freed ? stacks_.resolved(*memory.freed) : Stack()};
}

void CheckedProcess::finish(Results& results) {
  notice_faults();
  read_faults(true);
  results.cuda_processes += contexts_.empty() ? 0 : 1;
  for (const Context& context : contexts_) {
    const Log& log = *context.log;
    for (const auto& [number, finding] : context.findings)
      findings_[finding].count = std::max<uint64_t>(log.faults[number].count, 1);
    for (auto& [id, kernel] : kernels_) kernel.coverage.launches += log.kernel_launches[id];
    if (log.lost_faults != 0)
      gaps_.push_back(fmt::format("There were faults at more than {} places, and the rest were lost.", kMaxFaults));
    if (log.unchecked_blocks != 0)
      gaps_.emplace_back(
          "Some blocks were not checked for races, barriers or unwritten shared memory: there was no room for their "
          "bookkeeping.");
    const auto unfinished = std::ranges::count(recent_launches(log), 0U, &Launch::faults_after);
    if (context.has_faulted) {
      gaps_.emplace_back("Nothing was checked after the GPU's fault, which ends all work in its context.");
    } else if (unfinished != 0) {
      gaps_.push_back(fmt::format(
          "Launches that had not ended when their process did, and were checked only in part: {}.", unfinished));
    }
  }
  const bool is_explained =
      std::ranges::any_of(findings_,
                          [](const Finding& finding) {
                            return finding.kind >= Kind::kGpuFault && finding.kind <= Kind::kFailedCall;
                          }) ||
      !host_findings_.empty();
  // Programs try how much memory they can get; and one that fails has probably seen the error.
  if (last_error_.value_or("") != "" && last_error_ != "cudaErrorMemoryAllocation" && !is_explained &&
      results.exit_code == 0) {
    findings_.push_back({.kind = Kind::kFailedCall,
                         .detail = fmt::format("a call returned {}, which was still unfetched at exit", *last_error_),
                         .pid = pid_});
  }
  for (Finding& finding : findings_) {
    if (last_error_ == "" && failed_in_runtime_.contains(&finding - findings_.data())) continue;  // it was fetched
    const bool is_left_out =
        !finding.kernel.empty() && !finding.kernel.starts_with("(a graph") && !options_.filter.passes(finding.kernel);
    if (!is_left_out || finding.kind == Kind::kGpuFault) results.findings.push_back(std::move(finding));
  }
  for (const auto& [slot, memory] : memory_) {
    if (memory.freed || memory.bytes == 0 || ((options_.tools & kMemory) == 0 && !options_.leaks)) continue;
    // Finding the lines of every stack takes a while.
    Finding leak{.kind = Kind::kLeak, .pid = pid_, .space = "global", .bytes = memory.bytes};
    if (options_.leaks) leak.object = object_in(slot), leak.stack = leak.object->allocated;
    results.findings.push_back(std::move(leak));
  }
  for (const auto& [id, kernel] : kernels_) {
    if (kernel.coverage.launches != 0) results.kernels.push_back(kernel.coverage);
  }
  if (stacks_.passes_through("/cupy/") && (options_.tools & (kMemory | kInit)) != 0) {
    gaps_.emplace_back(
        "CuPy's memory pool, if it is on, hides overruns and unwritten memory. Turn it off with "
        "`cupy.cuda.set_allocator(None)`.");
  }
  for (const std::string& gap : gaps_) {
    if (std::ranges::count(results.gaps, gap) == 0) results.gaps.push_back(gap);
  }
}

}  // namespace warpglass::check
