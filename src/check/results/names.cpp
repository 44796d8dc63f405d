#include "check/results/names.h"

#include <array>

namespace warpglass::check {
namespace {

constexpr auto kKinds = std::to_array<KindName>({
    {Kind::kOutOfBounds, kMemory, "out_of_bounds", "Out-of-bounds access",
     "A thread reached outside the allocation or array that its pointer came from."},
    {Kind::kMisaligned, kMemory, "misaligned", "Misaligned access",
     "A thread used an address that is not a multiple of the size of its access."},
    {Kind::kUseAfterFree, kMemory, "use_after_free", "Use after free", "Memory was used after it had been freed."},
    {Kind::kOverwrittenGuard, kMemory, "overwritten_guard", "Write outside an allocation",
     "The bytes beside an allocation changed, so something wrote outside it."},
    {Kind::kGpuFault, kMemory, "gpu_fault", "GPU fault",
     "The GPU ended a kernel, after which every CUDA call of the process fails."},
    {Kind::kDoubleFree, kMemory, "double_free", "Double free", "Memory was freed a second time."},
    {Kind::kInvalidFree, kMemory, "invalid_free", "Invalid free",
     "A pointer was freed that is not the start of an allocation of that kind."},
    {Kind::kBadCopy, kMemory, "bad_copy", "Copy or fill out of bounds",
     "A copy or fill does not lie within one live allocation."},
    {Kind::kLeak, kMemory, "leak", "Leak", "Memory was still allocated when its process ended."},
    {Kind::kFailedCall, kMemory, "failed_call", "Ignored CUDA error",
     "A CUDA call failed, and the program went on without fetching the error."},
    {Kind::kWriteWrite, kRace, "write_write", "Write-write race",
     "Two threads wrote the same bytes of shared memory with no barrier between them."},
    {Kind::kReadAfterWrite, kRace, "read_after_write", "Read-after-write race",
     "A thread read shared memory that another had written, with no barrier between them."},
    {Kind::kWriteAfterRead, kRace, "write_after_read", "Write-after-read race",
     "A thread overwrote shared memory that another had read, with no barrier between them."},
    {Kind::kUninitialised, kInit, "uninitialised", "Read of unwritten memory",
     "A thread read memory that nothing had written."},
    {Kind::kDivergentBarrier, kSync, "divergent_barrier", "Divergent barrier",
     "Threads of one block waited at different barriers."},
    {Kind::kWrongMask, kSync, "wrong_mask", "Wrong mask",
     "The mask of a warp primitive does not match the lanes that call it."},
});

constexpr bool is_in_order() {
  for (size_t i = 0; i < kKinds.size(); ++i) {
    if (static_cast<size_t>(kKinds[i].kind) != i) return false;
  }
  return kKinds.back().kind == Kind::kWrongMask;
}
static_assert(is_in_order());

}  // namespace

std::span<const KindName> all_kinds() { return kKinds; }

const KindName& about(Kind kind) { return kKinds.at(static_cast<size_t>(kind)); }

std::vector<std::string> tool_names(ToolSet tools) {
  std::vector<std::string> names;
  for (const auto& [tool, name] : {std::pair{kMemory, "memory"}, {kRace, "race"}, {kInit, "init"}, {kSync, "sync"}}) {
    if ((tools & tool) != 0) names.emplace_back(name);
  }
  return names;
}

std::string_view level_name(Level level) {
  return level == Level::kPrecise ? "precise" : level == Level::kGuards ? "guards" : "unchecked";
}

}  // namespace warpglass::check
