#pragma once

#include <cstdint>
#include <string>

namespace warpglass::collect {

// Empty if it cannot be read.
std::string read_proc_file(const std::string& path);

std::string system_thread_name(int32_t thread);

// Whether `main` ended with pthread_exit and every thread but the caller has ended too.
bool is_last_thread();

}  // namespace warpglass::collect
