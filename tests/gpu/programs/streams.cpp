// Steps that use several streams.
#include <nvtx3/nvToolsExtCudaRt.h>

#include "steps.h"

namespace {

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

cudaEvent_t recorded_event(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaEventRecord(event, stream));
  return event;
}

// A tick in one stream waits for a spin in another; the CPU then waits for an event, a stream and the device.
void dependency() {
  cudaStream_t producer = new_stream(), consumer = new_stream();
  launch_spin(20, producer);
  CHECK(cudaStreamWaitEvent(consumer, recorded_event(producer)));
  launch_tick(consumer);
  CHECK(cudaEventSynchronize(recorded_event(consumer)));
  CHECK(cudaStreamSynchronize(consumer));
  CHECK(cudaDeviceSynchronize());
}

void tick_in_named_stream(const std::string& name) {
  cudaStream_t stream = new_stream();
  nvtxNameCudaStreamA(stream, name.c_str());
  launch_tick(stream);
  CHECK(cudaStreamSynchronize(stream));
}

void name_device(const std::string& name) { nvtxNameCudaDeviceA(0, name.c_str()); }

}  // namespace

Steps stream_steps() {
  return {{"dependency", dependency}, {"named_stream", tick_in_named_stream}, {"name_device", name_device}};
}
