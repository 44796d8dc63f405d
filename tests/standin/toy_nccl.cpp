// Rank 1 of 4, on the toy GPU, with the NVTX ranges and payloads of NCCL 2.28.
#define NVTX_EXT_PAYLOAD_COMPATID 0x0103
#include <nvtx3/nvToolsExtPayload.h>

#include <vector>

#include "controls.h"
#include "toy_gpu.h"

namespace {

constexpr uint64_t kWorld = 0xfedc'ba98'7654'3210;
constexpr uint64_t kUnannounced = 0x1234'5678'9abc'def0;

struct Field {
  const char* name;
  uint64_t value;
};

nvtxDomainHandle_t domain;

// A range that lasts as long as this. NCCL gives a new communicator's payload at the end.
class Call {
 public:
  explicit Call(const char* name, const std::vector<Field>& fields = {}, bool at_end = false) : at_end_(at_end) {
    std::vector<nvtxPayloadSchemaEntry_t> entries;
    for (const Field& field : fields) {
      entries.push_back({0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, field.name});
      values_.push_back(field.value);
    }
    entries.push_back({});
    nvtxPayloadSchemaAttr_t schema{};
    schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES;
    schema.type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC;
    schema.entries = entries.data();
    payload_ = {nvtxPayloadSchemaRegister(domain, &schema), values_.size() * sizeof(uint64_t), values_.data()};

    nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    if (!at_end && !fields.empty()) {
      event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
      event.payload.ullValue = reinterpret_cast<uintptr_t>(&payload_);
      event.reserved0 = 1;
    }
    nvtxDomainRangePushEx(domain, &event);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { at_end_ ? nvtxRangePopPayload(domain, &payload_, 1) : nvtxDomainRangePop(domain); }

 private:
  bool at_end_;
  std::vector<uint64_t> values_;
  nvtxPayloadData_t payload_{};
};

void launch(const char* name) {
  standin::ToyKernel kernel{name, 20'000, 1000};
  toy_launch(kernel, nullptr);
}

void call(const char* name, const std::vector<Field>& fields = {}, const char* kernel = nullptr) {
  const Call range(name, fields);
  if (kernel != nullptr) launch(kernel);
}

std::vector<Field> message(uint64_t bytes, Field more = {"Unused", 0}, uint64_t communicator = kWorld) {
  return {{"NCCL communicator ID", communicator}, {"Message size [bytes]", bytes}, more};
}

}  // namespace

int main() {
  cuInit(0);
  toy_create_context();
  domain = nvtxDomainCreateA("NCCL");
  {
    const Call made("ncclCommInitRankConfig",
                    {{"NCCL communicator ID", kWorld}, {"No. of ranks", 4}, {"Rank", 1}, {"CUDA device", 0}}, true);
  }
  nvtxRangePushA("step");
  call("ncclAllReduce", message(100), "ncclDevKernel_AllReduce");
  launch("compute");

  call("ncclGroupStart");
  call("ncclAllGather", message(200));
  call("ncclGroupStart");
  call("ncclSend", message(300, {"Peer rank", 2}));
  call("ncclRecv", message(400, {"Peer rank", 0}));
  call("ncclGroupEnd");
  call("ncclReduceScatter", message(500));
  call("ncclGroupEnd", {}, "ncclDevKernel_Generic");

  call("ncclBroadcast", message(600, {"Root", 0}), "ncclDevKernel_Broadcast");
  call("ncclReduce", message(700, {"Root", 1}));
  call("ncclAllGather", message(800, {"Unused", 0}, kUnannounced), "ncclDevKernel_AllGather");
  nvtxRangePop();
}
