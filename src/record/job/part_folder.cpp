#include "record/job/part_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "record/output/output_name.h"
#include "record/output/shorter_copy.h"
#include "report/frame_codec.h"
#include "report/write_as_one.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarker = ".running";
constexpr uintmax_t kMostBytesRewritten = uintmax_t{64} << 20;
// A running `record` writes more than once a second. The rest allows for hosts whose clocks differ.
constexpr auto kSilenceOfTheDead = std::chrono::minutes(5);

enum class Life : uint8_t { kAlive, kDead, kUnknown };

Life life_of(const std::string& marker) {
  const Descriptor file(open(marker.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return errno == ENOENT ? Life::kDead : Life::kUnknown;
  if (read_at(file.get(), 0, 256) != host_name()) return Life::kUnknown;
  if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) return Life::kDead;
  return errno == EWOULDBLOCK ? Life::kAlive : Life::kUnknown;
}

void write_joined(std::span<const std::string> parts, const std::string& path) {
  const report::Report report(parts);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const auto check = [&](int error) {
    if (error == 0) return;
    unlink(path.c_str());
    throw Error("cannot write {}: {}", path, errno_text(error));
  };
  check(file ? write_all(file.get(), report::file_header()) : errno);
  report::write_as_one(report,
                       [&](const report::Frame& frame) { check(write_all(file.get(), report::encode_frame(frame))); });
  check(write_all(file.get(), report::encode_end_frame()));
  // Network file systems report a full disk only on close.
  check(close(dup(file.get())) == 0 ? 0 : errno);
}

// Throws for a folder that holds anything but parts.
void remove_report(const std::string& path) {
  if (fs::is_directory(path)) PartFolder(path).remove_parts();
  fs::remove(path);
}

}  // namespace

PartFolder::Writer::Writer(const PartFolder& folder, const std::string& name) : path_(folder.path() + '/' + name) {
  const std::string marker = path_ + std::string(kMarker);
  // The last writer removes the folder, and another may come just then.
  for (int attempt = 0; attempt < 3 && !marker_; ++attempt) {
    if (mkdir(folder.path().c_str(), 0777) != 0 && errno != EEXIST) break;
    marker_ = Descriptor(open(marker.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  }
  if (!marker_) throw Error("cannot write in {}: {}; choose another place with -o", folder.path(), errno_text(errno));
  flock(marker_.get(), LOCK_EX);
  write_all(marker_.get(), host_name());
}

// Closed first, or NFS would keep it under another name.
PartFolder::Writer::~Writer() {
  marker_ = {};
  unlink((path_ + std::string(kMarker)).c_str());
}

std::vector<std::string> PartFolder::files(std::string_view name,
                                           std::initializer_list<std::string_view> endings) const {
  const std::string start = name.empty() ? "rank-" : std::string(name) + '.';
  std::vector<std::string> found;
  std::error_code error;
  for (fs::directory_iterator entry(path_, error), end; entry != end; entry.increment(error)) {
    const std::string file = entry->path().filename();
    const auto ends = [&](std::string_view ending) { return file.ends_with(ending); };
    if (file.starts_with(start) && std::ranges::any_of(endings, ends)) found.push_back(entry->path());
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> PartFolder::parts(std::string_view name) const {
  return files(name, {".wgr", ".wgr.partial"});
}

bool PartFolder::has_writers(std::string_view name) const {
  bool unknown = false;
  for (const std::string& marker : files(name, {kMarker})) {
    const Life life = life_of(marker);
    if (life == Life::kAlive) return true;
    if (life == Life::kUnknown && !std::exchange(unknown, true) && changed_lately(name)) return true;
  }
  return false;
}

bool PartFolder::changed_lately(std::string_view name) const {
  return std::ranges::any_of(files(name, {kMarker, ".partial"}), [](const std::string& file) {
    std::error_code error;
    return fs::last_write_time(file, error) > fs::file_time_type::clock::now() - kSilenceOfTheDead;
  });
}

void PartFolder::join(std::vector<std::string> parts, std::span<const std::string> others, const std::string& target,
                      std::optional<int64_t> max_bytes) const {
  // A `record` that was killed at its very start may leave an empty one.
  std::erase_if(parts, [](const std::string& part) { return fs::file_size(part) == 0 && fs::remove(part); });
  parts.insert(parts.end(), others.begin(), others.end());
  if (parts.empty()) return;
  if (max_bytes) shorten_together(parts, *max_bytes);
  uintmax_t bytes = 0;
  for (const std::string& part : parts) bytes += fs::file_size(part);
  if (parts.size() > 1 && bytes > kMostBytesRewritten) return move_to(others, target);

  const std::string joined = parts.size() == 1 ? parts.front() : path_ + "/joined.tmp";
  if (parts.size() > 1) write_joined(parts, joined);
  if (max_bytes) shorten_together({&joined, 1}, *max_bytes);
  if (fs::is_directory(target)) remove_report(target);
  fs::rename(joined, target);
  for (const std::string& part : parts) {
    std::error_code absent;
    if (!fs::equivalent(part, target, absent)) fs::remove(part);
  }
}

void PartFolder::move_to(std::span<const std::string> others, const std::string& target) const {
  for (size_t i = 0; i < others.size(); ++i) fs::rename(others[i], fmt::format("{}/rank-home.{}.wgr", path_, i + 1));
  remove_report(target);
  fs::rename(path_, target);
}

void PartFolder::remove_parts(std::string_view name) const {
  for (const std::string& file : files(name, {".wgr", ".wgr.partial", kShorterCopyEnding, kMarker}))
    unlink(file.c_str());
}

bool PartFolder::remove_if_empty() const {
  for (const std::string& marker : files({}, {kMarker})) {
    if (life_of(marker) == Life::kDead) unlink(marker.c_str());
  }
  return rmdir(path_.c_str()) == 0 || errno == ENOENT;
}

}  // namespace warpglass::record
