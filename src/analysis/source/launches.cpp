#include <set>

#include "analysis/source/profile.h"
#include "report/report.h"
#include "report/source_tables.h"

namespace warpglass::analysis::source {
namespace {

using report::CountedLaunches;
using report::Kernels;

// A name's launches, then the process and correlation. The nodes of a graph can share all three.
using Counted = std::multiset<std::tuple<const Launches*, int64_t, int64_t>>;

constexpr auto kExtents = {Kernels::grid_x,  Kernels::grid_y,  Kernels::grid_z,
                           Kernels::block_x, Kernels::block_y, Kernels::block_z};

Counted read_counted(const report::Report& report, std::map<std::string_view, Launches>& launches) {
  Counted counted;
  for (const report::FrameInfo& info : report.frames(CountedLaunches::kTable)) {
    const auto frame = report.read(info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const auto row = frame->row<CountedLaunches>(index);
      const auto found = launches.find(row.name);
      if (found == launches.end()) continue;
      ++found->second.counted;
      counted.emplace(&found->second, row.process, row.correlation);
    }
  }
  return counted;
}

// The end of each stretch of sampling, by its process and start.
using Stretches = std::map<std::pair<int64_t, int64_t>, int64_t>;

Stretches read_stretches(const report::Report& report) {
  Stretches stretches;
  for (const report::FrameInfo& info : report.frames(report::PcSampling::kTable)) {
    const auto frame = report.read(info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const auto row = frame->row<report::PcSampling>(index);
      stretches[{row.process, row.start_ns}] = row.end_ns;
    }
  }
  return stretches;
}

bool covers(const Stretches& stretches, int64_t process, int64_t time) {
  auto after = stretches.upper_bound({process, time});
  return after != stretches.begin() && (--after)->first.first == process && time < after->second;
}

// Returns the time of all its kernels.
double add_kernels(const report::Frame& frame, std::map<std::string_view, Launches>& launches, Counted& counted,
                   const Stretches& sampled) {
  struct Shape {
    Launches* launches = nullptr;
    double threads = 1;
  };
  std::vector<Shape> shapes(frame.shape_count);
  for (size_t index = 0; index < shapes.size(); ++index) {
    const auto found = launches.find(frame.text(frame.values[Kernels::name][index]));
    if (found != launches.end()) shapes[index].launches = &found->second;
    for (const size_t extent : kExtents) {
      shapes[index].threads *= static_cast<double>(std::max<int64_t>(frame.values[extent][index], 1));
    }
  }
  const report::ColumnView process = frame.column(Kernels::process);
  const report::ColumnView correlation = frame.column(Kernels::correlation);
  const report::ColumnView start = frame.column(Kernels::start_ns);
  const report::ColumnView end = frame.column(Kernels::end_ns);
  double all_ns = 0;
  for (size_t row = 0; row < frame.rows; ++row) {
    const auto time_ns = static_cast<double>(end[row] - start[row]);
    all_ns += time_ns;
    const Shape& shape = shapes[frame.shapes[row]];
    if (shape.launches == nullptr) continue;
    ++shape.launches->all;
    shape.launches->threads += shape.threads;
    shape.launches->time_ns += time_ns;
    if (covers(sampled, process[row], start[row])) ++shape.launches->sampled;
    if (counted.extract({shape.launches, process[row], correlation[row]}))
      shape.launches->counted_threads += shape.threads;
  }
  return all_ns;
}

}  // namespace

double count_launches(const report::Report& report, std::map<std::string_view, Launches>& launches) {
  report::ColumnSet wanted =
      report::columns({Kernels::start_ns, Kernels::end_ns, Kernels::name, Kernels::process, Kernels::correlation});
  for (const size_t extent : kExtents) wanted |= report::columns({extent});
  Counted unmatched = read_counted(report, launches);
  const Stretches sampled = read_stretches(report);
  double time_ns = 0;
  for (const report::FrameInfo& info : report.frames(Kernels::kTable)) {
    if (const auto frame = report.read(info, wanted)) time_ns += add_kernels(*frame, launches, unmatched, sampled);
  }
  for (auto& [name, of_name] : launches) {
    const auto lost = unmatched.lower_bound({&of_name, kNull, kNull});
    if (lost != unmatched.end() && std::get<0>(*lost) == &of_name) of_name.counted_threads = 0;
  }
  return time_ns;
}

}  // namespace warpglass::analysis::source
