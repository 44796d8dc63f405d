#include "cli/fronts/events.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/frame_groups.h"
#include "analysis/time_order.h"
#include "base/text.h"

namespace warpglass::fronts {
namespace {

using namespace report;

std::string key_text(const Frame& frame, size_t position, size_t shape) {
  const int64_t value = frame.values[position][shape];
  if (value == kNull) return "";
  return is_text(frame.table->columns[position].type) ? std::string(frame.text(value)) : std::to_string(value);
}

}  // namespace

std::vector<Group> summarise(const Report& report, const std::vector<Source>& sources, const analysis::Filter& filter) {
  std::map<Labels, analysis::Distribution> found;
  for (const Source& source : sources) {
    const analysis::GroupBy by{source.table, source.keys, source.measure};
    for (const FrameInfo& info : report.frames(*source.table)) {
      const auto frame = filter.may_match(info) ? filter.read(report, info, by.columns()) : nullptr;
      if (!frame) continue;
      const analysis::FrameGroups in_frame(by, *frame);
      for (const analysis::FrameGroups::Group& group : in_frame.groups) {
        Labels keys;
        for (const size_t position : source.keys) keys.push_back(key_text(*frame, position, group.shape));
        const Labels labels = source.label(keys);
        if (!labels.empty()) found[labels].add(in_frame.values_of(group), group.moments);
      }
    }
  }
  std::vector<Group> groups;
  for (auto& [labels, values] : found) groups.push_back({labels, values.moments(), *values.take_median().value});
  std::ranges::stable_sort(groups, std::greater(), &Group::total);
  return groups;
}

double total_of(const std::vector<Group>& groups) {
  double total = 0;
  for (const Group& group : groups) total += group.total();
  return total;
}

void in_time_order(const Report& report, const std::vector<const Table*>& tables, const analysis::Filter& filter,
                   const std::function<void(const Frame&, size_t)>& visit) {
  std::vector<const FrameInfo*> frames;
  for (const Table* table : tables) {
    for (const FrameInfo& info : report.frames(*table)) {
      if (filter.may_match(info)) frames.push_back(&info);
    }
  }
  analysis::visit_in_time_order(report, frames, [&](const std::shared_ptr<const Frame>& frame, size_t row) {
    if (filter.keeps_process(frame->column(frame->table->find("process"))[row])) visit(*frame, row);
    return true;
  });
}

DeviceTitles::DeviceTitles(const Report& report) {
  for (const Devices::Row& row : report.rows<Devices>())
    titles_[row.device] = fmt::format("{} ({})", row.name.empty() ? "GPU" : row.name, row.device);
}

const std::string& DeviceTitles::operator[](int64_t device) {
  std::string& title = titles_[device];
  if (title.empty()) title = device == kNull ? "GPU" : fmt::format("GPU ({})", device);
  return title;
}

size_t DeviceTitles::widest() const {
  size_t width = 0;
  for (const auto& [device, title] : titles_) width = std::max(width, title.size());
  return width;
}

analysis::Cell bytes_a_second(int64_t bytes, int64_t duration_ns) {
  return bytes == kNull ? analysis::Cell() : analysis::ratio_cell(bytes, duration_ns, 1e9);
}

analysis::Cell difference(int64_t whole, int64_t part) {
  return whole == kNull || part == kNull ? analysis::Cell() : analysis::total_cell(analysis::Total{whole} - part);
}

std::optional<double> number_in(const analysis::Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return std::nullopt;
}

}  // namespace warpglass::fronts
