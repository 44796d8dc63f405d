// What the loader and the symbol tables say of an address. It is slow, and takes the loader's lock.
#pragma once

#include <cstdint>
#include <string>

namespace warpglass::collect::regions {

struct LoadedCode {
  std::string binary;    // its path; empty if the address is in none
  uint64_t address = 0;  // as that was linked
};

LoadedCode find_loaded_code(const void* address);

// The demangled name of the function that begins there, or else the binary's name and the address.
std::string function_name(const void* function);

}  // namespace warpglass::collect::regions
