#include "analysis/ranks/time_use.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include "analysis/ranks/mpi_life.h"
#include "analysis/ranks/mpi_names.h"
#include "analysis/time_order.h"
#include "base/cores.h"
#include "base/hash.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

// These bound the memory. Further names become kFolded, and further call paths are told apart by their last region
// only.
constexpr size_t kMostRegions = 100'000;
constexpr size_t kMostPaths = 500'000;
constexpr std::string_view kFolded = "(other names)";
constexpr size_t kMostStartingTogether = 4096;
constexpr unsigned kMostThreads = 4;
constexpr std::string_view kGpuParadigm = "gpu";

constexpr std::array kSweptTables = {&Ranges::kTable, &ApiCalls::kTable, &Kernels::kTable, &Copies::kTable,
                                     &Memsets::kTable};

uint64_t mix(uint64_t a, uint64_t b) {
  const auto product = static_cast<unsigned __int128>(a ^ 0x9e3779b97f4a7c15) * (b | 1);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

enum class Role : uint8_t { kPlain, kInit, kFinalize, kCommunication, kPoll, kKernel, kParallel };

// One rank's share of a region.
struct OwnRegion {
  uint64_t key;
  std::string name;
  std::string paradigm;
  Role role;
  int64_t count = 0;
  Total inclusive = 0;
  Total exclusive = 0;
};

uint64_t region_key(std::string_view name, std::string_view paradigm) { return hash_bytes(name, hash_bytes(paradigm)); }

// A call path on one thread or stream.
struct Path {
  uint64_t key;  // the same on all
  OwnRegion* region;
  bool is_recursive;
  Total exclusive = 0;
};

// The part of a rank's time that goes to communication. It is told of events in the order of their starts.
class CommunicationClock {
 public:
  CommunicationClock(const RecordedTime& time, size_t slots) : time_(time) {
    result_.communication_by_slot.resize(slots);
  }

  void add(Span span, Role role) {
    if (is_over_) return;
    if (!has_begun_) begin(span.start);
    advance(span.start);
    if (role == Role::kInit) begin(span.end);
    is_in_mpi_job_ |= role == Role::kInit;
    if (role == Role::kCommunication || role == Role::kPoll) communicate_until(span.end);
    if (role == Role::kKernel) computes_until_ = std::max(computes_until_, span.end);
    is_over_ = role == Role::kFinalize;
    result_.active.end = is_over_ ? now_ : std::max(result_.active.end, span.end);
  }

  void communicate_until(int64_t time) { communicates_until_ = std::max(communicates_until_, time); }

  // A rank that never came to MPI_Finalize was at work until its process ended.
  RankTime finish(int64_t process_end) {
    if (!has_begun_) result_.active = {0, 0};
    if (is_in_mpi_job_ && !is_over_)
      result_.active.end = std::max(result_.active.end, std::min(process_end, time_.wall().end));
    advance(result_.active.end);
    result_.elapsed_ns = time_.part_of(result_.active.start, result_.active.end);
    return std::move(result_);
  }

 private:
  void begin(int64_t time) {
    has_begun_ = true;
    result_.active = {time, std::max(time, result_.active.end)};
    now_ = time;
    result_.communication_ns = 0;
    std::ranges::fill(result_.communication_by_slot, 0);
  }

  void advance(int64_t time) {
    const Span exposed{std::max(now_, computes_until_), std::min(time, communicates_until_)};
    now_ = std::max(now_, time);
    if (exposed.start >= exposed.end) return;
    result_.communication_ns += time_.between(exposed.start, exposed.end);
    const size_t slots = result_.communication_by_slot.size();
    for (; slot_ < slots; ++slot_) {
      const int64_t end = slot_start(time_.wall(), slots, slot_ + 1);
      const int64_t start = std::max(exposed.start, slot_start(time_.wall(), slots, slot_));
      if (start < end) result_.communication_by_slot[slot_] += time_.between(start, std::min(end, exposed.end));
      if (end >= exposed.end) break;
    }
  }

  const RecordedTime& time_;
  RankTime result_{.active = {0, kNull}};
  bool has_begun_ = false;
  bool is_in_mpi_job_ = false;
  bool is_over_ = false;
  int64_t now_ = kNull;
  int64_t communicates_until_ = kNull;
  int64_t computes_until_ = kNull;
  size_t slot_ = 0;
};

// As RankTime::active, for a process whose events span `all`.
Span between_init_and_finalize(const Members& members, const Processes::Row& process, Span all) {
  MpiLife life;
  for (const FrameInfo* info : members.frames(process.process, Ranges::kTable)) {
    const auto names = members.report().read(*info, columns({Ranges::name}));
    const auto is_edge = [&](int64_t name) { return starts_mpi(names->text(name)) || ends_mpi(names->text(name)); };
    if (!names || std::ranges::none_of(names->values[Ranges::name], is_edge)) continue;
    const auto frame = members.report().read(*info, columns({Ranges::name, Ranges::start_ns, Ranges::end_ns}));
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      life.add(frame->text(frame->column(Ranges::name)[row]),
               {frame->values[Ranges::start_ns][row], frame->values[Ranges::end_ns][row]});
    }
  }
  return life.active(all, process.end_ns);
}

// Follows the open regions of each thread of one rank.
class RankSweep {
 public:
  RankSweep(const Scope& scope, int32_t member, size_t slots) : scope_(scope), clock_(scope.time, slots) {
    for (const Processes::Row& process : scope.members[member].processes) {
      sweep(process.process);
      if (process.process == scope.members[member].process()) time = clock_.finish(process.end_ns);
    }
    if (scope.limits.start != Span().start || scope.limits.end != Span().end) reach_beyond_limits(member);
    time.threads = threads_;
    if (whole_.start < whole_.end) time.whole_ns = scope.time.between(whole_.start, whole_.end);
    for (const auto& [key, path] : paths) path.region->exclusive += path.exclusive;
  }

  RankTime time;
  std::unordered_map<uint64_t, OwnRegion> regions;
  std::unordered_map<uint64_t, Path> paths;
  bool is_folded = false;

 private:
  struct Location {
    uint64_t key;
    bool is_stream;
    int64_t now = kNull;
    std::vector<std::pair<int64_t, Path*>> open;  // each with its end
    int64_t polled_until = kNull;
  };
  struct Shape {
    OwnRegion* region = nullptr;  // null if its rows are left out
    Location* location = nullptr;
    int64_t depth = 0;
  };
  struct Source {
    std::shared_ptr<const Frame> frame;
    const int64_t* starts;
    const int64_t* ends;
    std::vector<std::optional<Shape>> shapes;
  };
  struct Event {
    Span span;
    Shape shape;
  };

  static ColumnSet wanted(const Table& table) {
    ColumnSet set = 0;
    for (const char* name :
         {"name", "direction", "kind", "category", "style", "depth", "nested", "thread", "device", "stream"})
      set |= column_named(table, name);
    return set;
  }

  // A rank that has events on both sides of a limit was at work there.
  void reach_beyond_limits(int32_t member) {
    const Processes::Row& process = scope_.members[member].processes.front();
    Span all{Span().end, Span().start};
    for (const Table* table : kSweptTables) {
      for (const FrameInfo* info : scope_.members.frames(process.process, *table)) all = all.joined(span_of(*info));
    }
    if (all.start > all.end) return;
    const auto limited = [wall = scope_.time.wall()](Span span) {
      const int64_t start = std::clamp(span.start, wall.start, wall.end);
      return Span{start, std::clamp(span.end, start, wall.end)};
    };
    whole_ = whole_.joined(limited(all));
    time.active = limited(between_init_and_finalize(scope_.members, process, all));
    time.elapsed_ns = scope_.time.part_of(time.active.start, time.active.end);
    time.communication_ns = std::min(time.communication_ns, time.elapsed_ns);
  }

  void sweep(int64_t process) {
    Frames frames;
    for (const Table* table : kSweptTables) {
      for (const FrameInfo* info : scope_.members.frames(process, *table)) {
        if (scope_.limits.overlaps(span_of(*info).start, span_of(*info).end)) frames.push_back(info);
      }
    }
    const Span wall = scope_.time.wall();
    const auto visit = [&](const std::shared_ptr<const Frame>& frame, size_t row) {
      Source& source = source_of(frame);
      const Span span{source.starts[row], source.ends[row]};
      if (!scope_.limits.overlaps(span.start, span.end)) return true;
      std::optional<Shape>& shape = source.shapes[frame->shapes[row]];
      if (!shape) shape = read_shape(*frame, frame->shapes[row], process);
      if (shape->region == nullptr) return true;
      if (span.start != start_ || together_.size() == kMostStartingTogether) enter_together();
      start_ = span.start;
      together_.push_back(
          {{std::clamp(span.start, wall.start, wall.end), std::clamp(span.end, wall.start, wall.end)}, *shape});
      return true;
    };
    visit_in_time_order(scope_.report, frames, visit, wanted);
    enter_together();
    for (auto& [key, location] : locations_) advance(location, wall.end);
    locations_.clear();
    sources_.clear();
    source_ = nullptr;
  }

  Source& source_of(const std::shared_ptr<const Frame>& frame) {
    if (source_ != nullptr && source_->frame == frame) return *source_;
    if (const auto known = sources_.find(frame.get()); known != sources_.end()) return *(source_ = &known->second);
    if (sources_.size() >= purge_at_) {
      std::erase_if(sources_, [](const auto& entry) { return entry.second.frame.use_count() == 1; });
      purge_at_ = 2 * sources_.size() + 2;
    }
    source_ = &sources_[frame.get()];
    *source_ = {frame, frame->values[frame->table->find("start_ns")].data(),
                frame->values[frame->table->find("end_ns")].data(),
                std::vector<std::optional<Shape>>(frame->shape_count)};
    return *source_;
  }

  Shape read_shape(const Frame& frame, size_t shape, int64_t process) {
    constexpr int64_t kInsideAllRanges = std::numeric_limits<int32_t>::max();
    const auto value = [&](size_t column) { return frame.values[column][shape]; };
    const std::string_view name = EventNames(*frame.table).of(frame, shape);
    if (frame.table == &ApiCalls::kTable) {
      return {&region(name, "cuda", Role::kPlain), &location(process, kNull, value(ApiCalls::thread)),
              kInsideAllRanges + (value(ApiCalls::nested) == 1 ? 1 : 0)};
    }
    if (frame.table != &Ranges::kTable) {
      Role role = Role::kPlain;
      if (frame.table == &Kernels::kTable) role = is_collective_kernel(name) ? Role::kCommunication : Role::kKernel;
      const int64_t device = std::max<int64_t>(value(frame.table->find("device")), 0);
      return {&region(name, kGpuParadigm, role), &location(process, device, value(frame.table->find("stream")))};
    }
    if (frame.text(value(Ranges::style)) == "start_end") return {};  // it belongs to no thread
    const std::string_view kind = frame.text(value(Ranges::kind));
    Role role = kind == "mpi" || name.starts_with("MPI_") ? Role::kCommunication : Role::kPlain;
    if (polls(role_of(name))) role = Role::kPoll;
    if (starts_mpi(name)) role = Role::kInit;
    if (ends_mpi(name)) role = Role::kFinalize;
    if (kind == "openmp" && frame.text(value(Ranges::category)) == "parallel") role = Role::kParallel;
    return {&region(name, kind, role), &location(process, kNull, value(Ranges::thread)), value(Ranges::depth)};
  }

  OwnRegion& region(std::string_view name, std::string_view paradigm, Role role) {
    uint64_t key = region_key(name, paradigm);
    if (const auto known = regions.find(key); known != regions.end()) return known->second;
    if (regions.size() >= kMostRegions && role != Role::kInit && role != Role::kFinalize) {
      is_folded = true;
      key = region_key(name = kFolded, paradigm) + static_cast<uint64_t>(role);
    }
    return regions.try_emplace(key, OwnRegion{key, std::string(name), std::string(paradigm), role}).first->second;
  }

  Location& location(int64_t process, int64_t device, int64_t id) {
    const uint64_t key = mix(mix(process, device * uint64_t{2} + 0x5bd1e995), id * uint64_t{2} + 0xc2b2ae3d27d4eb4f);
    const auto [entry, is_new] = locations_.try_emplace(key, Location{key, device != kNull});
    if (is_new && device == kNull) ++threads_;
    return entry->second;
  }

  void enter_together() {
    if (together_.size() > 1) {
      std::ranges::stable_sort(together_, {},
                               [](const Event& event) { return std::pair(-event.span.end, event.shape.depth); });
    }
    for (const Event& event : together_) enter(event.span, *event.shape.region, *event.shape.location);
    together_.clear();
  }

  void enter(Span span, OwnRegion& region, Location& location) {
    if (region.role == Role::kPoll && std::exchange(location.polled_until, span.end) >= span.start - kLongestSpinNs)
      clock_.communicate_until(span.start);
    clock_.add(span, region.role);
    whole_ = whole_.joined(span);
    advance(location, span.start);
    Path& path = path_of(region, location);
    ++region.count;
    if (location.is_stream) {  // work in a stream does not nest, and may run on after its window
      region.inclusive += span.end - span.start;
      path.exclusive += span.end - span.start;
      return;
    }
    if (!path.is_recursive) region.inclusive += scope_.time.between(span.start, span.end);
    location.open.emplace_back(span.end, &path);
  }

  // A parallel region starts a path afresh, so that its team shares that with the thread that began it.
  Path& path_of(OwnRegion& region, const Location& location) {
    const bool is_root = location.open.empty() || region.role == Role::kParallel;
    uint64_t key = is_root ? region.key : mix(location.open.back().second->key, region.key);
    if (const auto known = paths.find(key + location.key); known != paths.end()) return known->second;
    const bool is_recursive =
        std::ranges::any_of(location.open, [&](const auto& open) { return open.second->region == &region; });
    if (paths.size() >= kMostPaths) {
      is_folded = true;
      key = region.key + (is_recursive ? 1 : 0);
    }
    return paths.try_emplace(key + location.key, Path{key, &region, is_recursive}).first->second;
  }

  // Each instant goes to the open region that began last.
  void advance(Location& location, int64_t until) const {
    for (; !location.open.empty(); location.open.pop_back()) {
      const auto [end, path] = location.open.back();
      if (const int64_t reached = std::min(end, until); reached > location.now)
        path->exclusive += scope_.time.between(std::exchange(location.now, reached), reached);
      if (end > until) break;
    }
    location.now = until;
  }

  const Scope& scope_;
  CommunicationClock clock_;
  std::unordered_map<uint64_t, Location> locations_;
  int64_t threads_ = 0;
  Span whole_{Span().end, Span().start};
  std::unordered_map<const Frame*, Source> sources_;
  Source* source_ = nullptr;  // of the last row
  size_t purge_at_ = 0;
  std::vector<Event> together_;  // those that begin at `start_`
  int64_t start_ = kNull;
};

class Totals {
 public:
  explicit Totals(const Scope& scope) : scope_(scope) { result_.ranks.resize(scope.members.size()); }

  void add(int32_t member, RankSweep& rank) {
    result_.ranks[member] = std::move(rank.time);
    result_.is_folded |= rank.is_folded;
    std::unordered_map<Region*, OwnRegion> sums;
    for (const auto& [key, own] : rank.regions) {
      for (Region* target : {&region(own), &paradigm(own)}) {
        OwnRegion& sum = sums[target];
        sum.count += own.count;
        sum.inclusive += own.inclusive;
        sum.exclusive += own.exclusive;
      }
    }
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): each target is changed once
    for (const auto& [target, sum] : sums) {
      target->count += sum.count;
      target->inclusive.add(sum.inclusive, member);
      target->exclusive.add(sum.exclusive, member);
    }
    for (const auto& [own_key, own] : rank.paths) {
      const bool fits = paths_.size() < kMostPaths || paths_.contains(own.key);
      result_.is_folded |= !fits;
      SharedPath& path = paths_[fits ? own.key : region_key(kFolded, own.region->paradigm)];
      if (path.locations++ == 0) path.paradigm = &paradigm(*own.region);
      path.longest = std::max(path.longest, own.exclusive);
    }
  }

  TimeUse finish() {
    for (const auto& [key, path] : paths_) {
      (path.locations == 1 ? result_.serial_ns : result_.parallel_ns) += path.longest;
      path.paradigm->longest_paths_ns += path.longest;
    }
    result_.regions = in_order(regions_);
    result_.paradigms = in_order(paradigms_);
    return std::move(result_);
  }

 private:
  struct SharedPath {
    int64_t locations = 0;
    Total longest = 0;
    Region* paradigm = nullptr;
  };
  using Regions = std::unordered_map<uint64_t, Region>;

  static Region& entry(Regions& all, std::string_view name, const std::string& paradigm) {
    const auto [found, is_new] = all.try_emplace(region_key(name, paradigm));
    if (is_new) found->second = {std::string(name), paradigm};
    return found->second;
  }
  Region& paradigm(const OwnRegion& own) { return entry(paradigms_, "", own.paradigm); }
  Region& region(const OwnRegion& own) {
    const bool fits = regions_.size() < kMostRegions || regions_.contains(own.key);
    result_.is_folded |= !fits;
    return entry(regions_, fits ? std::string_view(own.name) : kFolded, own.paradigm);
  }

  std::vector<Region> in_order(Regions& all) const {
    std::vector<Region> list;
    for (auto& [key, region] : all) {
      if (region.exclusive.ranks < std::ssize(scope_.chosen)) region.inclusive.least = region.exclusive.least = 0;
      list.push_back(std::move(region));
    }
    std::ranges::sort(list, [](const Region& a, const Region& b) {
      return std::tie(b.exclusive.sum, a.name, a.paradigm) < std::tie(a.exclusive.sum, b.name, b.paradigm);
    });
    return list;
  }

  const Scope& scope_;
  Regions regions_;
  Regions paradigms_;
  std::unordered_map<uint64_t, SharedPath> paths_;
  TimeUse result_;
};

}  // namespace

void Spread::add(Total ns, int32_t member) {
  least = ranks == 0 ? ns : std::min(least, ns);
  if (ranks == 0 || ns > most || (ns == most && member < most_on)) std::tie(most, most_on) = std::pair(ns, member);
  sum += ns;
  ++ranks;
}

TimeUse measure_time_use(const Scope& scope, size_t slots, const Progress& progress) {
  Totals totals(scope);
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  size_t done = 0;
  const auto work = [&] {
    for (size_t index = next++; index < scope.chosen.size(); index = next++) {
      RankSweep rank(scope, scope.chosen[index], slots);
      const std::lock_guard lock(mutex);
      totals.add(scope.chosen[index], rank);
      if (progress) progress(++done, scope.chosen.size());
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>({usable_cores(), kMostThreads, scope.chosen.size()}))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return totals.finish();
}

}  // namespace warpglass::analysis::ranks
