#include "formats/import/run/open_ranges.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "report/derived.h"
#include "report/format.h"

namespace warpglass::importer {

using report::Ranges;

void refuse_deep_ranges() { throw Error("its ranges are nested past the limit of {} deep", kDeepestRange); }

void Extent::add(int64_t work_start, int64_t work_end) {
  start = std::min(start, work_start);
  end = std::max(end, work_end);
  ++operations;
  busy = report::wrapping_add(busy, work_end - work_start);
}

// An instant at the very end of a range is still inside it: older traces count whole microseconds.
void OpenRanges::advance_to(const Event& event) { close_until(event.until > event.at ? event.at : event.at - 1); }

void OpenRanges::close_until(int64_t time) {
  size_t first_moved = open_.size();
  for (size_t index = open_.size(); index-- > 0;) {
    if (open_[index].end > time) continue;
    close(index);
    first_moved = index;
    path_.resize(open_[index].path_before);
    open_.erase(open_.begin() + static_cast<ptrdiff_t>(index));
  }
  for (Range& range : open_ | std::views::drop(first_moved)) {
    append_to_path(range, rows_.get<Ranges::Row>(range.row).name);
  }
}

void OpenRanges::close(size_t index) {
  for (size_t inner = index + 1; inner < open_.size() && !open_[inner].outer_path; ++inner) {
    open_[inner].outer_path = outer_path(inner);
  }
  const Range& range = open_[index];
  if (range.pushed) --pushed_;
  for (const Extent& extent : range.extents) {
    const auto row = rows_.get<Ranges::Row>(range.row);
    report::GpuRanges::Row projection{.start_ns = extent.start,
                                      .end_ns = extent.end,
                                      .name = row.name,
                                      .domain = row.domain,
                                      .range = range.id,
                                      .device = extent.device,
                                      .operations = extent.operations,
                                      .busy_ns = extent.busy,
                                      .range_path = outer_path(index)};
    projections_(projection);
  }
}

std::string_view OpenRanges::outer_path(size_t index) const {
  const Range& range = open_[index];
  if (range.outer_path) return *range.outer_path;
  return index == 0 ? std::string_view() : std::string_view(path_).substr(0, range.path_before);
}

void OpenRanges::append_to_path(Range& range, std::string_view name) {
  range.path_before = path_.size();
  if (path_.size() < report::kMaxTextBytes) report::append_to_range_path(path_, name);
}

void OpenRanges::open(const Event& event, const Ranges::Row& row) {
  const bool pushed = row.style == "push_pop";
  if (pushed && pushed_ == kDeepestRange) refuse_deep_ranges();
  if (!pushed && open_.size() - pushed_ == kDeepestRange) return;  // such as one for each request of a server
  append_to_path(open_.emplace_back(Range{row.id, event.end, event.row, pushed}), row.name);
  if (pushed) ++pushed_;
}

void OpenRanges::add_work(int64_t device, int64_t start, int64_t end) {
  for (Range& range : open_) {
    const auto found = std::ranges::find(range.extents, device, &Extent::device);
    (found != range.extents.end() ? *found : range.extents.emplace_back(Extent{device})).add(start, end);
  }
}

int64_t OpenRanges::parent() const {
  const auto found = std::find_if(open_.rbegin(), open_.rend(), [](const Range& range) { return range.pushed; });
  return found == open_.rend() ? kNull : found->id;
}

int64_t OpenRanges::innermost() const { return pushed_ > 0 || open_.empty() ? parent() : open_.back().id; }

}  // namespace warpglass::importer
