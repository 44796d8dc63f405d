#include "collect/cuda/other_clients.h"

#include <array>

#include "collect/cuda/process.h"
#include "collect/guard.h"
#include "collect/redirect.h"

namespace warpglass::collect::cuda {
namespace {

Tracer* current = nullptr;

template <auto kFunction, class... Arguments>
CUptiResult after_standing_down(Arguments... arguments) {
  if (is_traced_process()) guarded([] { current->stand_down(); });
  return (current->cupti().*kFunction)(arguments...);
}

template <auto kFunction, class... Arguments>
Redirection intercept(const char* symbol, CUptiResult (*original)(Arguments...)) {
  return {symbol, original, after_standing_down<kFunction, Arguments...>};
}

}  // namespace

#define WARPGLASS_INTERCEPT(name) intercept<&Cupti::name>(#name, tracer.cupti().name)

void give_way_to_other_clients(Tracer& tracer) {
  current = &tracer;
  redirect(std::array{WARPGLASS_INTERCEPT(cuptiSubscribe), WARPGLASS_INTERCEPT(cuptiSubscribe_v2),
                      WARPGLASS_INTERCEPT(cuptiActivityRegisterCallbacks)});
}

}  // namespace warpglass::collect::cuda
