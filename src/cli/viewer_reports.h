// Opening reports for the viewer, and writing it as a file: what `view`, `export` and `record` share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "formats/export/export.h"

namespace warpglass::serve {
class OpenReport;
}

namespace warpglass::cli {

struct ViewerFlags {
  bool one_run = false;
  std::vector<std::string> source_roots;

  void declare(Arguments& arguments);
  bool any() const { return one_run || !source_roots.empty(); }
};

// Throws Error if this build has no viewer.
void check_viewer();

// One for each run that the files hold, in the order given. Prints their warnings. Throws Error.
std::vector<std::unique_ptr<serve::OpenReport>> open_for_viewer(std::span<const std::string> paths,
                                                                const ViewerFlags& flags);

void export_html(const formats::ExportOptions& options, const ViewerFlags& flags);

// For `record --html`: NAME.html beside the first report. A failure is only told, as the exit status is the program's.
void write_html_beside(const std::vector<std::string>& reports, bool force, bool quiet);

}  // namespace warpglass::cli
