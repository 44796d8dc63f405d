// Copies and fills must stay inside one live allocation.
#include <algorithm>
#include <bit>

#include "check/runtime/allocations.h"

namespace warpglass::check::runtime {
namespace {

// From the first byte to the last.
struct Range {
  Range() = default;
  Range(CUdeviceptr address, uint64_t size, Rows its_rows = {}) : begin(address), bytes(size), rows(its_rows) {}
  Range(const void* address, uint64_t size) : begin(reinterpret_cast<CUdeviceptr>(address)), bytes(size) {}

  CUdeviceptr begin = 0;
  uint64_t bytes = 0;
  Rows rows;
};

bool is_sound(const Call& call, const Range& range, const char* role) {
  const std::optional<Allocation> allocation = range.bytes == 0 ? std::nullopt : allocation_near(range.begin);
  if (!allocation) return true;
  const uint64_t offset = range.begin - allocation->begin;
  const bool is_inside = offset < allocation->bytes && range.bytes <= allocation->bytes - offset;
  if (is_inside && allocation->is_live) return true;
  const std::string_view name = call.name;
  report(is_inside ? Kind::kUseAfterFree : Kind::kBadCopy,
         "the " + (role + (" of " + std::string(name.substr(0, name.find('_'))))), range.begin, range.bytes,
         allocation->slot);
  return false;
}

// The driver too refuses a range that leaves its allocation.
template <class Start>
CUresult copy(const Call& call, const Range& to, const Range& from, const Start& start, bool may_hold_poison = true) {
  if (!is_sound(call, to, "destination") || !is_sound(call, from, "source")) return CUDA_ERROR_INVALID_VALUE;
  if (may_hold_poison && to.bytes != 0) mark_written(to.begin, to.bytes, to.rows);
  return watched(call, start());
}

template <class Value, class Start>
CUresult fill(const Call& call, CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height,
              const Start& start) {
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof value>>(value);
  const uint64_t size = width == 0 || height == 0 ? 0 : (height - 1) * pitch + width * sizeof value;
  return copy(call, {to, size}, {}, start, std::ranges::count(bytes, kPoison) != 0);
}

struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  size_t x, y, z, pitch, rows;
};

Range range_of(const Side& side, size_t width, size_t height, size_t depth) {
  if (side.type == CU_MEMORYTYPE_ARRAY || width == 0 || height == 0 || depth == 0) return {};
  const CUdeviceptr base = side.type == CU_MEMORYTYPE_HOST ? reinterpret_cast<CUdeviceptr>(side.host) : side.device;
  return {base + (side.z * side.rows + side.y) * side.pitch + side.x,
          ((depth - 1) * side.rows + height - 1) * side.pitch + width,
          {width, side.pitch}};
}

template <class Box, class Start>
CUresult copy_box(const Call& call, const Box* box, const Start& start) {
  if (box == nullptr) return start();
  Side to{box->dstMemoryType, box->dstHost, box->dstDevice, box->dstXInBytes, box->dstY, 0, box->dstPitch, 0};
  Side from{box->srcMemoryType, box->srcHost, box->srcDevice, box->srcXInBytes, box->srcY, 0, box->srcPitch, 0};
  size_t depth = 1;
  if constexpr (!std::is_same_v<Box, CUDA_MEMCPY2D>) {
    depth = box->Depth;
    to.z = box->dstZ, to.rows = box->dstHeight;
    from.z = box->srcZ, from.rows = box->srcHeight;
  }
  return copy(call, range_of(to, box->WidthInBytes, box->Height, depth),
              range_of(from, box->WidthInBytes, box->Height, depth), start);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define COPY_HOOKS(name, async_name, To, From)                                          \
  HOOKS(name, _ptds, (To to, From from, size_t bytes),                                  \
        copy(call, {to, bytes}, {from, bytes}, [&] { return real(to, from, bytes); })); \
  HOOKS(async_name, _ptsz, (To to, From from, size_t bytes, CUstream stream),           \
        copy(call, {to, bytes}, {from, bytes}, [&] { return real(to, from, bytes, stream); }))
#define BOX_HOOKS(name, async_name, Box)                                                \
  HOOKS(name, _ptds, (const Box* box), copy_box(call, box, [&] { return real(box); })); \
  HOOKS(async_name, _ptsz, (const Box* box, CUstream stream), copy_box(call, box, [&] { return real(box, stream); }))
#define FILL_HOOKS(bits, Value)                                                                                  \
  HOOKS(cuMemsetD##bits##_v2, _ptds, (CUdeviceptr to, Value value, size_t count),                                \
        fill(call, to, 0, value, count, 1, [&] { return real(to, value, count); }));                             \
  HOOKS(cuMemsetD##bits##Async, _ptsz, (CUdeviceptr to, Value value, size_t count, CUstream stream),             \
        fill(call, to, 0, value, count, 1, [&] { return real(to, value, count, stream); }));                     \
  HOOKS(cuMemsetD2D##bits##_v2, _ptds, (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height), \
        fill(call, to, pitch, value, width, height, [&] { return real(to, pitch, value, width, height); }));     \
  HOOKS(cuMemsetD2D##bits##Async, _ptsz,                                                                         \
        (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream),               \
        fill(call, to, pitch, value, width, height, [&] { return real(to, pitch, value, width, height, stream); }))
// NOLINTEND(bugprone-macro-parentheses)

COPY_HOOKS(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr);
COPY_HOOKS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void*);
COPY_HOOKS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void*, CUdeviceptr);
COPY_HOOKS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr);
HOOKS(cuMemcpyPeer, _ptds, (CUdeviceptr to, CUcontext into, CUdeviceptr from, CUcontext out_of, size_t bytes),
      copy(call, {to, bytes}, {from, bytes}, [&] { return real(to, into, from, out_of, bytes); }));
HOOKS(cuMemcpyPeerAsync, _ptsz,
      (CUdeviceptr to, CUcontext into, CUdeviceptr from, CUcontext out_of, size_t bytes, CUstream stream),
      copy(call, {to, bytes}, {from, bytes}, [&] { return real(to, into, from, out_of, bytes, stream); }));

BOX_HOOKS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, CUDA_MEMCPY2D);
BOX_HOOKS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, CUDA_MEMCPY3D);
BOX_HOOKS(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, CUDA_MEMCPY3D_PEER);
HOOKS(cuMemcpy2DUnaligned_v2, _ptds, (const CUDA_MEMCPY2D* box), copy_box(call, box, [&] { return real(box); }));

FILL_HOOKS(8, uint8_t);
FILL_HOOKS(16, uint16_t);
FILL_HOOKS(32, uint32_t);

}  // namespace warpglass::check::runtime
