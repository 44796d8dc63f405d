// Where measuring joins tracing. Unless `record` has asked for counters or sampling, each of these does nothing.
#pragma once

#include <set>

#include "collect/cuda/tracer.h"

namespace warpglass::collect::measure {

// Once CUPTI is subscribed to.
void start(cuda::Tracer& tracer);
// Any thread started from `before` until now is the collector's or CUPTI's.
void adopt_threads_since(const std::set<int32_t>& before);
std::set<int32_t> threads_now();

// Whether this call is one of ours, and so to be ignored.
bool is_own_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

// From the collector's thread, several times a second.
void tend();
// Before tracing is turned on or off, and at exit.
void rest(bool window_opens);

}  // namespace warpglass::collect::measure
