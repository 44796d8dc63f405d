// Each pair of consecutive names is tried as the mark of a step. A good one cuts the work into pieces of equal length.
#include "analysis/advise/steps.h"

#include <cmath>
#include <unordered_map>
#include <utility>

namespace warpglass::analysis::advise {
namespace {

constexpr size_t kFewestSteps = 3;
constexpr double kLengthTolerance = 0.1;
constexpr size_t kComparedOperations = 12;
constexpr double kLeastCoverage = 0.5;
// Of marks that cover nearly the same, the one with the shortest steps wins: an iteration, and not an epoch.
constexpr double kNearlyAsGood = 0.02;
// Loading a model is a loop too, of copies; so these count for less than kernels.
constexpr double kWeightOfACopy = 0.1;
// The first steps are warm-up while they take this many times the median.
constexpr double kStillWarming = 1.3;

template <class Number>
Number quantile(std::vector<Number> values, double share) {
  const auto chosen = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

struct Mark {
  std::vector<size_t> positions;  // in Graph::work
  size_t length = 0;              // of its usual step; 0 if it has too few
  double coverage = 0;            // the share of the work that is in steps of about that length

  bool is_usual(size_t other) const {
    return std::abs(static_cast<double>(other) - static_cast<double>(length)) <=
           kLengthTolerance * static_cast<double>(length);
  }
};

class Finder {
 public:
  explicit Finder(const Graph& graph) : weight_before_{0} {
    std::unordered_map<uint64_t, size_t> known;
    for (const uint32_t node : graph.work) {
      const Label& label = graph.label(node);
      const uint64_t pair = (tokens_.empty() ? 0 : 3 * tokens_.back()) + label.token;
      mark_at_.push_back(known.try_emplace(pair, known.size()).first->second);
      marks_.resize(known.size());
      marks_[mark_at_.back()].positions.push_back(tokens_.size());
      tokens_.push_back(label.token);
      weight_before_.push_back(weight_before_.back() + (label.kind < Kind::kCopy ? 1 : kWeightOfACopy));
    }
    for (Mark& mark : marks_) judge(mark);
  }

  // Null if nothing repeats.
  const Mark* best() const {
    double most = kLeastCoverage;
    for (const Mark& mark : marks_) most = std::max(most, mark.coverage);
    const Mark* shortest = nullptr;
    for (const Mark& mark : marks_) {
      if (mark.coverage >= most - kNearlyAsGood && (shortest == nullptr || mark.length < shortest->length))
        shortest = &mark;
    }
    return shortest;
  }

  // The best mark may be anywhere in the step. This moves it to where the repetition begins, and gives that place.
  std::pair<const Mark*, size_t> align(const Mark& mark) const {
    size_t index = 0;
    while (!mark.is_usual(mark.positions[index + 1] - mark.positions[index])) ++index;
    const size_t period = mark.positions[index + 1] - mark.positions[index];
    size_t start = mark.positions[index];
    while (start > 0 && tokens_[start - 1] == tokens_[start - 1 + period]) --start;
    for (size_t at = start; at < mark.positions[index]; ++at) {
      const Mark& other = marks_[mark_at_[at + period]];
      if (other.length == mark.length && other.positions.size() + 2 >= mark.positions.size()) return {&other, at};
    }
    return {&mark, mark.positions[index]};
  }

  uint64_t token(size_t position) const { return tokens_[position]; }

 private:
  // A few pieces may be of one length by chance.
  bool begin_alike(size_t first, size_t second) const {
    const auto from = [&](size_t position) { return tokens_.begin() + static_cast<ptrdiff_t>(position); };
    const size_t compared = std::min({kComparedOperations, second - first, tokens_.size() - second});
    return std::equal(from(first), from(first + compared), from(second));
  }

  void judge(Mark& mark) const {
    if (mark.positions.size() < kFewestSteps) return;
    std::vector<size_t> lengths;
    for (size_t i = 1; i < mark.positions.size(); ++i) lengths.push_back(mark.positions[i] - mark.positions[i - 1]);
    mark.length = quantile(lengths, 0.5);
    const auto weight = [&](size_t from, size_t length) {
      return weight_before_[std::min(from + length, tokens_.size())] - weight_before_[from];
    };
    double covered = 0;
    size_t usual = 0;
    for (size_t i = 0; i < lengths.size(); ++i) {
      if (!mark.is_usual(lengths[i]) || !begin_alike(mark.positions[i], mark.positions[i + 1])) continue;
      covered += weight(mark.positions[i], lengths[i]);
      ++usual;
    }
    if (usual + 1 >= kFewestSteps)
      mark.coverage = (covered + weight(mark.positions.back(), mark.length)) / weight_before_.back();
  }

  std::vector<uint64_t> tokens_;
  std::vector<double> weight_before_;
  std::vector<size_t> mark_at_;
  std::vector<Mark> marks_;
};

// Whether most of the GPU's time comes before this node, which is then no warm-up to leave out.
bool follows_most_work(const Graph& graph, const Timing& timing, uint32_t first) {
  double balance = 0;
  for (const uint32_t node : graph.work) {
    if (graph.label(node).computes()) balance += node < first ? timing.durations[node] : -timing.durations[node];
  }
  return balance > 0;
}

}  // namespace

std::optional<FoundSteps> find_steps(const Graph& graph, const Timing& timing, const std::vector<double>& ends) {
  const Finder finder(graph);
  const Mark* best = finder.best();
  if (best == nullptr) return std::nullopt;
  const auto [mark, start] = finder.align(*best);
  std::vector<uint32_t> beginnings = {graph.work[start]};
  for (const size_t position : mark->positions) {
    if (position > start) beginnings.push_back(graph.work[position]);
  }
  std::vector<double> durations;
  const auto start_of = [&](uint32_t node) { return ends[node] - timing.durations[node]; };
  for (size_t i = 1; i < beginnings.size(); ++i)
    durations.push_back(start_of(beginnings[i]) - start_of(beginnings[i - 1]));
  if (durations.empty()) return std::nullopt;
  const double usual_ns = quantile(durations, 0.5);
  const double long_ns = quantile(durations, 0.8);
  size_t warming = 0;
  while (warming < beginnings.size() / 3 && durations[warming] > kStillWarming * usual_ns) ++warming;
  beginnings.erase(beginnings.begin(), beginnings.begin() + static_cast<ptrdiff_t>(warming));
  if (follows_most_work(graph, timing, beginnings.front())) return std::nullopt;

  const size_t last = mark->positions.back();
  int64_t irregular = 0;  // earlier steps that had other work, such as setting up an optimiser
  for (size_t i = 0; i + 1 < mark->positions.size() && mark->positions[i] < start; ++i)
    irregular += 2 * (mark->positions[i + 1] - mark->positions[i]) > mark->length ? 1 : 0;
  return FoundSteps{{finder.token(last - 1), finder.token(last), static_cast<int64_t>(mark->length), usual_ns, long_ns,
                     irregular + static_cast<int64_t>(warming)},
                    std::move(beginnings)};
}

std::vector<uint32_t> step_beginnings(const Graph& graph, const StepPattern& pattern) {
  std::vector<uint32_t> beginnings;
  uint64_t before = pattern.operations == 1 ? pattern.before : 0;
  for (const uint32_t node : graph.work) {
    const uint64_t token = graph.label(node).token;
    if (std::exchange(before, token) == pattern.before && token == pattern.token) beginnings.push_back(node);
  }
  return beginnings;
}

}  // namespace warpglass::analysis::advise
