#include "cli/open_report.h"

#include "cli/render/progress.h"

namespace warpglass::cli {

std::shared_ptr<const report::Report> open_report(std::span<const std::string> paths, formats::ImportOptions options) {
  ProgressLine progress;
  options.on_progress = [&] { progress.update_elapsed(); };
  return formats::open_run(paths, options);
}

}  // namespace warpglass::cli
