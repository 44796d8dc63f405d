#include <unistd.h>

#include "analysis/metric_lists.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

constexpr const char* kChipWithoutGpu = "GH100";

struct Options {
  std::vector<std::string> patterns;
  std::vector<std::string> section_files;
  std::string chip;
  std::optional<int64_t> device;
  std::string format;
  bool sections = false;
};

std::string chosen_chip(const Options& options) {
  if (!options.chip.empty() && options.device) throw Error("give --chip or --device, not both");
  return options.chip.empty() ? chip_here(options.device) : options.chip;
}

// Sections can be listed without CUPTI, only not with their passes.
analysis::ResultTable sections_of(const Options& options) {
  if (metrics::known_chips().empty() && options.chip.empty() && !options.device) {
    return analysis::sections_table(nullptr, options.section_files);
  }
  const metrics::ChipMetrics chip(chosen_chip(options));
  return analysis::sections_table(&chip, options.section_files);
}

analysis::ResultTable metrics_of(const Options& options) {
  return analysis::metrics_table(metrics::ChipMetrics(chosen_chip(options)),
                                 options.patterns.empty() ? "" : options.patterns[0]);
}

int run(const Options& options) {
  const Format format = parse_format(options.format);
  const bool sections = options.sections || !options.section_files.empty();
  if (sections && !options.patterns.empty()) throw Error("--list-sections takes no pattern");
  if (options.patterns.size() > 1) throw Error("give one pattern; for either of two, write 'dram|lts'");
  const analysis::ResultTable table = sections ? sections_of(options) : metrics_of(options);
  Output output(STDOUT_FILENO);
  const auto writer = table_writer(format, Tables::kOne, output);
  table.send_to(*writer);
  writer->finish();
  return 0;
}

}  // namespace

std::string chip_here(std::optional<int64_t> device) {
  if (device) return metrics::chip_of_device(*device);
  try {
    return metrics::chip_of_device(0);
  } catch (const Error&) {
    if (!metrics::known_chips().empty())
      tell(fmt::format("no GPU answers, so this is for {}; --chip names another", kChipWithoutGpu));
    return kChipWithoutGpu;
  }
}

void print_sections(const std::vector<std::string>& section_files) {
  run({.section_files = section_files, .format = "text", .sections = true});
}

Action declare_metrics(Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  arguments.positionals("PATTERN", options->patterns, "A regular expression to find in names and meanings");
  arguments.option("--chip", "NAME", options->chip, "A chip such as GH100, GA102 or GB202; no GPU is needed");
  arguments.option("--device", "N", options->device, "A GPU of this machine (default: the first)");
  arguments.flag("--list-sections", options->sections, "List the sections and their passes instead");
  arguments.repeated("--section-file", "FILE", options->section_files, "A section of your own, to check and list");
  format_option(arguments, options->format);
  return [options] { return run(*options); };
}

}  // namespace warpglass::cli
