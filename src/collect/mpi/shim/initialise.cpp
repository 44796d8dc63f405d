// All that is preloaded of MPI: the calls that start it. The collector then redirects those others that the library
// has, so a program that asks whether a function exists gets the true answer. Fortran's bindings call the PMPI names.
#include <cerrno>
#include <cstdlib>

#include "collect/mpi/loaded_symbol.h"
#include "collect/shim_link.h"
#include "spool/handshake.h"

namespace warpglass::collect::mpi {
namespace {

// Without --trace mpi the library is preloaded only to follow ranks to other hosts.
bool is_traced() {
  const char* flags = std::getenv(spool::kFlagsVariable);
  return flags != nullptr && (std::strtoul(flags, nullptr, 10) & spool::kTraceMpi) != 0;
}

int initialise(const char* name, void* argc, void* argv, int required, int* provided) {
  constexpr int kOtherError = 15;
  const int error = errno;
  void* next = dlsym(RTLD_NEXT, name);
  if (next == nullptr) next = find_loaded_symbol(name, dlsym(RTLD_DEFAULT, name));
  if (next == nullptr) return kOtherError;
  void* recorded = is_traced() ? collector_function(kInitialiseSymbol) : nullptr;
  errno = error;
  auto* original = reinterpret_cast<Initialise*>(next);
  if (recorded == nullptr) return original(argc, argv, required, provided);
  return reinterpret_cast<InitialiseRecorded*>(recorded)(name + (name[0] == 'P' ? 1 : 0), original, argc, argv,
                                                         required, provided);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" int MPI_Init(void* argc, void* argv) { return initialise("MPI_Init", argc, argv, 0, nullptr); }
extern "C" int PMPI_Init(void* argc, void* argv) { return initialise("PMPI_Init", argc, argv, 0, nullptr); }
extern "C" int MPI_Init_thread(void* argc, void* argv, int required, int* provided) {
  return initialise("MPI_Init_thread", argc, argv, required, provided);
}
extern "C" int PMPI_Init_thread(void* argc, void* argv, int required, int* provided) {
  return initialise("PMPI_Init_thread", argc, argv, required, provided);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace warpglass::collect::mpi
