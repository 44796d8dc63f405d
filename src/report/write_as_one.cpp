#include "report/write_as_one.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "report/frame_builder.h"
#include "report/job/jobs.h"
#include "report/job_tables.h"
#include "report/rank_tables.h"

namespace warpglass::report {
namespace {

using Write = std::function<void(const Frame&)>;

template <class Row>
void write_rows(const std::vector<Row>& rows, const Write& write) {
  FrameBuilder builder(Row::Owner::kTable);
  int64_t unused_id = 0;
  for (const Row& row : rows) {
    builder.add(&row);
    if (builder.full() || &row == &rows.back()) write(builder.take(unused_id));
  }
}

// A file has one row of `recordings`, so the time that each of the files covered becomes a window. The parts of a job
// that was recorded throughout need none.
void write_recording(const Report& report, const Write& write) {
  const std::span<const RunFile> files = report.files();
  const std::vector<Recordings::Row> recordings = report.rows<Recordings>();
  const auto first = std::ranges::find(recordings, files.front().recording, &Recordings::Row::recording);
  Recordings::Row whole = first != recordings.end() ? *first : recordings.empty() ? Recordings::Row() : recordings[0];
  whole.origin_unix_ns = whole.start_ns = whole.end_ns = kNull;
  std::vector<bool> has_windows(files.size());
  for (const FrameInfo& info : report.frames(Windows::kTable)) has_windows[info.file] = true;

  std::vector<Windows::Row> windows;
  uint64_t identity = 0;
  bool one_job = true;
  for (size_t index = 0; index < files.size(); ++index) {
    const RunFile& file = files[index];
    identity = hash_bytes(file.recording, identity);
    one_job &= file.job != kNull && file.job == files.front().job;
    if (whole.origin_unix_ns == kNull && file.origin_unix_ns != kNull)
      whole.origin_unix_ns = file.origin_unix_ns - file.to_run(Type::kTime, 0);
    if (file.start_ns == kNull || file.end_ns < file.start_ns) continue;
    const Windows::Row span{file.to_run(Type::kTime, file.start_ns), file.to_run(Type::kTime, file.end_ns)};
    whole.start_ns = whole.start_ns == kNull ? span.start_ns : std::min(whole.start_ns, span.start_ns);
    whole.end_ns = std::max(whole.end_ns, span.end_ns);
    if (!has_windows[index]) windows.push_back(span);
  }
  for (const Recordings::Row& part : recordings) {
    if (!one_job || whole.exit_code > 0 || whole.signal > 0 || (part.exit_code <= 0 && part.signal <= 0)) continue;
    whole.exit_code = part.exit_code;
    whole.signal = part.signal;
  }
  const std::string id = fmt::format("{:016x}", identity);
  whole.recording = whole.run = id;
  write_rows(std::vector{whole}, write);
  if (!one_job || !report.frames(Windows::kTable).empty()) write_rows(windows, write);
}

// What is missing from the files is missing from the copy, though that is whole.
void write_findings(const Report& report, bool keeps_sides, const Write& write) {
  std::map<std::string, Warning> findings;
  for (const Warning& warning : report.file_warnings()) {
    if (keeps_sides && (warning.code == "messages_unmatched" || warning.code == "clocks_disagree")) continue;
    const auto [entry, is_new] = findings.emplace(warning.code, warning);
    if (!is_new) entry->second.message += "; " + warning.message;
  }
  std::vector<Notes::Row> notes;
  for (const auto& [code, warning] : findings)
    notes.push_back({.code = code, .message = warning.message, .incomplete = warning.incomplete ? 1 : 0});
  write_rows(notes, write);
}

}  // namespace

void write_as_one(const Report& report, const Write& write) {
  // A row of `messages` does not say whose it is, so those of several jobs are matched anew by each reader.
  const bool keeps_sides = has_several_jobs(report);
  for (const Table* table : all_tables()) {
    const bool is_side = table->id == Sends::kTable.id || table->id == Receives::kTable.id;
    if (table->id == Recordings::kTable.id || (is_side && !keeps_sides)) continue;
    for (const FrameInfo& info : report.frames(*table)) {
      if (keeps_sides && table->id == Messages::kTable.id && (info.merged || info.packed)) continue;
      const auto frame = report.read(info);
      if (frame && frame->rows > 0) write(*frame);
    }
  }
  write_recording(report, write);
  write_findings(report, keeps_sides, write);
}

}  // namespace warpglass::report
