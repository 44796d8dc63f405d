// From how CUPTI and the tools built on it spell things, to how the tables do.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/words.h"
#include "formats/import/run/run_builder.h"

namespace warpglass::importer {

// Each gives NULL for what it does not know. CUPTI's enumerations count from 1, as `words` do.
std::string_view word_at(int64_t value, std::initializer_list<std::string_view> words);
std::string_view copy_direction(int64_t cupti_kind);
// Found anywhere in a name such as "[CUDA memcpy HtoD]" or "MemcpyH2D".
std::string_view copy_direction(std::string_view name);
std::string_view memory_kind(int64_t cupti_kind);
std::string_view memory_kind(std::string_view word);
std::string_view sync_kind(int64_t cupti_type);
std::string_view migration_cause(int64_t cupti_cause);
std::string_view fault_access(int64_t cupti_type);

// CUPTI writes "none" as all ones, in 32 bits.
int64_t id_or_null(int64_t id);
int64_t sum_or_null(int64_t a, int64_t b);
int64_t product_or_null(int64_t a, int64_t b);

// `name` may end in a version, as in cudaLaunchKernel_v7000.
report::ApiCalls::Row api_call(std::string_view name, int64_t start, int64_t end);

// Adds what a profiler calls overhead, by its name for it, to `overhead` or to `module_loads`.
void add_overhead(RunBuilder& run, std::string_view name, const report::Overhead::Row& where);

}  // namespace warpglass::importer
