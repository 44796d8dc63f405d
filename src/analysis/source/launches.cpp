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

void add_kernels(const report::Frame& frame, std::map<std::string_view, Launches>& launches, Counted& counted) {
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
  for (size_t row = 0; row < frame.rows; ++row) {
    const Shape& shape = shapes[frame.shapes[row]];
    if (shape.launches == nullptr) continue;
    ++shape.launches->all;
    shape.launches->threads += shape.threads;
    if (counted.extract({shape.launches, process[row], correlation[row]}))
      shape.launches->counted_threads += shape.threads;
  }
}

}  // namespace

void count_launches(const report::Report& report, std::map<std::string_view, Launches>& launches) {
  report::ColumnSet wanted = report::columns({Kernels::name, Kernels::process, Kernels::correlation});
  for (const size_t extent : kExtents) wanted |= report::columns({extent});
  Counted unmatched = read_counted(report, launches);
  for (const report::FrameInfo& info : report.frames(Kernels::kTable)) {
    if (const auto frame = report.read(info, wanted)) add_kernels(*frame, launches, unmatched);
  }
  for (auto& [name, of_name] : launches) {
    const auto lost = unmatched.lower_bound({&of_name, kNull, kNull});
    if (lost != unmatched.end() && std::get<0>(*lost) == &of_name) of_name.counted_threads = 0;
  }
}

}  // namespace warpglass::analysis::source
