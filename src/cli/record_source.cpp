#include "cli/record_source.h"

#include <filesystem>

#include "base/error.h"

namespace warpglass::cli {

void declare_source_flags(Arguments& arguments, record::SourceOptions& options) {
  arguments.flag("--source", options.enabled, "Sample where kernels spend their time, by source line and instruction");
  arguments.flag("--no-embed-source", options.leave_out_text, "With --source, leave source text out of the report");
  arguments.repeated("--source-root", "DIR", options.roots,
                     "With --source, where to look for source files that have moved; may be repeated");
}

void check_source_flags(const record::Options& options) {
  const record::SourceOptions& source = options.source;
  if (!source.enabled && source.leave_out_text) throw Error("--no-embed-source goes with --source");
  if (!source.enabled && !source.roots.empty()) throw Error("--source-root goes with --source");
  if (source.enabled && !options.sources.cuda) throw Error("--source needs cuda in --trace");
  check_source_roots(source.roots);
}

void check_source_roots(const std::vector<std::string>& roots) {
  for (const std::string& root : roots) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(root, ignored))
      throw Error("--source-root: {} is not a folder; name one that holds the source files", root);
  }
}

}  // namespace warpglass::cli
