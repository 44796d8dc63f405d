#include "collect/cuda/devices.h"

#include <array>
#include <cstring>

#include "collect/lane.h"

namespace warpglass::collect::cuda {
namespace {

using spool::Device;

struct Property {
  int32_t Device::* field;
  CUdevice_attribute attribute;
};

constexpr auto kProperties = std::to_array<Property>({
    {&Device::compute_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
    {&Device::compute_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
    {&Device::sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    {&Device::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    {&Device::sm_clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
    {&Device::memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
    {&Device::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    {&Device::warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
    {&Device::max_threads_per_sm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    {&Device::max_blocks_per_sm, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
    {&Device::max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {&Device::registers_per_sm, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    {&Device::registers_per_block, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    {&Device::shared_bytes_per_sm, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    {&Device::shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    {&Device::reserved_shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK},
    {&Device::pci_domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
    {&Device::pci_bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
    {&Device::pci_device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
});

}  // namespace

bool describe_devices(const Driver& driver) {
  int count = 0;
  const CUresult result = driver.cuDeviceGetCount(&count);
  if (result != CUDA_SUCCESS) return result != CUDA_ERROR_NOT_INITIALIZED;
  for (CUdevice ordinal = 0; ordinal < count; ++ordinal) {
    Device device{static_cast<uint32_t>(ordinal)};
    CUuuid uuid{};
    driver.cuDeviceGetUuid_v2(&uuid, ordinal);
    std::memcpy(device.uuid.data(), uuid.bytes, device.uuid.size());
    size_t memory = 0;
    driver.cuDeviceTotalMem_v2(&memory, ordinal);
    device.memory_bytes = memory;
    for (const auto& [field, attribute] : kProperties) {
      if (driver.cuDeviceGetAttribute(&(device.*field), attribute, ordinal) != CUDA_SUCCESS) device.*field = -1;
    }
    std::array<char, 256> name{};
    driver.cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, ordinal);
    emit(device, name.data());
  }
  return true;
}

}  // namespace warpglass::collect::cuda
