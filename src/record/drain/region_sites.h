#pragma once

#include <memory>
#include <string>
#include <vector>

#include "record/drain/context.h"
#include "record/drain/directive_lines.h"
#include "record/drain/scope.h"

namespace warpglass::record {

// The sites of one process's regions, by the numbers that it gave them.
class RegionSites {
 public:
  explicit RegionSites(ProcessContext& context) : context_(context) {}

  void define(uint64_t number, std::string_view text);
  // Where each paradigm's regions nest, among NVTX's domains.
  static uint32_t stack_of(spool::Paradigm paradigm) { return spool::kNoId - 1 - static_cast<uint32_t>(paradigm); }
  Annotation resolve(const spool::Enter& entered, int32_t thread);
  void note_muted(uint32_t number);

 private:
  struct Known {
    std::string name;
    std::string category;
    SiteOrigin origin;
  };
  const Known* find(uint32_t number) const { return number < sites_.size() ? sites_[number].get() : nullptr; }
  SourcePlace place_of_directive(const std::string& binary, uint64_t address, std::string_view category);

  ProcessContext& context_;
  DirectiveLines directives_;
  std::vector<std::unique_ptr<const Known>> sites_;  // never changed: annotations point into them
  std::string muted_names_;
};

}  // namespace warpglass::record
