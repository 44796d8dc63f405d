#pragma once

#include "collect/mpi/call.h"
#include "collect/mpi/loaded_symbol.h"

namespace warpglass::collect::mpi {

// Makes the call, and records it unless MPI itself made it.
int run(Function& function, Arguments& arguments);

// From now on every call of the library's functions comes to run().
void redirect_functions();

}  // namespace warpglass::collect::mpi
