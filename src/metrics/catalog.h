// The sections, built in and the user's, and nvprof's names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "metrics/section.h"

namespace warpglass::metrics {

struct NvprofName {
  std::string name;
  std::string unit;
  std::optional<Formula> formula;  // nothing if it has no counterpart
  std::string unavailable;         // then, a sentence that says so
};

class Catalog {
 public:
  // Throws Error if a file cannot be read or is wrong.
  explicit Catalog(std::span<const std::string> section_files = {});

  // In the order in which they are shown; the user's come last.
  const std::vector<Section>& sections() const { return sections_; }
  // Those with one of these names or aliases, in any case, or matching one as a glob or a regular expression. Throws
  // Error for a pattern that matches none.
  std::vector<const Section*> select(std::span<const std::string> patterns) const;
  // The first of that id, or null.
  const Figure* figure(std::string_view id) const;

  const std::vector<NvprofName>& nvprof_names() const { return nvprof_names_; }
  const NvprofName* nvprof_name(std::string_view name) const;
  // nvprof's name for just this metric, or empty.
  std::string_view nvprof_name_for(std::string_view metric) const;

 private:
  std::vector<Section> sections_;
  std::vector<NvprofName> nvprof_names_;
};

}  // namespace warpglass::metrics
