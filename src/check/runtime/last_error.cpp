#include "check/runtime/last_error.h"

#include <dlfcn.h>
#include <link.h>

#include "check/runtime/session.h"

namespace warpglass::check::runtime {
namespace {

// The library is mostly linked into the program, and then only its symbol table knows.
template <class Function>
Function* runtime_function(const char* name) {
  int none = -1;
  const uint64_t offset = ask(message(Topic::kSymbol) << program_path() << name, none).number();
  link_map* program = nullptr;
  if (offset != 0 && dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &program) == 0)
    return reinterpret_cast<Function*>(program->l_addr + offset);
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

void report_last_error() {
  auto* peek = (tools() & kMemory) == 0 ? nullptr : runtime_function<int()>("cudaPeekAtLastError");
  if (peek == nullptr) return;
  const int error = peek();
  auto* name_of = error == 0 ? nullptr : runtime_function<const char*(int)>("cudaGetErrorName");
  tell(message(Topic::kLastError) << (name_of == nullptr ? "" : name_of(error)));
}

}  // namespace warpglass::check::runtime
