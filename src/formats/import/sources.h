#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/temporary.h"
#include "formats/import/import.h"

namespace warpglass::importer {

// Reports that together hold a run, and the temporary files among them.
struct Reports {
  std::vector<std::string> paths;
  std::deque<TemporaryFile> temporaries;
};

// Reports, and folders of them, are passed on as they are. All other files are imported into one more report.
Reports gather_reports(std::span<const std::string> paths, const formats::ImportOptions& options);

}  // namespace warpglass::importer
