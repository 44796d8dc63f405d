// A section: figures about a kernel, each a formula over metrics.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/formula.h"

namespace warpglass::metrics {

// Each holds the sections of those before it.
enum class Set : uint8_t { kBasic, kSol, kFull, kNone };

std::string_view set_name(Set set);
// Throws Error.
Set parse_set(std::string_view name);

// Where a figure stands in a table of its section.
struct TablePlace {
  std::string table;  // the heading over the rows' labels; empty for a figure that stands alone
  std::string row;
  std::string row_meaning;
  std::string column;
  bool ranked = false;  // the rows are shown by their first column, largest first
};

struct FigureText {
  std::string id;
  std::string label;
  std::string unit;
  std::string meaning;
  std::string bound;  // "compute" or "memory" if this is the share of its peak at which a unit works
  std::string limit;  // that unit
  TablePlace place;
};

struct Figure : FigureText {
  Formula formula;
};

struct SectionText {
  std::string name;
  std::vector<std::string> aliases;
  std::string title;
  std::string meaning;
  Set set = Set::kNone;
};

struct Section : SectionText {
  std::vector<Figure> figures;
  std::string file;  // empty if it is built in
};

}  // namespace warpglass::metrics
