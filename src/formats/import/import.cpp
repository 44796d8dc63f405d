#include "formats/import/import.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "formats/import/io/byte_stream.h"
#include "formats/import/run/frame_output.h"
#include "formats/import/sources.h"
#include "report/write_as_one.h"

namespace warpglass::formats {
namespace {

using namespace report;

// The report's files must stay open for as long as it is read.
struct OpenRun {
  explicit OpenRun(importer::Reports gathered) : sources(std::move(gathered)), report(sources.paths) {}

  importer::Reports sources;
  Report report;
};

}  // namespace

std::shared_ptr<const Report> open_run(std::span<const std::string> paths, const ImportOptions& options) {
  const auto run = std::make_shared<const OpenRun>(importer::gather_reports(paths, options));
  return {run, &run->report};
}

void convert_to_report(std::span<const std::string> paths, const std::string& output, const ImportOptions& options) {
  const auto report = open_run(paths, options);
  for (const std::string& path : report->paths()) {
    std::error_code absent;
    if (std::filesystem::equivalent(path, output, absent)) throw Error("{} is also an input: choose another", output);
  }
  const Descriptor file(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw Error("cannot create {}: {}", output, errno_text(errno));
  const auto write = [&](std::string_view bytes) {
    if (const int error = write_all(file.get(), bytes)) throw Error("cannot write {}: {}", output, errno_text(error));
  };
  if (report->files().size() == 1) {
    importer::ByteStream::open(report->files()[0].path).copy(~uint64_t{0}, write);
    return;
  }
  importer::FrameOutput frames(write);
  write_as_one(*report, [&](const Frame& frame) {
    frames.add(frame);
    if (options.on_progress) options.on_progress();
  });
  frames.finish();
}

}  // namespace warpglass::formats
