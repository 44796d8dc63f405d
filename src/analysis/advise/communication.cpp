#include "analysis/advise/communication.h"

#include <set>
#include <string>

#include "report/import_tables.h"
#include "report/rank_tables.h"

namespace warpglass::analysis::advise {
namespace {

using namespace report;

// Past this, none are matched: it bounds the memory.
constexpr size_t kMostCollectives = 8'000'000;

using SpansByProcess = std::map<int64_t, std::vector<Span>>;

class Gatherer {
 public:
  // Keeps the rows of the shapes for which `name_of(frame, shape)` gives a name.
  template <class T, class NameOf>
  void read(const Report& report, ColumnSet wanted, NameOf name_of) {
    for (const FrameInfo& info : report.frames(T::kTable)) {
      const auto frame = report.read(info, wanted | columns({T::start_ns, T::end_ns, T::process}));
      if (!frame || count_ > kMostCollectives) continue;
      std::vector<std::vector<Span>*> lists(frame->shape_count);
      for (size_t shape = 0; shape < lists.size(); ++shape) {
        const std::string_view name = name_of(*frame, shape);
        if (!name.empty()) lists[shape] = &by_name_[std::string(name)][frame->values[T::process][shape]];
      }
      for (size_t row = 0; row < frame->rows; ++row) {
        std::vector<Span>* list = lists[frame->shapes[row]];
        if (list == nullptr) continue;
        list->push_back({frame->values[T::start_ns][row], frame->values[T::end_ns][row]});
        ++count_;
      }
    }
  }

  SpansByProcess all() const {
    SpansByProcess spans;
    for (const auto& [name, ranks] : by_name_) {
      for (const auto& [process, own] : ranks) spans[process].insert(spans[process].end(), own.begin(), own.end());
    }
    return spans;
  }

  // Has an entry for each process that had peers.
  SpansByProcess waits() {
    SpansByProcess waits;
    for (auto& [name, ranks] : by_name_) {
      const size_t calls = ranks.begin()->second.size();
      const auto differs = [&](const auto& rank) { return rank.second.size() != calls; };
      if (count_ > kMostCollectives || ranks.size() < 2 || std::ranges::any_of(ranks, differs)) continue;
      std::vector<int64_t> quickest(calls, Span().end);
      for (auto& [process, own] : ranks) {
        std::ranges::sort(own, {}, &Span::start);
        for (size_t i = 0; i < calls; ++i) quickest[i] = std::min(quickest[i], own[i].end - own[i].start);
      }
      for (const auto& [process, own] : ranks) {
        for (size_t i = 0; i < calls; ++i) waits[process].push_back({own[i].start, own[i].end - quickest[i]});
      }
    }
    return waits;
  }

 private:
  std::map<std::string, SpansByProcess> by_name_;
  size_t count_ = 0;
};

std::string_view text_at(const Frame& frame, size_t position, size_t shape) {
  return frame.text(frame.values[position][shape]);
}

}  // namespace

bool is_collective_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("nvshmem");
}

std::map<int64_t, Communication> read_communication(const Report& report) {
  Gatherer gatherer;
  gatherer.read<Collectives>(report, columns({Collectives::operation, Collectives::device}),
                             [](const Frame& frame, size_t shape) {
                               const bool on_host = frame.values[Collectives::device][shape] == kNull;
                               return on_host ? text_at(frame, Collectives::operation, shape) : "";
                             });
  if (!report.frames(Imports::kTable).empty() && gatherer.all().empty()) {
    gatherer.read<Ranges>(report, columns({Ranges::name, Ranges::kind}), [](const Frame& frame, size_t shape) {
      return text_at(frame, Ranges::kind, shape) == "mpi" ? text_at(frame, Ranges::name, shape) : "";
    });
  }
  std::map<int64_t, Communication> result;
  for (auto& [process, spans] : gatherer.all()) result[process].host_calls = Intervals(std::move(spans));

  std::set<int64_t> launching;
  for (const FrameInfo& info : report.frames(Kernels::kTable)) launching.insert(info.bounds[Kernels::process].min);
  if (launching.size() > 1) {
    gatherer.read<Kernels>(report, columns({Kernels::name}), [](const Frame& frame, size_t shape) {
      const std::string_view name = text_at(frame, Kernels::name, shape);
      return is_collective_kernel(name) ? name : "";
    });
  }
  for (auto& [process, spans] : gatherer.waits()) {
    result[process].waits = Intervals(std::move(spans));
    result[process].has_peers = true;
  }
  return result;
}

}  // namespace warpglass::analysis::advise
