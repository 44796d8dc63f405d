// Prints the seconds that zstd alone takes, on one thread, to unpack everything that is compressed in a report.
// Reading the file and finding the compressed parts are not timed.
#include <zstd.h>

#include <chrono>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "report/report_file.h"

namespace warpglass::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";

Clock::duration unpack_all(std::string_view body, ZSTD_DCtx* context, std::string& unpacked) {
  Clock::duration taken{};
  for (size_t at = body.find(kZstdMagic); at != std::string_view::npos; at = body.find(kZstdMagic)) {
    body.remove_prefix(at);
    const size_t size = ZSTD_findFrameCompressedSize(body.data(), body.size());
    if (ZSTD_isError(size) != 0) {  // other bytes that happen to spell the magic
      body.remove_prefix(1);
      continue;
    }
    const Clock::time_point start = Clock::now();
    ZSTD_decompressDCtx(context, unpacked.data(), unpacked.size(), body.data(), size);
    taken += Clock::now() - start;
    body.remove_prefix(size);
  }
  return taken;
}

void run(const std::string& path) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string unpacked(report::kMaxFrameBytes, '\0');
  Clock::duration taken{};
  for (const report::StoredFrame& stored : report::list_frames(path).frames) {
    taken += unpack_all(report::read_body(path, stored.offset, stored.head), context.get(), unpacked);
  }
  fmt::print("{:.6f}\n", std::chrono::duration<double>(taken).count());
}

}  // namespace
}  // namespace warpglass::bench

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw warpglass::Error("usage: zstd_floor REPORT");
    warpglass::bench::run(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    warpglass::tell(error.what());
    return 2;
  }
}
