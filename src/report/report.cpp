#include "report/report.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/units.h"
#include "report/frame_builder.h"

namespace warpglass::report {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxNumber = int64_t{1} << 44;  // of processes and ids, so that their sums over files stay small

std::vector<std::string> expand(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      const bool only_partial = !fs::exists(path, error) && fs::exists(path + ".partial", error);
      files.push_back(only_partial ? path + ".partial" : path);
      continue;
    }
    std::set<std::string> found;
    for (const auto& entry : fs::directory_iterator(path, error)) {
      const std::string name = entry.path().string();
      if (name.ends_with(".wgr") || name.ends_with(".wgr.partial")) found.insert(name);
    }
    if (error) throw Error("cannot read the folder {}: {}", path, error.message());
    if (found.empty()) throw Error("the folder {} holds no .wgr file", path);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

bool plausible(Type type, const Bounds& bounds) {
  if (bounds.min == kNull) return true;
  switch (type) {
    case Type::kTime:
      return bounds.min >= -kMaxTime && bounds.max <= kMaxTime;
    case Type::kDevice:
      return bounds.min >= 0 && bounds.max <= kMaxDevice;
    case Type::kProcess:
    case Type::kId:
      return bounds.min >= 0 && bounds.max <= kMaxNumber;
    default:
      return true;
  }
}

// One more than the largest value of that type in the file.
int64_t count_of(Type type, const FileContents& contents) {
  int64_t count = 0;
  for (const StoredFrame& stored : contents.frames) {
    const Table& table = *find_table(stored.head.prefix.table);
    for (size_t i = 0; i < std::min(table.columns.size(), stored.head.bounds.size()); ++i) {
      if (table.columns[i].type == type) count = std::max(count, stored.head.bounds[i].max + 1);
    }
  }
  return count;
}

std::string key_of(const Frame& frame, size_t row) {
  std::string key;
  for (size_t position = 0; position < frame.table->key_columns; ++position) {
    const int64_t value = frame.column(position)[row];
    if (is_text(frame.table->columns[position].type)) {
      if (value != kNull) (key += '"') += frame.text(value);
      key += '\0';
    } else {
      // Fixed width and offset, so that keys sort as numbers do.
      key += fmt::format("{:016x}", static_cast<uint64_t>(value) ^ static_cast<uint64_t>(kNull));
    }
  }
  return key;
}

}  // namespace

int64_t Report::File::to_run(Type type, int64_t value) const {
  if (value == kNull) return value;
  switch (type) {
    case Type::kTime:
      return value + time_offset;
    case Type::kProcess:
      return value + process_offset;
    case Type::kId:
      return value + id_offset;
    case Type::kDevice: {
      const auto found = devices.find(value);
      return found == devices.end() ? value : found->second;
    }
    default:
      return value;
  }
}

Report::Report(std::span<const std::string> paths) {
  for (std::string& path : expand(paths)) {
    FileContents contents = list_frames(path);
    for (const Damage& damage : contents.damage) damage_[files_.size()][damage.offset] = damage.cause;
    files_.push_back({std::move(path), std::move(contents)});
    drop_impossible_frames(files_.size() - 1);
  }
  if (files_.size() > 1) align_files();
  index_frames();
  for (const Table* table : all_tables()) {
    if (table->key_columns > 0) merge_definitions(*table);
  }
}

void Report::drop_impossible_frames(size_t file) {
  std::erase_if(files_[file].contents.frames, [&](const StoredFrame& stored) {
    const Table* table = find_table(stored.head.prefix.table);
    if (table == nullptr) return true;  // from a later version
    bool possible = stored.head.rows > 0;
    for (size_t i = 0; i < std::min(table->columns.size(), stored.head.bounds.size()); ++i) {
      possible &= plausible(table->columns[i].type, stored.head.bounds[i]);
    }
    if (!possible) damage_[file][stored.offset] = "a time or an id is out of range";
    return !possible;
  });
}

// Files are placed by their hosts' wall clocks. The windows of one `record` share their processes.
void Report::align_files() {
  struct Numbering {
    int64_t processes = 0;
    int64_t ids = 0;
  };
  std::vector<std::string> runs(files_.size());
  std::vector<int64_t> origins(files_.size(), kNull);
  std::map<std::string, std::string> seen;
  std::map<std::string, int64_t> run_processes;
  int64_t earliest = std::numeric_limits<int64_t>::max();
  for (size_t i = 0; i < files_.size(); ++i) {
    runs[i] = "file " + std::to_string(i);
    const std::vector<Frame> frames = read_stored(i, Recordings::kTable);
    if (!frames.empty()) {
      const Recordings::Row row = frames.back().row<Recordings>(0);
      const auto [first, is_new] = seen.emplace(row.recording, files_[i].path);
      if (!is_new && !row.recording.empty()) {
        throw Error("{} and {} are the same recording: give it once", first->second, files_[i].path);
      }
      if (!row.run.empty()) runs[i] = row.run;
      if (row.origin_unix_ns >= 0) earliest = std::min(earliest, origins[i] = row.origin_unix_ns);
    }
    run_processes[runs[i]] = std::max(run_processes[runs[i]], count_of(Type::kProcess, files_[i].contents));
  }

  Numbering next;
  std::map<std::string, int64_t> run_offsets;
  std::map<std::string, int64_t> by_uuid;
  std::set<int64_t> numbers;
  for (size_t i = 0; i < files_.size(); ++i) {
    File& file = files_[i];
    if (origins[i] != kNull) file.time_offset = std::min(origins[i] - earliest, kMaxTime);
    const auto [run, is_new] = run_offsets.emplace(runs[i], next.processes);
    if (is_new) next.processes += run_processes[runs[i]];
    file.process_offset = run->second;
    file.id_offset = std::exchange(next.ids, next.ids + count_of(Type::kId, file.contents));
    for (const Frame& frame : read_stored(i, Devices::kTable)) {
      for (size_t row = 0; row < frame.rows; ++row) {
        const Devices::Row device = frame.row<Devices>(row);
        if (device.device == kNull) continue;
        const std::string identity =
            device.uuid.empty() ? fmt::format("{} of {}", device.device, runs[i]) : std::string(device.uuid);
        const int64_t unused = numbers.contains(device.device) ? *numbers.rbegin() + 1 : device.device;
        const int64_t number = by_uuid.emplace(identity, unused).first->second;
        numbers.insert(file.devices[device.device] = number);
      }
    }
  }
}

void Report::index_frames() {
  for (size_t i = 0; i < files_.size(); ++i) {
    const File& file = files_[i];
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
    for (size_t row = 0; frame && row < frame->rows; ++row) latest[key_of(*frame, row)] = {frame, row};
  }

  std::vector<FrameInfo> merged;
  FrameBuilder builder(table);
  const auto seal = [&] {
    int64_t unused_id = 0;
    auto frame = std::make_shared<const Frame>(builder.take(unused_id));
    FrameInfo& info = merged.emplace_back(FrameInfo{&table, frame->rows, {}, 0, 0, frame});
    for (const auto& values : frame->values) info.bounds.push_back(bounds_of(values));
  };
  std::vector<std::string_view> row(table.columns.size());  // room for the table's Row, aligned as it is
  for (const auto& [key, source] : latest) {
    source.first->copy_row(source.second, row.data());
    builder.add(row.data());
    if (builder.full()) seal();
  }
  if (builder.rows() > 0) seal();
  frames_[table.id] = std::move(merged);
}

std::span<const FrameInfo> Report::frames(const Table& table) const {
  const auto found = frames_.find(table.id);
  return found == frames_.end() ? std::span<const FrameInfo>() : found->second;
}

std::optional<Frame> Report::read_stored(size_t file, const StoredFrame& stored, const Table& table,
                                         ColumnSet wanted) const {
  try {
    return decode_frame(table, stored.head, read_body(files_[file].path, stored.offset, stored.head), wanted);
  } catch (const Malformed& malformed) {
    const std::lock_guard lock(damage_mutex_);
    damage_[file][stored.offset] = malformed.what();
    return std::nullopt;
  }
}

std::vector<Frame> Report::read_stored(size_t file, const Table& table) const {
  std::vector<Frame> result;
  for (const StoredFrame& stored : files_[file].contents.frames) {
    if (stored.head.prefix.table != table.id) continue;
    if (auto frame = read_stored(file, stored, table, kAllColumns)) result.push_back(std::move(*frame));
  }
  return result;
}

std::shared_ptr<const Frame> Report::read(const FrameInfo& info, ColumnSet wanted) const {
  if (info.merged) return info.merged;
  const File& file = files_[info.file];
  std::optional<Frame> frame = read_stored(info.file, file.contents.frames[info.index_in_file], *info.table, wanted);
  if (!frame) return nullptr;
  for (size_t position = 0; files_.size() > 1 && position < frame->values.size(); ++position) {
    const Type type = info.table->columns[position].type;
    for (int64_t& value : frame->values[position]) value = file.to_run(type, value);
  }
  return std::make_shared<const Frame>(std::move(*frame));
}

std::vector<std::string> Report::paths() const {
  std::vector<std::string> result;
  for (const File& file : files_) result.push_back(file.path);
  return result;
}

int64_t Report::complete_until(size_t file) const {
  int64_t time = kNull;
  for (const FrameInfo& info : frames(Clocks::kTable)) {
    if (info.file == file) time = std::max(time, info.bounds[Clocks::kTable.find("complete_ns")].max);
  }
  return time;
}

std::vector<Warning> Report::warnings() const {
  std::vector<Warning> result;
  for (size_t file = 0; file < files_.size(); ++file) {
    if (!files_[file].contents.finished) result.push_back(cut_short_warning(files_[file].path, complete_until(file)));
  }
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
  std::vector<Warning> recorded = recording_warnings(rows<Processes>(), rows<Notes>());
  result.insert(result.end(), recorded.begin(), recorded.end());
  return result;
}

}  // namespace warpglass::report
