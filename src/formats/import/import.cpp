#include "formats/import/import.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/hash.h"
#include "formats/import/io/byte_stream.h"
#include "formats/import/run/frame_output.h"
#include "formats/import/sources.h"
#include "report/frame_builder.h"
#include "report/report.h"

namespace warpglass::formats {
namespace {

using namespace report;

// The report's files must stay open for as long as it is read.
struct OpenRun {
  explicit OpenRun(importer::Reports gathered) : sources(std::move(gathered)), report(sources.paths) {}

  importer::Reports sources;
  Report report;
};

template <class Row>
Frame frame_of(const std::vector<Row>& rows) {
  FrameBuilder builder(Row::Owner::kTable);
  for (const Row& row : rows) builder.add(&row);
  int64_t unused_id = 0;
  return builder.take(unused_id);
}

// A file has one row of `recordings`, so the time that each of the files covered becomes a window.
void write_as_one_recording(const Report& report, importer::FrameOutput& output) {
  const std::vector<Recordings::Row> recordings = report.rows<Recordings>();
  Recordings::Row whole = recordings.empty() ? Recordings::Row() : recordings.front();
  whole.origin_unix_ns = whole.start_ns = whole.end_ns = kNull;
  std::vector<Windows::Row> windows;
  uint64_t identity = 0;
  for (size_t index = 0; index < report.files().size(); ++index) {
    const RunFile& file = report.files()[index];
    identity = hash_bytes(file.recording, identity);
    if (whole.origin_unix_ns == kNull) whole.origin_unix_ns = file.origin_unix_ns;
    if (file.start_ns == kNull || file.end_ns < file.start_ns) continue;
    const Windows::Row span{file.to_run(Type::kTime, file.start_ns), file.to_run(Type::kTime, file.end_ns)};
    whole.start_ns = whole.start_ns == kNull ? span.start_ns : std::min(whole.start_ns, span.start_ns);
    whole.end_ns = std::max(whole.end_ns, span.end_ns);
    if (std::ranges::count(report.frames(Windows::kTable), index, &FrameInfo::file) == 0) windows.push_back(span);
  }
  const std::string id = fmt::format("{:016x}", identity);
  whole.recording = whole.run = id;
  output.add(frame_of(std::vector{whole}));
  if (!windows.empty()) output.add(frame_of(windows));
}

// What is missing from the files is missing from the copy, though that is whole.
void write_damage_notes(const Report& report, importer::FrameOutput& output) {
  const std::vector<Warning> warnings = report.warnings();
  std::vector<Notes::Row> notes;
  for (const Warning& warning : warnings) {
    if (warning.code != "cut_short" && warning.code != "damaged" && warning.code != "separate_runs") continue;
    notes.push_back({.code = warning.code, .message = warning.message, .incomplete = warning.incomplete ? 1 : 0});
  }
  if (!notes.empty()) output.add(frame_of(notes));
}

void write_merged(const Report& report, importer::FrameOutput& output, const ImportOptions& options) {
  for (const Table* table : all_tables()) {
    if (table == &Recordings::kTable) continue;
    for (const FrameInfo& info : report.frames(*table)) {
      const auto frame = report.read(info);
      if (frame && frame->rows > 0) output.add(*frame);
      if (options.on_progress) options.on_progress();
    }
  }
  write_as_one_recording(report, output);
  write_damage_notes(report, output);
  output.finish();
}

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
  write_merged(*report, frames, options);
}

}  // namespace warpglass::formats
