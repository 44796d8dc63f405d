#include "report/run_files.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/error.h"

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

enum class Of : uint8_t { kAllTables, kEvents };

// The largest value of that type in the file; -1 if it has none above that.
int64_t largest(Type type, const FileContents& contents, Of tables) {
  int64_t value = -1;
  for (const StoredFrame& stored : contents.frames) {
    const Table& table = *find_table(stored.head.prefix.table);
    if (tables == Of::kEvents && table.key_columns > 0) continue;
    for (size_t i = 0; i < std::min(table.columns.size(), stored.head.bounds.size()); ++i) {
      if (table.columns[i].type == type) value = std::max(value, stored.head.bounds[i].max);
    }
  }
  return value;
}

void drop_impossible_frames(FileContents& contents) {
  std::erase_if(contents.frames, [&](const StoredFrame& stored) {
    const Table* table = find_table(stored.head.prefix.table);
    if (table == nullptr) return true;  // from a later version
    bool possible = stored.head.rows > 0;
    for (size_t i = 0; i < std::min(table->columns.size(), stored.head.bounds.size()); ++i) {
      possible &= plausible(table->columns[i].type, stored.head.bounds[i]);
    }
    if (!possible) contents.damage.push_back({stored.offset, "a time or an id is out of range"});
    return !possible;
  });
}

template <class T, class Visit>
void visit_rows(const RunFile& file, Visit visit) {
  for (const StoredFrame& stored : file.contents.frames) {
    if (stored.head.prefix.table != T::kTable.id) continue;
    try {
      const Frame frame = read_frame(file.path, stored, T::kTable, kAllColumns);
      for (size_t row = 0; row < frame.rows; ++row) visit(frame.row<T>(row));
    } catch (const Malformed&) {  // NOLINT(bugprone-empty-catch): Report reads it again, and warns then
    }
  }
}

RunFile open_file(const std::string& path) {
  RunFile file{.path = path, .contents = list_frames(path), .run = path};
  drop_impossible_frames(file.contents);
  visit_rows<Recordings>(file, [&](const Recordings::Row& row) {
    file.recording = row.recording;
    if (!row.run.empty()) file.run = row.run;
    if (row.origin_unix_ns >= 0) file.origin_unix_ns = row.origin_unix_ns;
    file.start_ns = row.start_ns;
    file.end_ns = row.end_ns;
  });
  if (file.end_ns == kNull) file.end_ns = std::max(file.start_ns, largest(Type::kTime, file.contents, Of::kEvents));
  return file;
}

void refuse_repeats(std::span<const RunFile> files) {
  std::map<std::string_view, std::string_view> paths;
  for (const RunFile& file : files) {
    const auto [first, is_new] = paths.emplace(file.recording, file.path);
    if (!is_new && !file.recording.empty()) {
      throw Error("{} and {} are the same recording: give it once", first->second, file.path);
    }
  }
}

// By their hosts' wall clocks.
void place_in_time(std::span<RunFile> files) {
  int64_t earliest = kNull;
  for (RunFile& file : files) {
    if (file.origin_unix_ns == kNull) continue;
    if (earliest == kNull) earliest = file.origin_unix_ns;
    file.time_offset = std::min(file.origin_unix_ns - earliest, kMaxTime);
  }
}

// The files of one `record` share their numbers, and those of the next follow them.
void renumber(std::span<RunFile> files, Type type, int64_t RunFile::* offset) {
  int64_t first = 0;
  int64_t next = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    if (i > 0 && files[i].run != files[i - 1].run) first = next;
    files[i].*offset = first;
    next = std::max(next, first + largest(type, files[i].contents, Of::kAllTables) + 1);
  }
}

void match_devices(std::span<RunFile> files) {
  std::map<std::string, int64_t> by_uuid;
  std::set<int64_t> numbers;
  for (RunFile& file : files) {
    visit_rows<Devices>(file, [&](const Devices::Row& device) {
      if (device.device == kNull) return;
      const std::string identity =
          device.uuid.empty() ? fmt::format("{} of {}", device.device, file.run) : std::string(device.uuid);
      const int64_t unused = numbers.contains(device.device) ? *numbers.rbegin() + 1 : device.device;
      const int64_t number = by_uuid.emplace(identity, unused).first->second;
      numbers.insert(file.devices[device.device] = number);
    });
  }
}

}  // namespace

int64_t RunFile::to_run(Type type, int64_t value) const {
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

std::vector<RunFile> open_run_files(std::span<const std::string> paths) {
  std::vector<RunFile> files;
  for (const std::string& path : expand(paths)) files.push_back(open_file(path));
  if (files.size() < 2) return files;
  refuse_repeats(files);
  std::ranges::sort(files, {}, [](const RunFile& file) {
    return std::tie(file.origin_unix_ns, file.run, file.end_ns, file.start_ns, file.recording);
  });
  place_in_time(files);
  renumber(files, Type::kProcess, &RunFile::process_offset);
  renumber(files, Type::kId, &RunFile::id_offset);
  match_devices(files);
  return files;
}

// A command counts from its program's start, since ranks that run together may record at different times.
std::optional<Warning> separate_runs_warning(std::span<const RunFile> files) {
  const RunFile* last = nullptr;  // to end, so far
  const auto end_of = [](const RunFile& file) { return file.to_run(Type::kTime, file.end_ns); };
  for (const RunFile& file : files) {
    if (file.origin_unix_ns == kNull || file.end_ns == kNull) continue;
    if (last != nullptr && last->run != file.run && file.time_offset > end_of(*last)) {
      return separate_runs_warning(last->path, file.path, file.time_offset - end_of(*last));
    }
    if (last == nullptr || end_of(file) > end_of(*last)) last = &file;
  }
  return std::nullopt;
}

}  // namespace warpglass::report
