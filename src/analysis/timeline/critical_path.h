// The critical path of `advise`, laid on the recorded times. It is worked out for the stretches in view.
#pragma once

#include "analysis/timeline/picture.h"

namespace warpglass::analysis::advise {
class StretchReader;
struct StretchPlan;
}  // namespace warpglass::analysis::advise

namespace warpglass::analysis::timeline {

// Every method may be called from several threads at once.
class CriticalPath {
 public:
  explicit CriticalPath(const report::Report& report);
  ~CriticalPath();

  // Its labels live as long as this does. `budget` is how many events may still be analysed, and is taken from.
  Drawn draw(int64_t process, const View& view, int64_t& budget);

 private:
  struct Steps {
    std::vector<Mark> marks;

    size_t memory_bytes() const { return marks.size() * sizeof(Mark); }
  };
  struct Stretch {
    const advise::StretchPlan* plan;
    Span span{INT64_MAX, INT64_MIN};
    Span rough_span{INT64_MAX, INT64_MIN};  // for want of the other
  };

  void plan();
  Steps follow(const advise::StretchPlan& plan);

  const report::Report& report_;
  std::once_flag planned_;
  std::unique_ptr<advise::StretchReader> reader_;
  std::map<int64_t, std::vector<Stretch>> stretches_;  // by process
  LabelPool pool_;
  Recent<const advise::StretchPlan*, Steps> steps_;
};

}  // namespace warpglass::analysis::timeline
