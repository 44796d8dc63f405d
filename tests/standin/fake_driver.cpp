// The stand-in for libcuda: STANDIN_DEVICES copies of the GPU that the file STANDIN_DEVICE describes.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

namespace {

struct Device {
  std::string name;
  size_t memory = 0;
  int driver = 0;
  std::map<int, int> attributes;
};

Device read_device() {
  Device device;
  const char* path = std::getenv("STANDIN_DEVICE");
  std::ifstream file(path == nullptr ? "" : path);
  for (std::string key; file >> key >> std::ws;) {
    if (key == "name") std::getline(file, device.name);
    if (key == "memory") file >> device.memory;
    if (key == "driver") file >> device.driver;
    if (int attribute = 0; key == "attribute" && file >> attribute) file >> device.attributes[attribute];
  }
  return device;
}

const Device& described = *new Device(read_device());  // used by threads that outlive destructors
std::atomic<bool> started = false;

void inject() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path == nullptr ? nullptr : dlopen(path, RTLD_NOW);
  if (library != nullptr) reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
}

template <class Value>
CUresult answer(Value* destination, Value value) {
  if (!started) return CUDA_ERROR_NOT_INITIALIZED;
  *destination = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned) {
  if (!started) inject();
  started = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = described.driver;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  const char* devices = std::getenv("STANDIN_DEVICES");
  return answer(count, devices == nullptr ? 1 : std::stoi(devices));
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  if (std::getenv("STANDIN_SLOW_DRIVER") != nullptr) usleep(50'000);
  std::snprintf(name, size, "%s", described.name.c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) { return answer(uuid, {{static_cast<char>(device + 1)}}); }

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice) { return answer(bytes, described.memory); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const auto found = described.attributes.find(attribute);
  if (found == described.attributes.end()) return CUDA_ERROR_INVALID_VALUE;
  return answer(value, found->second + (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device : 0));
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
