#include "collect/measure/selection.h"

#include <algorithm>

#include "base/demangle.h"
#include "collect/capture.h"

namespace warpglass::collect::measure {
namespace {

std::list<NamePattern> compile(const std::vector<std::string>& patterns) {
  std::list<NamePattern> compiled;
  for (const std::string& pattern : patterns) {
    NamePattern& added = compiled.emplace_back();
    added.of_function = pattern.starts_with("function=");
    added.of_symbol = pattern.starts_with("mangled=");
    const size_t start = added.of_function || added.of_symbol ? pattern.find('=') + 1 : 0;
    if (regcomp(&added.expression, pattern.c_str() + start, REG_EXTENDED | REG_NOSUB) != 0) compiled.pop_back();
  }
  return compiled;
}

bool any_matches(const std::list<NamePattern>& patterns, const char* symbol, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const NamePattern& pattern) {
    const std::string text = pattern.of_symbol ? symbol : pattern.of_function ? function_of(name) : name;
    return regexec(&pattern.expression, text.c_str(), 0, nullptr, 0) == 0;
  });
}

}  // namespace

bool is_collective(std::string_view symbol) {
  return symbol.find("nccl") != std::string_view::npos || symbol.find("nvshmem") != std::string_view::npos;
}

Selection::Selection(const spool::Measuring& wanted)
    : wanted_(wanted),
      kernels_(compile(wanted.kernels)),
      excluded_(compile(wanted.excluded_kernels)),
      names_collectives_(std::ranges::any_of(wanted.kernels, is_collective)) {}

bool allows_device(const spool::Measuring& wanted, uint32_t device) {
  return wanted.devices.empty() || std::ranges::count(wanted.devices, std::to_string(device)) > 0;
}

bool Selection::allows_kernel(const char* symbol, uint32_t device) const {
  if (!allows_device(wanted_, device) || (is_collective(symbol) && !names_collectives_)) return false;
  if (kernels_.empty() && excluded_.empty()) return true;
  const std::string name = demangle(symbol);
  return (kernels_.empty() || any_matches(kernels_, symbol, name)) && !any_matches(excluded_, symbol, name);
}

bool Selection::is_open() const {
  if (!wanted_.range.empty() && !inside_measured_range()) return false;
  return wanted_.count == spool::kUnset || matched_ - wanted_.skip < wanted_.count;
}

bool Selection::allows_launch(uint64_t name) {
  if (!is_open()) return false;
  if (wanted_.nth != spool::kUnset && ++launches_by_name_[name] != wanted_.nth) return false;
  return ++matched_ > wanted_.skip;
}

}  // namespace warpglass::collect::measure
