// A GPU with one integer of memory, whose kernels add one to it. It lets the collector measure with no real one.
#pragma once

#include <cupti.h>

#include <cstdint>

namespace standin {

// What a CUfunction points to.
struct ToyKernel {
  const char* name;
  uint64_t duration_ns;
  double instructions;
  bool waits_for_release = false;
  uint64_t queueing_ns = 0;  // for which its launch blocks before CUPTI makes its record
};

}  // namespace standin

extern "C" {

// As the driver does for a program's calls.
void toy_create_context();
void toy_destroy_context();
void toy_call(CUpti_CallbackId id, const char* name);
void toy_launch(standin::ToyKernel& kernel, CUstream stream);

void toy_release_waiting_kernel();
size_t toy_passes();  // with a kernel or without
int toy_memory();
// How often a sampler has been enabled or disabled.
int toy_sampler_changes();
CUptiResult toy_refusal(CUptiResult otherwise);
}
