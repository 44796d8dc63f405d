// The names that formulas can use, in whatever order they are defined.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/formula.h"
#include "metrics/toml_files.h"

namespace warpglass::metrics {

// Everything here throws Error, with the place of the fault.
class Scope {
 public:
  // A name that this scope lacks is looked for in `outer`.
  explicit Scope(Scope* outer = nullptr) : outer_(outer) {}

  void define(const Definition& definition);
  Formula formula_of(const std::string& name);

 private:
  struct Entry {
    Definition definition;
    std::optional<Formula> formula;
    bool being_parsed = false;
  };

  Formula parse(Entry& entry);
  [[noreturn]] void refuse_unknown(const std::string& name) const;

  Scope* outer_;
  std::map<std::string, Entry> entries_;
  int depth_ = 0;
};

}  // namespace warpglass::metrics
