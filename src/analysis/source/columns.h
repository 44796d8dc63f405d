// Every column that the tables of `warpglass source` can have.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analysis/result_table.h"
#include "analysis/source/entries.h"

namespace warpglass::analysis::source {

struct Surroundings {
  const Profile& profile;
  SourceTexts& texts;
  bool for_people;  // text that repeats the row above is left blank in listings
};

struct Layout {
  std::string_view name;
  std::string_view title;
  // Names of columns, apart by spaces. People are shown one that ends in `?` if there is room, one in `+` if it has
  // any value, and one in `-` never.
  std::string columns;
  bool is_listing = false;
};

ResultTable tabulate(const Layout& layout, std::span<const Entry> entries, const Surroundings& surroundings);

}  // namespace warpglass::analysis::source
