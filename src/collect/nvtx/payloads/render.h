#pragma once

#include <span>

#include "collect/nvtx/ranges.h"

namespace warpglass::collect::nvtx {

// Gives `event` the payloads' fields as one JSON object, and any message, category or colour among them. What cannot
// be understood, or would not fit in a report, is left out.
void add_payloads(nvtxDomainHandle_t domain, std::span<const nvtxPayloadData_t> payloads, Described& event);

}  // namespace warpglass::collect::nvtx
