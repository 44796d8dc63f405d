// A run written in another format. See docs/export.md.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warpglass::report {
class Report;
}

namespace warpglass::formats {

struct ExportOptions {
  std::string format;  // one of export_formats()
  std::string schema;  // for "sqlite": "nsys", or "warpglass" as when it is empty
  std::string output;
  bool force = false;               // replace what is at `output`
  std::vector<std::string> inputs;  // never replaced
  // Called often.
  std::function<void()> on_progress;
  // For "html", which the viewer's routes make: the whole file. It calls `tick` often, and lets what that throws pass.
  std::function<std::string(const std::function<void()>& tick)> make_html;
};

std::vector<std::string> export_formats();

// Throws Error for what can be refused before a run is opened, which may take long.
void check_export(const ExportOptions& options);

// Nothing appears under the output's name until all is written. Throws Error.
void export_report(const report::Report& report, const ExportOptions& options);

}  // namespace warpglass::formats
