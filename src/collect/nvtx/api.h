// NVTX's types, without the client code that its header would otherwise define.
#pragma once

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#ifdef WARPGLASS_HAVE_NVTX_PAYLOADS
#include <nvtx3/nvToolsExtPayload.h>
#endif
