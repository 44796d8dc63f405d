// The report of a job whose ranks each have a `record`, all given the same name.
//
// They write into NAME.wgr.JOB.parts. The link NAME.wgr.partial leads there, and so claims the name for that job just
// as the file of a lone `record` would. Whichever rank finishes last joins the parts. None needs to know how many are
// coming, since some may run unrecorded or under names of their own.
#pragma once

#include <optional>

#include "record/job/part_folder.h"
#include "record/output/output_name.h"
#include "spool/job.h"

namespace warpglass::record {

class SharedReport {
 public:
  // Throws Error if the name is another job's, or cannot be written.
  SharedReport(const OutputName& name, const spool::Place& place, bool force, std::optional<int64_t> max_bytes);

  // For this rank's `record`, without ".wgr".
  const std::string& part_path() const { return writer_->path(); }

  // Returns the report, if this rank is the last. Problems go to standard error.
  std::vector<std::string> leave(bool all_have_started);

 private:
  bool claim(const std::string& path, bool replace);
  bool is_earlier_part(std::span<const int64_t> ranks) const;
  void wait_for_stragglers() const;
  bool join();

  const spool::Place place_;
  const bool force_;
  const std::optional<int64_t> max_bytes_;
  const std::string own_name_;
  std::string path_;
  std::string target_;  // `path_`, or what it links to
  PartFolder folder_{""};
  std::optional<PartFolder::Writer> writer_;
};

}  // namespace warpglass::record
