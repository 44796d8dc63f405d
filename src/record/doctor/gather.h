// Finds the facts, and changes nothing.
#pragma once

#include <cstdint>
#include <filesystem>

#include "record/doctor/facts.h"

namespace warpglass::doctor {

// Libraries are loaded in child processes, each of whose calls may take `timeout_ns`.
Facts gather_facts(int64_t timeout_ns);

// From the environment, and from /proc, /sys and /dev under `root`.
System read_system(const std::filesystem::path& root);

}  // namespace warpglass::doctor
