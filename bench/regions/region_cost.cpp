// region_cost nvtx|functions|otf2|cycles|nothing REGIONS [uneven]
// Runs steps of one region with three inside it, and prints the nanoseconds that each region took.
#include <nvtx3/nvToolsExt.h>
#if WARPGLASS_HAVE_OTF2
#include <otf2/otf2.h>
#endif

#include <array>
#include <cstdio>
#include <string>

#include "collect/cycle_clock.h"
#include "spool/clock.h"
#include "work.h"

namespace {

using warpglass::collect::read_cycles;

constexpr std::array kNames = {"step", "exchange_halos", "relax", "measure_residual"};

bool uneven = false;

template <class Step>
void print_time(int64_t regions, Step run_step) {
  run_step();  // loads the tool
  const int64_t start = warpglass::spool::now();
  for (int64_t done = kNames.size(); done < regions; done += kNames.size()) run_step();
  std::printf("%.3f\n", static_cast<double>(warpglass::spool::now() - start) / static_cast<double>(regions));
}

template <class Enter, class Leave>
void time_regions(int64_t regions, Enter enter, Leave leave) {
  print_time(regions, [&] {
    enter(0);
    for (uint32_t inner = 1; inner < kNames.size(); ++inner) {
      enter(inner);
      work();
      leave(inner);
    }
    leave(0);
  });
}

#if WARPGLASS_HAVE_OTF2
// With the library's default buffering, into bare/ in this folder. The last flush is not timed.
void time_otf2(int64_t regions) {
  OTF2_Archive* archive =
      OTF2_Archive_Open("bare", "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  static OTF2_FlushCallbacks flush{
      [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
  OTF2_Archive_SetFlushCallbacks(archive, &flush, nullptr);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_EvtWriter* writer = OTF2_Archive_GetEvtWriter(archive, 0);
  time_regions(
      regions, [&](uint32_t region) { OTF2_EvtWriter_Enter(writer, nullptr, read_cycles(), region); },
      [&](uint32_t region) { OTF2_EvtWriter_Leave(writer, nullptr, read_cycles(), region); });
  OTF2_Archive_CloseEvtWriter(archive, writer);
  OTF2_Archive_CloseEvtFiles(archive);
  OTF2_Archive_Close(archive);
}
#endif

}  // namespace

// From 0 to some microseconds, at random: times that are hard to compress.
[[gnu::noinline]] void work() {
  if (!uneven) return;
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  for (uint64_t turns = state >> 51; turns > 0; --turns) asm volatile("");
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const std::string mode = arguments[1];
  const int64_t regions = std::stoll(arguments[2]);
  uneven = count > 3;
  const auto read = [](uint32_t) { asm volatile("" : : "r"(read_cycles())); };
  if (mode == "nvtx") {
    time_regions(regions, [](uint32_t region) { nvtxRangePushA(kNames[region]); }, [](uint32_t) { nvtxRangePop(); });
  } else if (mode == "functions") {
    print_time(regions, step);
  } else if (mode == "cycles") {
    time_regions(regions, read, read);
  } else if (mode == "nothing") {
    time_regions(regions, [](uint32_t) {}, [](uint32_t) {});
#if WARPGLASS_HAVE_OTF2
  } else if (mode == "otf2") {
    time_otf2(regions);
#endif
  } else {
    return 2;
  }
}
