// Follows PyTorch's operators. --trace torch writes them as ranges; --stacks needs them only to give the launches of a
// backward pass the line of the forward pass that they belong to.
#pragma once

namespace warpglass::collect::torch {

// Does nothing unless PyTorch is loaded and not followed yet.
void follow_operators();

}  // namespace warpglass::collect::torch
