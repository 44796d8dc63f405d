#include "formats/import/cuda_words.h"

#include <algorithm>

namespace warpglass::importer {
namespace {

using Meanings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string_view first_found(std::string_view text, Meanings meanings) {
  for (const auto& [part, meaning] : meanings) {
    if (text.find(part) != text.npos) return meaning;
  }
  return {};
}

}  // namespace

std::string_view word_at(int64_t value, std::initializer_list<std::string_view> words) {
  return value < 1 || value > std::ssize(words) ? std::string_view() : words.begin()[value - 1];
}

// An array is on the device.
std::string_view copy_direction(int64_t cupti_kind) {
  return word_at(cupti_kind, {"HtoD", "DtoH", "HtoD", "DtoH", "DtoD", "DtoD", "DtoD", "DtoD", "HtoH", "PtoP"});
}

std::string_view copy_direction(std::string_view name) {
  // clang-format off
  return first_found(name, {
      {"HtoD", "HtoD"}, {"DtoH", "DtoH"}, {"DtoD", "DtoD"}, {"HtoH", "HtoH"}, {"PtoP", "PtoP"},
      {"HtoA", "HtoD"}, {"AtoH", "DtoH"}, {"AtoA", "DtoD"}, {"AtoD", "DtoD"}, {"DtoA", "DtoD"},
      {"H2D", "HtoD"}, {"D2H", "DtoH"}, {"D2D", "DtoD"}, {"H2H", "HtoH"}, {"P2P", "PtoP"},
      {"HToD", "HtoD"}, {"DToH", "DtoH"}, {"DToD", "DtoD"},
      {"HostToDevice", "HtoD"}, {"DeviceToHost", "DtoH"}, {"DeviceToDevice", "DtoD"}});
  // clang-format on
}

std::string_view memory_kind(int64_t cupti_kind) {
  return word_at(cupti_kind, {"pageable", "pinned", "device", "array", "managed", "device", "managed"});
}

std::string_view memory_kind(std::string_view word) {
  return first_found(lower_case(word), {{"pageable", "pageable"},
                                        {"pinned", "pinned"},
                                        {"managed", "managed"},
                                        {"array", "array"},
                                        {"device", "device"}});
}

std::string_view sync_kind(int64_t cupti_type) {
  return word_at(cupti_type, {"event", "stream_wait", "stream", "context"});
}

std::string_view migration_cause(int64_t cupti_cause) {
  return word_at(cupti_cause, {"user", "coherence", "prefetch", "eviction", "access_counters"});
}

std::string_view fault_access(int64_t cupti_type) {
  return word_at(cupti_type, {"read", "write", "atomic", "prefetch"});
}

int64_t id_or_null(int64_t id) { return id < 0 || id == 0xffffffff ? kNull : id; }

int64_t sum_or_null(int64_t a, int64_t b) {
  int64_t sum = 0;
  return a == kNull || b == kNull || __builtin_add_overflow(a, b, &sum) ? kNull : sum;
}

int64_t product_or_null(int64_t a, int64_t b) {
  int64_t product = 0;
  return a == kNull || b == kNull || __builtin_mul_overflow(a, b, &product) ? kNull : product;
}

report::ApiCalls::Row api_call(std::string_view name, int64_t start, int64_t end) {
  while (true) {
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    const size_t last_word = name.rfind('_');
    const bool versioned = digits < name.size() && name.substr(0, digits).ends_with("_v");
    if (!versioned && !name.ends_with("_ptsz") && !name.ends_with("_ptds")) break;
    name = name.substr(0, last_word);
  }
  const bool is_driver = name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z';
  return {.start_ns = start, .end_ns = end, .name = name, .api = is_driver ? "driver" : "runtime"};
}

void add_overhead(RunBuilder& run, std::string_view name, const report::Overhead::Row& where) {
  const std::string words = lower_case(name);
  const std::string_view load =
      first_found(words, {{"compiler", "compile"}, {"module load", "module"}, {"function load", "function"}});
  if (!report::is_null(load)) {
    return run.add(report::ModuleLoads::Row{where.start_ns, where.end_ns, load, where.process, where.thread});
  }
  if (words.find("command buffer") != std::string::npos) return;  // the program's own wait for the GPU
  report::Overhead::Row row = where;
  row.cause = first_found(words, {{"flush", "flush"},
                                  {"instrumentation", "instrumentation"},
                                  {"buffer", "buffer"},
                                  {"chunk", "buffer"},
                                  {"resource", "setup"},
                                  {"init", "setup"}});
  // Our own exports have the cause, and say whether it held up the program.
  if (row.blocking != kNull) row.cause = name;
  run.add(row);
}

}  // namespace warpglass::importer
