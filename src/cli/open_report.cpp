#include "cli/open_report.h"

#include <filesystem>

#include "cli/render/progress.h"

namespace warpglass::cli {

std::shared_ptr<const report::Report> open_report(std::span<const std::string> paths, formats::ImportOptions options) {
  ProgressLine progress;
  options.on_progress = [&] { progress.update_elapsed(); };
  return formats::open_run(paths, options);
}

bool is_file(const std::string& word) {
  std::error_code ignored;
  return word.ends_with(".wgr") ||
         (word.find_first_of("./") != std::string::npos && std::filesystem::exists(word, ignored));
}

}  // namespace warpglass::cli
