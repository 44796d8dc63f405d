// The entry point of NVTX's extensions, called once for each that a library uses. Only payloads are recorded.
#include "collect/nvtx/payloads/render.h"
#include "collect/nvtx/payloads/schema.h"

namespace warpglass::collect::nvtx {
namespace {

using Domain = nvtxDomainHandle_t;
using Payloads = const nvtxPayloadData_t*;

struct DescribedByPayloads : Described {
  DescribedByPayloads(Domain domain, Payloads payloads, size_t count) : Described(nullptr, domain) {
    add_payloads(domain, {payloads, count}, *this);
  }
};

// NCCL carries headers of the version before. From 2.22 on they have today's layouts and functions; earlier ones, under
// the same number, have only two of those functions.
bool has_known_payloads(const nvtxExtModuleInfo_t& module) {
  constexpr uint16_t kVersionInNccl = 0x0103;
  if (module.moduleId != NVTX_EXT_PAYLOAD_MODULEID || module.segmentsCount == 0) return false;
  return module.compatId == NVTX_EXT_PAYLOAD_COMPATID ||
         (module.compatId == kVersionInNccl && module.segments[0].slotCount > NVTX3EXT_CBID_nvtxDomainIsEnabled);
}

void install(const nvtxExtModuleSegment_t& table) {
  const auto set = [&](size_t id, auto function) {
    if (id < table.slotCount) table.functionSlots[id] = reinterpret_cast<intptr_t>(+function);
  };
  set(NVTX3EXT_CBID_nvtxPayloadSchemaRegister, register_schema);
  set(NVTX3EXT_CBID_nvtxPayloadEnumRegister, register_enum);
  set(NVTX3EXT_CBID_nvtxDomainIsEnabled, [](Domain) { return uint8_t{1}; });
  set(NVTX3EXT_CBID_nvtxMarkPayload,
      [](Domain domain, Payloads payloads, size_t count) { mark(DescribedByPayloads(domain, payloads, count)); });
  set(NVTX3EXT_CBID_nvtxRangePushPayload, [](Domain domain, Payloads payloads, size_t count) {
    return push(DescribedByPayloads(domain, payloads, count));
  });
  set(NVTX3EXT_CBID_nvtxRangeStartPayload, [](Domain domain, Payloads payloads, size_t count) {
    return start(DescribedByPayloads(domain, payloads, count));
  });
  set(NVTX3EXT_CBID_nvtxRangePopPayload, [](Domain domain, Payloads payloads, size_t count) {
    return pop(domain, DescribedByPayloads(domain, payloads, count).json);
  });
  set(NVTX3EXT_CBID_nvtxRangeEndPayload, [](Domain domain, nvtxRangeId_t id, Payloads payloads, size_t count) {
    end(id, DescribedByPayloads(domain, payloads, count).json);
  });
}

}  // namespace
}  // namespace warpglass::collect::nvtx

// It succeeds for the other extensions too, whose functions then do nothing: a failure would disable their domains.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* module) {
  if (warpglass::collect::nvtx::has_known_payloads(*module)) warpglass::collect::nvtx::install(module->segments[0]);
  return 1;
}
