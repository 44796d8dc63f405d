// A function while the tools add their checks to it.
#pragma once

#include <fmt/core.h>

#include "check/ptx/roots.h"
#include "check/ptx/sites.h"

namespace warpglass::check::ptx {

template <class... Args>
void emit(std::string& code, fmt::format_string<Args...> format, Args&&... args) {
  code += fmt::format(format, std::forward<Args>(args)...);
  code += '\n';
}

// Added code may use these within one check: %wg_a to %wg_d of 64 bits, %wg_u to %wg_w of 32, and %wg_p and %wg_q.
// %wg_block holds the block's bookkeeping, and %wg_epoch 1 more than the barriers that the thread has passed.
class Draft {
 public:
  Draft(const Module& source, const Function& original, Sites& table);

  struct Edit {
    std::string before;
    std::string instead;  // empty to keep the statement
    std::string after;
  };

  // Accesses in straight code whose addresses are all known at the first, so that one test can cover them.
  struct Run {
    size_t first;
    size_t last;
  };

  // A new register of the type "pred", "b32" or "b64".
  std::string new_register(std::string_view type);
  // Code that puts into %wg_d the address of a site for this statement.
  std::string load_site(size_t index, const std::string& what, bool apart = false);
  // What a site says of an access.
  std::string describe(const Access& access) const;

  // Code that puts the address into `to`, of 64 bits, as the instruction would use it; or as a generic one.
  static std::string load_address(std::string_view to, const Access& access);
  static std::string load_generic_address(std::string_view to, const Access& access);
  // Code that puts into %wg_v how many bytes are accessed.
  std::string load_bytes(size_t index, const Access& access) const;
  // Code that puts into %wg_u the `word`th 32 bits of a value of `bytes`, with zeros above. Empty if it cannot.
  std::string load_value(size_t index, std::string_view value, uint32_t bytes, uint32_t word) const;
  // `code`, run only where that statement is.
  std::string guarded(size_t index, const std::string& code) const;

  const Variable* find(size_t index, std::string_view name) const;
  bool may_be_shared(const Access& access) const;
  // The statement with its edits.
  std::string text_of(size_t index) const;
  std::string finish(std::string_view directives) const;

  const Module& module;
  const Function& function;
  const std::vector<Effects> effects;
  const Roots roots;
  const std::vector<Run> runs;
  std::vector<Edit> edits;
  std::string prologue;
  std::string epilogue;  // for threads that run off the end
  bool needs_block = false;

 private:
  std::vector<Run> find_runs() const;

  Sites& sites_;
  std::string declarations_;
  size_t registers_ = 0;
};

// The tools. `memory` comes last, since it copies what the others have added.
void add_race_checks(Draft& draft);
void add_init_checks(Draft& draft);
// Also what `race` needs at barriers. It keeps %wg_barriers and %wg_primitives for warpglass_leave.
void add_sync_checks(Draft& draft, ToolSet tools);
void add_memory_checks(Draft& draft);

}  // namespace warpglass::check::ptx
