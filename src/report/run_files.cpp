#include "report/run_files.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/error.h"
#include "report/job/clock_correction.h"
#include "report/job_tables.h"

namespace warpglass::report {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxNumber = int64_t{1} << 44;  // of processes and ids, so that their sums over files stay small

std::vector<std::string> expand(std::span<const std::string> paths, bool outermost = true) {
  std::vector<std::string> files;
  for (std::string path : paths) {
    std::error_code error;
    if (!fs::exists(path, error) && fs::exists(path + ".partial", error)) path += ".partial";
    if (!fs::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    std::set<std::string> found;
    for (const auto& entry : fs::directory_iterator(path, error)) {
      const std::string name = entry.path().string();
      if (name.ends_with(".wgr") || name.ends_with(".wgr.partial")) found.insert(name);
    }
    if (error) throw Error("cannot read the folder {}: {}", path, error.message());
    if (found.empty()) throw Error("the folder {} holds no .wgr file", path);
    // The report of a job is a folder while it is written, and stays one if it is large.
    for (const std::string& name : found) {
      const bool of_job = outermost && fs::is_directory(name, error);
      std::ranges::move(of_job ? expand({&name, 1}, false) : std::vector{name}, std::back_inserter(files));
    }
  }
  return files;
}

// Null if the values are within their limit.
const char* passed_limit(Type type, const Bounds& bounds) {
  const auto unless_within = [&](int64_t least, int64_t most, const char* limit) {
    return bounds.min == kNull || (bounds.min >= least && bounds.max <= most) ? nullptr : limit;
  };
  switch (type) {
    case Type::kTime:
      return unless_within(-kMaxTime, kMaxTime, "a time is out of range, past the limit of 2^61 ns");
    case Type::kDevice:
      return unless_within(0, kMaxDevice, "a GPU's number is out of range: negative, or past the limit of 2^20");
    case Type::kProcess:
    case Type::kId:
      return unless_within(0, kMaxNumber, "an id is out of range: negative, or past the limit of 2^44");
    default:
      return nullptr;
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
    const char* fault = stored.head.rows > 0 ? nullptr : "it has no rows";
    for (size_t i = 0; fault == nullptr && i < std::min(table->columns.size(), stored.head.bounds.size()); ++i)
      fault = passed_limit(table->columns[i].type, stored.head.bounds[i]);
    if (fault != nullptr) contents.damage.push_back({stored.offset, fault});
    return fault != nullptr;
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
  visit_rows<JobParts>(file, [&](const JobParts::Row& row) {
    if (row.run != file.run) return;
    file.job = row.job;
    file.rank = row.rank;
    file.host = row.host;
    if (row.origin_ns < 0 || row.origin_ns > kMaxTime) return;
    file.clock = row.clock;
    file.clock_origin_ns = row.origin_ns;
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

void put_in_order(std::vector<RunFile>& files) {
  std::map<int64_t, int64_t> job_starts;
  for (const RunFile& file : files) {
    int64_t& start = job_starts.try_emplace(file.job, file.origin_unix_ns).first->second;
    start = std::min(start, file.origin_unix_ns);
  }
  std::ranges::sort(files, {}, [&](const RunFile& file) {
    const bool in_job = file.job != kNull;
    return std::tuple_cat(
        std::tuple(in_job ? job_starts[file.job] : file.origin_unix_ns, file.job, in_job ? file.rank : kNull),
        std::tie(file.origin_unix_ns, file.run, file.end_ns, file.start_ns, file.recording));
  });
}

// By their hosts' wall clocks; but the parts of a job on one host share a better one.
void place_in_time(std::span<RunFile> files) {
  std::map<std::pair<int64_t, int64_t>, const RunFile*> first_on_clock;
  int64_t earliest = std::numeric_limits<int64_t>::max();
  for (RunFile& file : files) {
    if (file.origin_unix_ns == kNull) continue;
    file.time_offset = std::min(file.origin_unix_ns, 2 * kMaxTime);
    if (file.clock != kNull) {
      const RunFile& first = *first_on_clock.try_emplace({file.job, file.clock}, &file).first->second;
      file.time_offset = first.time_offset + (file.clock_origin_ns - first.clock_origin_ns);
    }
    earliest = std::min(earliest, file.time_offset);
  }
  for (RunFile& file : files) {
    if (file.origin_unix_ns != kNull)
      file.time_offset = std::clamp<int64_t>(wrapping_subtract(file.time_offset, earliest), 0, kMaxTime);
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
      return correction ? (*correction)(value + time_offset) : value + time_offset;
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
  put_in_order(files);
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
    const int64_t start = file.to_run(Type::kTime, 0);
    if (last != nullptr && last->run != file.run && (file.job == kNull || file.job != last->job) &&
        start > end_of(*last)) {
      return separate_runs_warning(last->path, file.path, start - end_of(*last));
    }
    if (last == nullptr || end_of(file) > end_of(*last)) last = &file;
  }
  return std::nullopt;
}

}  // namespace warpglass::report
