// Allocating and freeing, and sharing memory between processes.
#include "check/runtime/allocations.h"

namespace warpglass::check::runtime {
namespace {

constexpr size_t kPitchAlignment = 512;
constexpr size_t kLargest = size_t{1} << 56;

// `allocate` takes a size.
template <class Pointer, class Allocate>
CUresult listed(Pointer* address, size_t bytes, const Allocate& allocate) {
  const std::shared_ptr<Gpu> gpu = bytes == 0 || bytes > kLargest ? nullptr : Gpu::current();
  const CUresult result = allocate(gpu ? bytes + kListedSlack : bytes);
  if (gpu && result == CUDA_SUCCESS)
    add_listed(*gpu, reinterpret_cast<CUdeviceptr>(*address), bytes, std::is_pointer_v<Pointer>);
  return watched_for_faults(result);
}

bool guarded(CUdeviceptr* address, size_t bytes) {
  const std::shared_ptr<Gpu> gpu = bytes == 0 || address == nullptr ? nullptr : Gpu::current();
  if (!gpu || gpu->has_faulted()) return false;
  release_what_is_done();
  return allocate_guarded(*gpu, *address, bytes);
}

CUresult without_guards(size_t bytes, CUresult result) {
  if (result == CUDA_SUCCESS && bytes != 0 && tools() != 0) {
    report_gap(
        "Some device memory had no guards, and was not checked for unwritten bytes: it came from a pool of the "
        "program's own or from a graph, or there was no room for guards.");
  }
  return result;
}

// Reports an address that is ours but cannot be freed.
bool can_free(const Call& call, const Allocation& allocation, CUdeviceptr address, bool as_host) {
  const bool is_whole = address == allocation.begin && allocation.is_host == as_host && !allocation.is_imported;
  if (is_whole && allocation.is_live) return true;
  const std::string_view name = call.name;
  report(is_whole ? Kind::kDoubleFree : Kind::kInvalidFree, name.substr(0, name.find('_')), address, 0,
         allocation.slot);
  return false;
}

template <class Free>
CUresult free_now(const Call& call, CUdeviceptr address, bool as_host, const Free& free_unknown) {
  const std::optional<Allocation> allocation = allocation_near(address);
  if (!allocation) {
    const CUresult result = free_unknown();
    if (result != CUDA_ERROR_INVALID_VALUE) return watched(call, result);
    report(Kind::kInvalidFree, as_host ? "cuMemFreeHost" : "cuMemFree", address);
    return result;
  }
  if (!can_free(call, *allocation, address, as_host)) return CUDA_ERROR_INVALID_VALUE;
  release(*allocation);
  const std::shared_ptr<Gpu> gpu = Gpu::find(allocation->context);
  return gpu && gpu->has_faulted() ? DRIVER(cuStreamQuery)(gpu->stream) : CUDA_SUCCESS;
}

template <class Free>
CUresult free_in_stream(const Call& call, CUdeviceptr address, CUstream stream, const Free& free_unknown) {
  const std::optional<Allocation> allocation = allocation_near(address);
  if (!allocation) return watched(call, free_unknown());
  if (!can_free(call, *allocation, address, false) || is_capturing(stream)) return CUDA_ERROR_INVALID_VALUE;
  release_after(*allocation, stream);
  return CUDA_SUCCESS;
}

// The driver would give the bounds of whole pages.
std::optional<Allocation> live_allocation_at(CUdeviceptr address) {
  const std::optional<Allocation> allocation = allocation_near(address);
  return allocation && allocation->is_live && address - allocation->begin < allocation->bytes ? allocation
                                                                                              : std::nullopt;
}

CUresult with_range(CUresult result, CUdeviceptr address, CUdeviceptr* begin, size_t* bytes) {
  const std::optional<Allocation> allocation = result == CUDA_SUCCESS ? live_allocation_at(address) : std::nullopt;
  if (allocation && begin != nullptr) *begin = allocation->begin;
  if (allocation && bytes != nullptr) *bytes = allocation->bytes;
  return result;
}

CUresult with_attributes(CUresult result, CUdeviceptr address, unsigned count, const CUpointer_attribute* attributes,
                         void** values) {
  const std::optional<Allocation> allocation = result == CUDA_SUCCESS ? live_allocation_at(address) : std::nullopt;
  for (unsigned i = 0; allocation && i < count; ++i) {
    if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      *static_cast<CUdeviceptr*>(values[i]) = allocation->begin;
    if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *static_cast<size_t*>(values[i]) = allocation->bytes;
    if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT) *static_cast<CUcontext*>(values[i]) = allocation->context;
  }
  return result;
}

// The driver's own handles do not work for guarded memory. Ours names a descriptor that `check` holds.
struct SharedHandle {
  static constexpr uint64_t kMagic = 0x7373616c67707277;
  uint64_t magic = kMagic;
  uint64_t pid;
  uint64_t begin;
  uint64_t mapped_bytes;
  uint64_t offset;
  uint64_t bytes;

  std::string_view key() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};
static_assert(sizeof(SharedHandle) <= sizeof(CUipcMemHandle));

template <class Export>
CUresult export_handle(CUipcMemHandle* handle, CUdeviceptr address, const Export& export_unknown) {
  const std::optional<Allocation> allocation = live_allocation_at(address);
  if (!allocation || !allocation->mapping || handle == nullptr) return export_unknown();
  const Mapping& mapping = *allocation->mapping;
  int file = -1;
  const CUresult result =
      DRIVER(cuMemExportToShareableHandle)(&file, mapping.handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
  if (result != CUDA_SUCCESS) return result;
  const SharedHandle shared{.pid = static_cast<uint64_t>(getpid()),
                            .begin = allocation->begin,
                            .mapped_bytes = mapping.bytes,
                            .offset = allocation->begin - mapping.begin,
                            .bytes = allocation->bytes};
  tell(message(Topic::kExport) << allocation->slot << shared.key(), file);
  close(file);
  mark_written(allocation->begin, allocation->bytes);
  *handle = {};
  std::memcpy(handle, &shared, sizeof shared);
  return CUDA_SUCCESS;
}

template <class Open>
CUresult open_handle(CUdeviceptr* address, const CUipcMemHandle& handle, const Open& open_unknown) {
  SharedHandle shared{};
  std::memcpy(static_cast<void*>(&shared), &handle, sizeof shared);
  const std::shared_ptr<Gpu> gpu = Gpu::current();
  if (shared.magic != SharedHandle::kMagic || !gpu || address == nullptr) return open_unknown();
  int file = -1;
  ask(message(Topic::kImport) << shared.key(), file);
  if (file < 0) {
    report_gap(
        "An IPC handle could not be opened: its memory is freed, or its process runs under another `warpglass check`.");
    return CUDA_ERROR_INVALID_HANDLE;
  }
  CUmemGenericAllocationHandle memory = 0;
  const CUresult result = DRIVER(cuMemImportFromShareableHandle)(&memory, reinterpret_cast<void*>(intptr_t{file}),
                                                                 CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  close(file);
  if (result != CUDA_SUCCESS) return result;
  return import_guarded(*gpu, *address, memory, shared.mapped_bytes, shared.offset, shared.bytes)
             ? CUDA_SUCCESS
             : CUDA_ERROR_MAP_FAILED;
}

}  // namespace

HOOK(cuMemAlloc_v2, (CUdeviceptr * address, size_t bytes),
     guarded(address, bytes)
         ? CUDA_SUCCESS
         : without_guards(bytes, listed(address, bytes, [&](size_t size) { return real(address, size); })));
HOOK(cuMemAllocPitch_v2, (CUdeviceptr * address, size_t* pitch, size_t width, size_t height, unsigned element), [&] {
  const size_t wider = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  if (pitch == nullptr || __builtin_mul_overflow(wider, height, &bytes) || !guarded(address, bytes))
    return without_guards(bytes, real(address, pitch, width, height, element));
  *pitch = wider;
  return CUDA_SUCCESS;
}());
HOOKS(cuMemAllocAsync, _ptsz, (CUdeviceptr * address, size_t bytes, CUstream stream),
      !is_capturing(call.stream(stream)) && guarded(address, bytes)
          ? CUDA_SUCCESS
          : without_guards(bytes, real(address, bytes, stream)));
HOOKS(cuMemAllocFromPoolAsync, _ptsz, (CUdeviceptr * address, size_t bytes, CUmemoryPool pool, CUstream stream),
      without_guards(bytes, real(address, bytes, pool, stream)));
HOOK(cuMemMap,
     (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags),
     [&] {
       if (tools() != 0)
         report_gap("Memory that the program mapped itself, with cuMemMap, has no guards and no known bounds.");
       return real(address, bytes, offset, handle, flags);
     }());
HOOK(cuMemAllocManaged, (CUdeviceptr * address, size_t bytes, unsigned flags),
     listed(address, bytes, [&](size_t size) { return real(address, size, flags); }));
HOOK(cuMemAllocHost_v2, (void** address, size_t bytes),
     listed(address, bytes, [&](size_t size) { return real(address, size); }));
HOOK(cuMemHostAlloc, (void** address, size_t bytes, unsigned flags),
     listed(address, bytes, [&](size_t size) { return real(address, size, flags); }));

HOOK(cuMemFree_v2, (CUdeviceptr address), free_now(call, address, false, [&] { return real(address); }));
HOOK(cuMemFreeHost, (void* address),
     free_now(call, reinterpret_cast<CUdeviceptr>(address), true, [&] { return real(address); }));
HOOKS(cuMemFreeAsync, _ptsz, (CUdeviceptr address, CUstream stream),
      free_in_stream(call, address, call.stream(stream), [&] { return real(address, stream); }));

HOOK(cuMemGetAddressRange_v2, (CUdeviceptr * begin, size_t* bytes, CUdeviceptr address),
     with_range(real(begin, bytes, address), address, begin, bytes));
HOOK(cuPointerGetAttribute, (void* value, CUpointer_attribute attribute, CUdeviceptr address),
     with_attributes(real(value, attribute, address), address, 1, &attribute, &value));
HOOK(cuPointerGetAttributes, (unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address),
     with_attributes(real(count, attributes, values, address), address, count, attributes, values));

HOOK(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr address),
     export_handle(handle, address, [&] { return real(handle, address); }));
HOOK(cuIpcOpenMemHandle, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
     open_handle(address, handle, [&] { return real(address, handle, flags); }));
HOOK(cuIpcOpenMemHandle_v2, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
     open_handle(address, handle, [&] { return real(address, handle, flags); }));
HOOK(cuIpcCloseMemHandle, (CUdeviceptr address), [&] {
  const std::optional<Allocation> allocation = live_allocation_at(address);
  if (!allocation || !allocation->is_imported) return real(address);
  release(*allocation);
  return CUDA_SUCCESS;
}());

}  // namespace warpglass::check::runtime
