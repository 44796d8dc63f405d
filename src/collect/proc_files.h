#pragma once

#include <string>

namespace warpglass::collect {

// Empty if it cannot be read.
std::string read_proc_file(const std::string& path);

// Whether `main` ended with pthread_exit and every thread but the caller has ended too.
bool is_last_thread();

}  // namespace warpglass::collect
