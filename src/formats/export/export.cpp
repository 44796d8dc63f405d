#include "formats/export/export.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"
#include "formats/export/exporters.h"
#include "formats/export/io/destination.h"
#include "formats/export/timeline/names.h"
#include "formats/import/import.h"
#include "report/import_tables.h"
#include "report/job/jobs.h"

namespace warpglass::formats {
namespace {

using namespace exporter;
namespace fs = std::filesystem;

struct Plan {
  std::function<void(const Job&, const fs::path&)> write;
  std::vector<OutputPart> parts;  // `write` is given the last
};

void write_report(const Job& job, const fs::path& file) {
  convert_to_report(job.report.paths(), file, {.on_progress = job.tick});
}

void write_text(std::string_view text, const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (const int error = file ? write_all(file.get(), text) : errno) throw Error("{}", errno_text(error));
}

Plan chrome_plan(const std::string& output, size_t ranks) {
  const bool names_a_file = output.ends_with(".json") || output.ends_with(".gz");
  std::error_code absent;
  if (fs::is_directory(output, absent) || output.ends_with('/') || (ranks > 1 && !names_a_file)) {
    return {write_chrome_folder, {{output, R"(rank-\d+\.json)"}}};
  }
  return {write_chrome_file, {{output}}};
}

Plan otf2_plan([[maybe_unused]] const fs::path& output) {
#if WARPGLASS_HAVE_OTF2
  if (output.extension() != ".otf2") {
    return {[](const Job& job, const fs::path& folder) { write_otf2(job, folder / "traces.otf2"); },
            {{output, R"(traces\.otf2|traces(/\d+)?\.(def|evt))"}}};
  }
  const fs::path events = output.parent_path() / output.stem();
  const fs::path definitions = fs::path(events) += ".def";
  std::error_code absent;
  if (fs::exists(definitions, absent) && !fs::exists(output, absent)) {
    throw Error("{} is in the way, and is no part of an archive: choose another name with -o", definitions.string());
  }
  return {write_otf2, {{events, R"(\d+\.(def|evt))"}, {definitions}, {output}}};
#else
  throw Error("this Warpglass was built without libotf2, and cannot write OTF2: see docs/building.md");
#endif
}

Plan plan_for(const ExportOptions& options, size_t ranks) {
  const auto& [format, schema, output] = std::tie(options.format, options.schema, options.output);
  const std::vector<std::string> formats = export_formats();
  if (format.empty()) throw Error("give the format with --to: {}", listed(formats, "or"));
  if (std::ranges::count(formats, format) == 0) throw Error("--to is {}, not '{}'", listed(formats, "or"), format);
  if (!schema.empty() && format != "sqlite") throw Error("--schema goes only with --to sqlite");
  if (!schema.empty() && schema != "warpglass" && schema != "nsys") {
    throw Error("--schema is warpglass or nsys, not '{}'", schema);
  }
  if (output.empty() || output == "-") throw Error("give the name of the file or folder to write with -o");

  if (format == "wgr") return {write_report, {{output}}};
  if (format == "html") {
    return {[&](const Job& job, const fs::path& file) { write_text(options.make_html(job.tick), file); }, {{output}}};
  }
  if (format == "perfetto") return {write_perfetto, {{output}}};
  if (format == "chrome") return chrome_plan(output, ranks);
  if (format == "sqlite") return {schema == "nsys" ? write_nsys_sqlite : write_sqlite, {{output}}};
  if (format == "parquet") return {write_parquet, {{output, R"(\w+/(process=-?\d+/)?part-\d+\.parquet)"}}};
  return otf2_plan(output);
}

// Those in the folders that were given.
ExportOptions with_all_inputs(ExportOptions options, const report::Report& report) {
  for (const std::string& path : report.paths()) options.inputs.push_back(path);
  for (const report::Imports::Row& row : report.rows<report::Imports>()) options.inputs.emplace_back(row.file);
  return options;
}

}  // namespace

std::vector<std::string> export_formats() { return {"wgr", "html", "perfetto", "chrome", "sqlite", "parquet", "otf2"}; }

void check_export(const ExportOptions& options) {
  for (const OutputPart& part : plan_for(options, 1).parts) check_writable(part, options);
}

void export_report(const report::Report& report, const ExportOptions& options) {
  const Plan plan = plan_for(options, Names(report).ranks().size());
  if (options.format == "otf2" || (options.format == "chrome" && plan.parts.back().is_folder()))
    report::require_one_job(report, "an export by rank");
  const Destination destination(plan.parts, with_all_inputs(options, report));
  const auto tick = [&] {
    destination.check_signals();
    if (options.on_progress) options.on_progress();
  };
  try {
    plan.write({report, tick}, destination.staged(plan.parts.back()));
  } catch (const std::runtime_error& error) {
    throw Error("{} was not written: {}", options.output, error.what());
  }
  destination.commit();
}

}  // namespace warpglass::formats
