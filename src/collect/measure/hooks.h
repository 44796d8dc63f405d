// Where measuring joins tracing. Unless `record` has asked for counters or sampling, each of these does nothing.
#pragma once

#include "collect/cuda/tracer.h"

namespace warpglass::collect::measure {

// Once CUPTI is loaded, and once it is subscribed to.
void prepare();
void start(cuda::Tracer& tracer);

// Whether this call is one of ours, and so to be ignored.
bool is_own_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

// From the collector's thread, several times a second.
void tend();
// Before tracing is turned on or off, and at exit.
void rest(bool window_opens);

}  // namespace warpglass::collect::measure
