#include "record/job/shared_report.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "record/output/output_file.h"
#include "report/job_tables.h"
#include "report/report.h"
#include "spool/clock.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderEnding = ".parts";
// Ranks that do not wait for each other may not all have started when the first ends.
constexpr int64_t kStragglerPatienceNs = 2 * kSecond;
constexpr auto kLatestStraggler = std::chrono::minutes(1);

// False if a live `record` has it.
bool remove_claim(const fs::path& claim, const std::string& own_link) {
  std::error_code error;
  const std::string link = fs::read_symlink(claim, error);
  if (link == own_link) return true;
  if (!link.ends_with(kFolderEnding))
    return !is_being_written(claim) && (unlink(claim.c_str()) == 0 || errno == ENOENT);
  const PartFolder folder(claim.parent_path() / link);
  if (folder.has_writers()) return false;
  folder.remove_parts();
  for (const char* leftover : {"/joined.tmp", "/joining"}) fs::remove(folder.path() + leftover, error);
  folder.remove_if_empty();
  // Another rank of ours may have done all this, and made its own.
  return fs::read_symlink(claim, error) != link || unlink(claim.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

SharedReport::SharedReport(const OutputName& name, const spool::Place& place, bool force,
                           std::optional<int64_t> max_bytes)
    : place_(place),
      force_(force && !name.numbered()),
      max_bytes_(max_bytes),
      own_name_(fmt::format("rank-{}", place.rank)) {
  for (int64_t number = 1; !claim(name.path(number), force_); ++number) {
    if (!name.numbered()) refuse_taken_name(path_, force_);
  }
  writer_.emplace(folder_, own_name_);
}

bool SharedReport::claim(const std::string& path, bool replace) {
  std::error_code error;
  path_ = target_ = path;
  if (fs::exists(fs::symlink_status(path, error))) {
    if (!replace && !is_earlier_part({{place_.rank}})) return false;
    if (fs::exists(path, error) && access(path.c_str(), W_OK) != 0) refuse_unwritable(path, errno);
    if (fs::is_directory(path, error) && PartFolder(path).parts().empty()) refuse_unwritable(path, EISDIR);
    if (fs::is_symlink(path, error) && fs::exists(path, error)) target_ = fs::canonical(path);
  }
  folder_ = PartFolder(fmt::format("{}.{:012x}{}", target_, place_.job, kFolderEnding));
  const std::string link = fs::path(folder_.path()).filename();
  const std::string partial = target_ + ".partial";
  for (int attempt = 0; symlink(link.c_str(), partial.c_str()) != 0; ++attempt) {
    if (errno == EPERM || errno == EOPNOTSUPP) {
      throw Error(
          "cannot write {}: its file system has no symbolic links; give each rank a name, as with "
          "%q{{SLURM_PROCID}}, or choose another place with -o",
          path);
    }
    if (errno != EEXIST) refuse_unwritable(path, errno);
    if (fs::read_symlink(partial, error) == link) break;
    const bool gone = error == std::errc::no_such_file_or_directory;
    if (attempt > 3 || !(gone || (replace && remove_claim(partial, link)))) return false;
  }
  // Some launchers give a later job the name of an earlier one.
  const std::string own = folder_.path() + '/' + own_name_;
  if (!fs::exists(own + ".wgr", error) && !fs::exists(own + ".running", error)) return true;
  if (!replace || folder_.has_writers(own_name_)) return false;
  folder_.remove_parts(own_name_);
  return true;
}

// Whether the report that is there has just been made by other ranks of this job.
bool SharedReport::is_earlier_part(std::span<const int64_t> ranks) const try {
  if (!fs::is_regular_file(target_) ||
      fs::last_write_time(target_) < fs::file_time_type::clock::now() - kLatestStraggler) {
    return false;
  }
  const report::Report report({&target_, 1});
  const std::vector<report::JobParts::Row> parts = report.rows<report::JobParts>();
  const std::set<int64_t> own(ranks.begin(), ranks.end());
  return !parts.empty() && std::ranges::all_of(parts, [&](const report::JobParts::Row& part) {
    return part.job == place_.job && !own.contains(part.rank);
  });
} catch (const std::exception&) {
  return false;
}

void SharedReport::wait_for_stragglers() const {
  // Such as run3, which a script has made for rank 3 alone.
  const bool maybe_own = fs::path(path_).filename().string().find(std::to_string(place_.rank)) != std::string::npos;
  while (!maybe_own && spool::now() < kStragglerPatienceNs && !folder_.has_writers()) {
    const std::ptrdiff_t arrived = std::ssize(folder_.parts());
    if (arrived == 0 || arrived >= place_.size) return;
    poll(nullptr, 0, 20);
  }
}

bool SharedReport::join() {
  // In this order, so that none of them is a straggler's.
  const std::vector<std::string> parts = folder_.parts();
  if (parts.empty() || folder_.has_writers()) return false;
  std::vector<int64_t> ranks;
  for (const std::string& part : parts)
    ranks.push_back(std::strtoll(&part[part.rfind("rank-") + sizeof "rank"], nullptr, 10));
  const bool continues = is_earlier_part(ranks);
  if (!continues && !force_ && fs::exists(target_)) throw Error("another file has appeared there");
  folder_.join(parts, continues ? std::span(&target_, 1) : std::span<std::string>(), target_, max_bytes_);
  return true;
}

std::vector<std::string> SharedReport::leave(bool all_have_started) try {
  writer_.reset();
  if (!all_have_started) wait_for_stragglers();
  std::vector<std::string> reports;
  const std::string lock = folder_.path() + "/joining";
  // A rank that ends while another is joining leaves its part to that one, which therefore looks again.
  while (!folder_.has_writers() && !folder_.parts().empty() &&
         Descriptor(open(lock.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    if (join()) reports = {path_};
    unlink(lock.c_str());
    unlink((target_ + "/joining").c_str());  // if the folder has become the report
  }
  std::error_code error;
  const std::string partial = target_ + ".partial";
  const bool may_be_empty = !reports.empty() || (!folder_.has_writers() && folder_.parts().empty());
  if (may_be_empty && folder_.remove_if_empty() &&
      fs::read_symlink(partial, error) == fs::path(folder_.path()).filename())
    unlink(partial.c_str());
  return reports;
} catch (const std::exception& error) {
  tell(fmt::format("could not join the ranks' reports into {}: {}. They are in {}, which opens as a report", path_,
                   error.what(), folder_.path()));
  return {folder_.path()};
}

}  // namespace warpglass::record
