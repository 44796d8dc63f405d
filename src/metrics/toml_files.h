// Section files and nvprof's names as they are written, with their formulas still text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/section.h"
#include "metrics/toml_fields.h"

namespace warpglass::metrics {

std::vector<TomlFile> built_in_section_files();
TomlFile built_in_nvprof_file();

// A name that formulas can use.
struct Definition {
  std::string name;
  std::string formula;
  std::string fallback;
  std::string place;  // "FILE:LINE"
};

struct WrittenSection {
  struct Entry {
    FigureText text;
    bool repeats = false;  // it shows the figure of that id, which is defined elsewhere
    std::string place;
  };

  SectionText text;
  std::vector<Entry> figures;           // with a figure for each cell of its tables
  std::vector<Definition> definitions;  // of its terms and figures
};

struct WrittenName {
  Definition definition;  // with no formula if it has no counterpart
  std::string unit;
  std::string nearest;
};

// These throw Error, with the file and line.
WrittenSection read_section(const TomlFile& file);
std::vector<WrittenName> read_nvprof_names(const TomlFile& file);

}  // namespace warpglass::metrics
