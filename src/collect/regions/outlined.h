// GCC gives its calls into OpenMP's runtime no line, so they have that of whatever code precedes them. But the body of
// a parallel region or task is moved into a function that begins at the directive, and is the call's first argument.
#pragma once

namespace warpglass::collect::regions {

// That function, if the runtime has just been called with one on this thread; then null until the next such call.
const void* take_outlined_function();

}  // namespace warpglass::collect::regions
