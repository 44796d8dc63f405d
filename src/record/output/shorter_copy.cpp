#include "record/output/shorter_copy.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "report/run_files.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;
using report::kNull;

void check(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

// Opened for each read, since a job may have more parts than we may have descriptors.
report::StoredBytes bytes_at(const std::string& path) {
  const uint64_t size = fs::file_size(path);
  return {size, [path, size](uint64_t offset, size_t count) {
            const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
            check(file ? 0 : errno);
            return bytes_of(file, size).read(offset, count);
          }};
}

struct Part {
  std::string path;
  int64_t time_offset;
  int64_t start;  // in the run's time
  report::Trimmer trimmer;
};

std::vector<Part> open_parts(std::span<const std::string> paths) {
  std::vector<Part> parts;
  for (const report::RunFile& file : report::open_run_files(paths)) {
    parts.push_back({file.path, file.time_offset, file.to_run(report::Type::kTime, file.start_ns),
                     report::Trimmer(bytes_at(file.path))});
  }
  return parts;
}

uint64_t total_size(std::span<const std::string> paths) {
  uint64_t bytes = 0;
  for (const std::string& path : paths) bytes += fs::file_size(path);
  return bytes;
}

// Where the events of all parts take at most that share of `max_bytes`, less what is never dropped.
int64_t time_that_fits(std::span<const Part> parts, double share, double max_bytes) {
  double budget = share * max_bytes;
  for (const Part& part : parts) budget -= static_cast<double>(part.trimmer.lasting_bytes());
  return report::earliest_time_within(std::max(budget, share * max_bytes / 8), [&](int64_t time) {
    double bytes = 0;
    for (const Part& part : parts) bytes += part.trimmer.event_bytes_from(time - part.time_offset);
    return bytes;
  });
}

}  // namespace

report::StoredBytes bytes_of(const Descriptor& file, uint64_t size) {
  return {size, [fd = file.get(), size](uint64_t offset, size_t count) {
            count = std::min<uint64_t>(count, size - std::min(offset, size));
            std::string bytes = read_at(fd, offset, count);
            check(bytes.size() == count ? 0 : EIO);
            return bytes;
          }};
}

ShorterCopy::Name::~Name() {
  if (!path.empty()) unlink(path.c_str());
}

ShorterCopy::ShorterCopy(std::string path, const report::Trimmer& source, int64_t time,
                         const std::function<void()>& on_progress)
    : report_(std::move(path)), name_{shorter_copy_path(report_)} {
  unlink(name_.path.c_str());
  file_ = Descriptor(open(name_.path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check(file_ ? 0 : errno);
  cut_ = source.write_from(time, [&](std::string_view bytes) {
    append(bytes);
    on_progress();
  });
}

void ShorterCopy::append(std::string_view bytes) {
  check(write_all(file_.get(), bytes));
  size_ += bytes.size();
}

Descriptor ShorterCopy::replace_report() {
  // Network file systems report a full disk only on close.
  check(close(dup(file_.get())) == 0 ? 0 : errno);
  flock(file_.get(), LOCK_EX | LOCK_NB);  // for is_being_written()
  check(rename(name_.path.c_str(), report_.c_str()) == 0 ? 0 : errno);
  name_.path.clear();
  return std::move(file_);
}

void shorten_together(std::span<const std::string> paths, int64_t max_bytes) {
  const auto too_large = [&] { return total_size(paths) > static_cast<uint64_t>(max_bytes); };
  for (const double share : {0.875, 0.5, 0.125}) {
    const std::vector<Part> parts = open_parts(paths);
    int64_t time = too_large() ? time_that_fits(parts, share, static_cast<double>(max_bytes)) : kNull;
    for (const Part& part : parts) {
      if (part.trimmer.earlier_cut() != kNull) time = std::max(time, part.start);
    }
    for (const Part& part : parts) {
      if (time > part.start) ShorterCopy(part.path, part.trimmer, time - part.time_offset, [] {}).replace_report();
    }
    if (!too_large()) return;
  }
}

}  // namespace warpglass::record
