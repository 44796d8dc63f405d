// Reports, other profilers' files and folders of either, opened as one run. See docs/import.md.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace warpglass::report {
class Report;
}

namespace warpglass::formats {

struct ImportOptions {
  // Quicker: leaves out all events but kernels, copies and memsets, whose ranges and process are then not known.
  bool only_gpu_work = false;
  // Events beyond this wait in temporary files.
  size_t memory_bytes = size_t{160} << 20;
  // Called often during long work.
  std::function<void()> on_progress;
};

// Files are known by their content. Those that are not reports are converted into a temporary one. Throws Error.
std::shared_ptr<const report::Report> open_run(std::span<const std::string> paths, const ImportOptions& options = {});

// Writes the whole run as one report at `output`, which it replaces. Throws Error.
void convert_to_report(std::span<const std::string> paths, const std::string& output,
                       const ImportOptions& options = {});

}  // namespace warpglass::formats
