// NVTX's ranges and marks.
#pragma once

#include "collect/nvtx/api.h"
#include "collect/nvtx/strings.h"
#include "spool/events.h"

namespace warpglass::collect::nvtx {

// An event's message and attributes, in whichever form the program gave them.
struct Described {
  explicit Described(const char* text) : message(text) {}
  explicit Described(const wchar_t* text) : message(text) {}
  explicit Described(const nvtxEventAttributes_t* attributes, nvtxDomainHandle_t domain = nullptr);

  Message message;
  spool::Annotation annotation{};
  std::string json;  // of a structured payload
};

// Both return the range's depth in its domain from 0, as NVTX specifies; pop returns -1 if none is open.
int push(const Described& range);
int push(const char* text);
// At either kind of end, `json` has more fields for the range's payload.
int pop(nvtxDomainHandle_t domain, std::string_view json = {});

nvtxRangeId_t start(const Described& range);
void end(nvtxRangeId_t id, std::string_view json = {});

void mark(const Described& event);

}  // namespace warpglass::collect::nvtx
