#pragma once

#include <regex.h>

#include <list>
#include <string_view>
#include <unordered_map>

#include "spool/measuring.h"

namespace warpglass::collect::measure {

// NCCL's kernels wait for other GPUs, and so may never end if they run alone.
bool is_collective(std::string_view symbol);

bool allows_device(const spool::Measuring& wanted, uint32_t device);

// It is matched with the demangled name, unless "function=" or "mangled=" came before it.
struct NamePattern {
  regex_t expression;
  bool of_function;
  bool of_symbol;
};

// The launches that the user allows to be measured.
class Selection {
 public:
  explicit Selection(const spool::Measuring& wanted);

  // What holds for a whole launch class.
  bool allows_kernel(const char* symbol, uint32_t device) const;
  bool allows_whole_graph(uint32_t device) const {
    return kernels_.empty() && excluded_.empty() && allows_device(wanted_, device);
  }

  // Counts a launch of a class that is allowed.
  bool allows_launch(uint64_t name);
  // Whether the next launch could be allowed, and whether that depends on counting each.
  bool is_open() const;
  bool counts_launches() const { return wanted_.exact() || matched_ < wanted_.skip; }

 private:
  const spool::Measuring& wanted_;
  std::list<NamePattern> kernels_, excluded_;
  bool names_collectives_ = false;
  int64_t matched_ = 0;
  std::unordered_map<uint64_t, int64_t> launches_by_name_;
};

}  // namespace warpglass::collect::measure
