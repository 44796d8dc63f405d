#include "report/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/definition_key.h"
#include "report/dropped_start.h"
#include "report/frame_builder.h"
#include "report/job/clocks.h"
#include "report/job/messages.h"
#include "report/job/rank_warnings.h"
#include "report/job_tables.h"
#include "report/keep_rows.h"
#include "report/rank_tables.h"
#include "report/split_ranges.h"

namespace warpglass::report {
namespace {

Frame without_rows(const Frame& frame, std::span<const uint32_t> sorted_rows) {
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < frame.rows; ++row) {
    if (!std::ranges::binary_search(sorted_rows, row)) kept.push_back(row);
  }
  return keep_rows(frame, kept);
}

}  // namespace

FrameInfo frame_in_memory(FrameBuilder& builder) {
  int64_t unused_id = 0;
  const auto frame = std::make_shared<const Frame>(builder.take(unused_id));
  FrameInfo info{.table = frame->table, .rows = frame->rows, .merged = frame};
  for (const auto& values : frame->values) info.bounds.push_back(bounds_of(values));
  return info;
}

Report::Report(std::span<const std::string> paths) : files_(open_run_files(paths)) {
  for (size_t file = 0; file < files_.size(); ++file) {
    for (const Damage& damage : files_[file].contents.damage) damage_[file][damage.offset] = damage.cause;
  }
  index_frames();
  if (const AlignedClocks aligned = align_clocks(*this); !aligned.by_file.empty()) {
    for (size_t file = 0; file < files_.size(); ++file) files_[file].correction = aligned.by_file[file];
    frames_.clear();
    index_frames();
    std::ranges::copy(aligned.frames, std::back_inserter(frames_[ClockCorrections::kTable.id]));
  }
  MatchedMessages matched = match_messages(*this);
  std::ranges::move(matched.frames, std::back_inserter(frames_[Messages::kTable.id]));
  message_warnings_ = std::move(matched.warnings);
  for (const Table* table : all_tables()) {
    if (table->key_columns > 0) merge_definitions(*table);
  }
  if (files_.size() > 1) {
    frames_[Ranges::kTable.id] = join_ranges(*this);
    frames_[GpuRanges::kTable.id] = join_gpu_ranges(*this);
  }
}

void Report::index_frames() {
  for (size_t i = 0; i < files_.size(); ++i) {
    const RunFile& file = files_[i];
    for (size_t index = 0; index < file.contents.frames.size(); ++index) {
      const FrameHead& head = file.contents.frames[index].head;
      FrameInfo info{find_table(head.prefix.table), head.rows, head.bounds, i, index};
      info.bounds.resize(info.table->columns.size());
      for (size_t position = 0; position < info.bounds.size(); ++position) {
        Bounds& bounds = info.bounds[position];
        const Type type = info.table->columns[position].type;
        if (type == Type::kDevice && bounds.min != bounds.max && !file.devices.empty()) {
          bounds = {0, std::numeric_limits<int64_t>::max()};  // renumbering does not keep their order
        } else {
          bounds = {file.to_run(type, bounds.min), file.to_run(type, bounds.max)};
        }
      }
      frames_[info.table->id].push_back(std::move(info));
    }
  }
}

// Replaces the stored frames, with their updates and repeats, by the last row for each key.
void Report::merge_definitions(const Table& table) {
  std::map<std::string, std::pair<std::shared_ptr<const Frame>, size_t>> latest;
  for (const FrameInfo& info : frames(table)) {
    const std::shared_ptr<const Frame> frame = read(info);
    for (size_t row = 0; frame && row < frame->rows; ++row) latest[definition_key(*frame, row)] = {frame, row};
  }

  std::vector<FrameInfo> merged;
  FrameBuilder builder(table);
  std::vector<std::string_view> row(table.columns.size());  // room for the table's Row, aligned as it is
  for (const auto& [key, source] : latest) {
    source.first->copy_row(source.second, row.data());
    builder.add(row.data());
    if (builder.full()) merged.push_back(frame_in_memory(builder));
  }
  if (builder.rows() > 0) merged.push_back(frame_in_memory(builder));
  frames_[table.id] = std::move(merged);
}

std::span<const FrameInfo> Report::frames(const Table& table) const {
  const auto found = frames_.find(table.id);
  return found == frames_.end() ? std::span<const FrameInfo>() : found->second;
}

std::shared_ptr<const Frame> Report::read(const FrameInfo& info, ColumnSet wanted) const {
  if (info.merged) return info.merged;
  if (info.packed) {
    const FrameHead head = *decode_head(*info.packed);
    const std::string_view body = std::string_view(*info.packed).substr(head.head_size());
    return std::make_shared<const Frame>(decode_frame(*info.table, head, body, wanted));
  }
  const RunFile& file = files_[info.file];
  const StoredFrame& stored = file.contents.frames[info.index_in_file];
  Frame frame;
  try {
    frame = read_frame(file.path, stored, *info.table, wanted);
  } catch (const Malformed& malformed) {
    const std::lock_guard lock(damage_mutex_);
    damage_[info.file][stored.offset] = malformed.what();
    return nullptr;
  }
  if (!info.left_out.empty()) frame = without_rows(frame, info.left_out);
  for (size_t position = 0; files_.size() > 1 && position < frame.values.size(); ++position) {
    const Type type = info.table->columns[position].type;
    for (int64_t& value : frame.values[position]) value = file.to_run(type, value);
  }
  return std::make_shared<const Frame>(std::move(frame));
}

std::vector<std::string> Report::paths() const {
  std::vector<std::string> result;
  for (const RunFile& file : files_) result.push_back(file.path);
  return result;
}

std::vector<Warning> Report::file_warnings() const {
  constexpr size_t kMostNamed = 16;
  std::vector<int64_t> complete(files_.size(), kNull);
  for (const FrameInfo& info : frames(Clocks::kTable))
    complete[info.file] = std::max(complete[info.file], info.bounds[Clocks::complete_ns].max);
  std::vector<Warning> result;
  size_t cut = 0;
  for (size_t file = 0; file < files_.size(); ++file) {
    if (!files_[file].contents.finished && ++cut <= kMostNamed)
      result.push_back(cut_short_warning(files_[file].path, files_[file].rank, complete[file]));
  }
  if (cut > kMostNamed) result.back().message += fmt::format("; likewise {} more files", cut - kMostNamed);
  {
    const std::lock_guard lock(damage_mutex_);
    for (const auto& [file, places] : damage_) {
      result.push_back({"damaged",
                        fmt::format("{} is damaged in {} place{}, first in the frame at byte {} ({}): only what is "
                                    "intact is shown",
                                    files_[file].path, places.size(), places.size() == 1 ? "" : "s",
                                    places.begin()->first, places.begin()->second),
                        true});
    }
  }
  if (auto separate = separate_runs_warning(files_)) result.push_back(std::move(*separate));
  if (auto uneven = uneven_starts_warning(files_, rows<Notes>())) result.push_back(std::move(*uneven));
  result.insert(result.end(), message_warnings_.begin(), message_warnings_.end());
  return result;
}

std::vector<Warning> Report::warnings() const {
  const std::vector<Processes::Row> processes = rows<Processes>();
  std::vector<Warning> result = rank_warnings(*this);
  std::ranges::move(file_warnings(), std::back_inserter(result));
  std::ranges::move(recording_warnings(processes, rows<Notes>()), std::back_inserter(result));
  say_where_report_starts(files_, result);
  return result;
}

}  // namespace warpglass::report
