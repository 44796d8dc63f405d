// NVTX's entry point: each library that uses NVTX calls it once, to have its table of functions filled in.
#include "collect/attachment.h"
#include "collect/cuda_ids.h"
#include "collect/guard.h"
#include "collect/lane.h"
#include "collect/nvtx/ranges.h"

namespace warpglass::collect::nvtx {
namespace {

using spool::Named;
using Attributes = const nvtxEventAttributes_t*;
using Domain = nvtxDomainHandle_t;

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) slots_ = nullptr;
  }

  template <class Lambda>
  void set(unsigned id, Lambda function) const {
    if (slots_ == nullptr || id >= size_ || slots_[id] == nullptr) return;
    *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(+function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

void name_category(Domain domain, uint32_t category, std::string_view name) {
  guarded([&] { define_name(Named::kCategory, uint64_t{domain_id(domain)} << 32 | category, name); });
}

void name_thread(uint64_t thread, std::string_view name) {
  // Programs often pass pthread_self() where NVTX asks for the system's id.
  const bool is_self = static_cast<uint32_t>(thread) == static_cast<uint32_t>(pthread_self());
  emit(spool::Name{Named::kThread, is_self ? static_cast<uint64_t>(this_thread()) : thread}, name);
}

void name_device(int ordinal, std::string_view name) {
  emit(spool::Name{Named::kDevice, static_cast<uint64_t>(ordinal)}, name);
}

void name_handle(Named kind, const void* handle, std::string_view name) {
  guarded([&] {
    const auto id_of = cuda_id_of.load();
    if (id_of == nullptr) return;
    if (const auto id = id_of(kind, const_cast<void*>(handle))) emit(spool::Name{kind, *id}, name);
  });
}

nvtxResourceHandle_t name_resource(Domain /*domain*/, nvtxResourceAttributes_t* resource) {
  if (resource == nullptr) return nullptr;
  // NVTX declares these types in headers that need the CUDA toolkit.
  constexpr int kDriverClass = 4;
  constexpr int kRuntimeClass = 5;
  const Message name(resource->messageType, resource->message);
  switch (resource->identifierType) {
    case NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE:
      name_thread(resource->identifier.ullValue, name.text());
      break;
    case NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX:
      // Another thread's handle is not its id, and is not safe to ask about: the thread may be gone.
      if (resource->identifier.ullValue == pthread_self()) name_thread(this_thread(), name.text());
      break;
    case kDriverClass << 16 | 1:
    case kRuntimeClass << 16 | 0:
      name_device(static_cast<int>(resource->identifier.ullValue), name.text());
      break;
    case kDriverClass << 16 | 2:
      name_handle(Named::kContext, resource->identifier.pValue, name.text());
      break;
    case kDriverClass << 16 | 3:
    case kRuntimeClass << 16 | 1:
      name_handle(Named::kStream, resource->identifier.pValue, name.text());
      break;
    default:
      break;
  }
  return nullptr;
}

// NVTX numbers each function that takes wide text next after its narrow twin.
template <class Char>
void install_text_functions(const NvtxExportTableCallbacks& callbacks) {
  constexpr unsigned kWide = std::is_same_v<Char, wchar_t> ? 1 : 0;
  using Text = const Char*;

  const FunctionTable core(callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_MarkA + kWide, [](Text text) { mark(Described(text)); });
  core.set(NVTX_CBID_CORE_RangeStartA + kWide, [](Text text) { return start(Described(text)); });
  core.set(NVTX_CBID_CORE_RangePushA + kWide, [](Text text) { return push(Described(text)); });
  core.set(NVTX_CBID_CORE_NameCategoryA + kWide,
           [](uint32_t id, Text text) { name_category(nullptr, id, text_of(text)); });
  core.set(NVTX_CBID_CORE_NameOsThreadA + kWide, [](uint32_t id, Text text) { name_thread(id, text_of(text)); });

  const FunctionTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainCreateA + kWide, [](Text text) { return create_domain(text_of(text)); });
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA + kWide,
              [](Domain, Text text) { return register_string(text_of(text)); });
  domains.set(NVTX_CBID_CORE2_DomainNameCategoryA + kWide,
              [](Domain domain, uint32_t id, Text text) { name_category(domain, id, text_of(text)); });

  const auto device = [](int ordinal, Text text) { name_device(ordinal, text_of(text)); };
  const auto stream = [](void* handle, Text text) { name_handle(Named::kStream, handle, text_of(text)); };
  const FunctionTable driver(callbacks, NVTX_CB_MODULE_CUDA);
  driver.set(NVTX_CBID_CUDA_NameCuDeviceA + kWide, device);
  driver.set(NVTX_CBID_CUDA_NameCuStreamA + kWide, stream);
  driver.set(NVTX_CBID_CUDA_NameCuContextA + kWide,
             [](void* handle, Text text) { name_handle(Named::kContext, handle, text_of(text)); });
  const FunctionTable runtime(callbacks, NVTX_CB_MODULE_CUDART);
  runtime.set(NVTX_CBID_CUDART_NameCudaDeviceA + kWide, device);
  runtime.set(NVTX_CBID_CUDART_NameCudaStreamA + kWide, stream);
}

void install(const NvtxExportTableCallbacks& callbacks) {
  install_text_functions<char>(callbacks);
  install_text_functions<wchar_t>(callbacks);

  const FunctionTable core(callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_MarkEx, [](Attributes event) { mark(Described(event)); });
  core.set(NVTX_CBID_CORE_RangeStartEx, [](Attributes range) { return start(Described(range)); });
  core.set(NVTX_CBID_CORE_RangeEnd, [](nvtxRangeId_t id) { end(id); });
  core.set(NVTX_CBID_CORE_RangePushA, [](const char* text) { return push(text); });
  core.set(NVTX_CBID_CORE_RangePushEx, [](Attributes range) { return push(Described(range)); });
  core.set(NVTX_CBID_CORE_RangePop, [] { return pop(nullptr); });

  const FunctionTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, [](Domain domain, Attributes event) { mark(Described(event, domain)); });
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx,
              [](Domain domain, Attributes range) { return start(Described(range, domain)); });
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, [](Domain, nvtxRangeId_t id) { end(id); });
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx,
              [](Domain domain, Attributes range) { return push(Described(range, domain)); });
  domains.set(NVTX_CBID_CORE2_DomainRangePop, [](Domain domain) { return pop(domain); });
  domains.set(NVTX_CBID_CORE2_DomainResourceCreate, name_resource);
}

}  // namespace
}  // namespace warpglass::collect::nvtx

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  using namespace warpglass::collect;
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || attached_spool() == nullptr) return 0;
  nvtx::install(*callbacks);
  return 1;
}
