#include "collect/measure/cache_sweep.h"

#include <utility>

#include "collect/measure/work.h"

namespace warpglass::collect::measure {
namespace {

constexpr unsigned kThreads = 256;
constexpr size_t kBytesForThread = 16;

// Each thread reads 16 bytes. The store, which next to never happens, keeps the load from being optimised away.
constexpr const char* kSweep = R"(
.version 7.0
.target sm_75
.address_size 64
.entry warpglass_sweep(.param .u64 buffer) {
  .reg .b32 index, a, b, c, d;
  .reg .b64 address, offset;
  .reg .pred odd;
  ld.param.u64 address, [buffer];
  mov.u32 a, %ctaid.x;
  mov.u32 b, %ntid.x;
  mov.u32 c, %tid.x;
  mad.lo.u32 index, a, b, c;
  mul.wide.u32 offset, index, 16;
  add.u64 address, address, offset;
  ld.global.v4.u32 {a, b, c, d}, [address];
  setp.eq.u32 odd, a, 0x9e3779b9;
  @odd st.global.v4.u32 [address], {b, c, d, a};
  ret;
})";

}  // namespace

void CacheSweep::prepare() {
  if (kernel_ == nullptr) {
    CUmodule module = nullptr;
    WARPGLASS_DRIVER_CALL(api_, cuModuleLoadData, &module, kSweep);
    WARPGLASS_DRIVER_CALL(api_, cuModuleGetFunction, &kernel_, module, "warpglass_sweep");
  }
  if (buffer_ != 0) return;
  int cache_bytes = 0;
  WARPGLASS_DRIVER_CALL(api_, cuDeviceGetAttribute, &cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
                        static_cast<CUdevice>(device_));
  blocks_ = 3 * static_cast<unsigned>(cache_bytes) / (kThreads * kBytesForThread) + 1;
  WARPGLASS_DRIVER_CALL(api_, cuMemAlloc_v2, &buffer_, kBytesForThread * kThreads * blocks_);
}

void CacheSweep::launch() {
  void* parameter = &buffer_;
  Work{.config = {blocks_, 1, 1, kThreads, 1, 1}, .function = kernel_, .parameters = &parameter}.launch(api_);
}

void CacheSweep::release() {
  if (buffer_ != 0) api_.cuMemFree_v2(std::exchange(buffer_, 0));
}

}  // namespace warpglass::collect::measure
