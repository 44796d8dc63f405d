// OpenMP's constructs, through OMPT.
#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <new>
#include <string>
#include <utility>

#include "base/shared_library.h"
#include "collect/attachment.h"
#include "collect/regions/ompt.h"
#include "collect/regions/outlined.h"
#include "collect/regions/per_thread.h"
#include "collect/regions/regions.h"
#include "collect/settings.h"

namespace warpglass::collect::regions {
namespace {

using ompt::Data;
using ompt::Endpoint;

// clang-format off
enum class Construct : uint8_t {
  kParallel, kTask,
  kBarrier, kImplicitBarrier, kTaskwait, kTaskgroup, kTaskloop,
  kLoop, kSections, kSingle,  // these share work out, and never nest directly
};
constexpr auto kCategories = std::to_array<std::string_view>({
    "parallel", "task",
    "barrier", "implicit_barrier", "taskwait", "taskgroup", "taskloop",
    "loop", "sections", "single"});
// clang-format on

// One run of a parallel region. LLVM's runtime tells a worker that it is over only when it next has work for it.
struct Team {
  const void* call;  // as the runtime gives it
  const void* code;  // that has the directive's line
  std::atomic<int64_t> end = 0;
  std::atomic<int> users = 1;

  void release() {
    if (--users == 0) delete this;
  }
};

// The constructs that are open on one thread. Runtimes leave out some ends, and so an end closes all that is inside it.
class OpenConstructs {
 public:
  // `code` is the return address of the program's call into the runtime.
  uint32_t site_of(Construct construct, const void* code) {
    const std::pair key(code, construct);
    if (const auto known = sites_.find(key); known != sites_.end()) return known->second;
    uint32_t site = spool::kOtherSites;
    guarded([&] {
      const std::string_view category = kCategories[static_cast<size_t>(construct)];
      std::string name = "omp " + std::string(category);
      std::ranges::replace(name, '_', ' ');
      const char* call = code == nullptr ? nullptr : static_cast<const char*>(code) - 1;
      sites_[key] = site =
          define_site({.paradigm = Paradigm::kOpenMp, .name = name, .category = category, .code = call});
    });
    return site;
  }

  void begin(Construct construct, uint32_t site, const Data* task = nullptr, Team* team = nullptr) {
    if (depth_ == open_.size()) return report_trouble(spool::Problem::kTooDeep, 1);
    if (team != nullptr) ++team->users;
    open_[depth_++] = {construct, task, team};
    enter(thread_, Paradigm::kOpenMp, site);
  }

  // Only within the innermost task, unless it is a parallel region that ends.
  void end(Construct construct) {
    for (size_t depth = depth_; depth-- > 0;) {
      const Construct found = open_[depth].construct;
      if (found == construct) return close_down_to(depth);
      if (found <= Construct::kTask && construct != Construct::kParallel) return;
    }
  }

  void end_task(const Data* task) {
    if (const size_t depth = depth_of(task); depth < depth_) close_down_to(depth);
  }
  bool runs(const Data* task) const { return depth_of(task) < depth_; }

  // A program built by GCC never says where `single` ends.
  void end_shared_work() {
    if (depth_ > 0 && open_[depth_ - 1].construct >= Construct::kLoop) close_down_to(depth_ - 1);
  }

  const Team* team() const {
    for (size_t depth = depth_; depth-- > 0;) {
      if (open_[depth].construct == Construct::kParallel) return open_[depth].team;
    }
    return nullptr;
  }

 private:
  struct Open {
    Construct construct;
    const Data* task;
    Team* team;
  };

  size_t depth_of(const Data* task) const {
    for (size_t depth = depth_; depth-- > 0;) {
      if (open_[depth].task == task) return depth;
    }
    return depth_;
  }

  void close_down_to(size_t depth) {
    for (; depth_ > depth; --depth_) {
      const Open& ending = open_[depth_ - 1];
      const bool may_be_late = ending.construct <= Construct::kImplicitBarrier && ending.construct != Construct::kTask;
      const Team* around = may_be_late ? team() : nullptr;
      const int64_t ended = around == nullptr ? 0 : around->end.load();
      ended != 0 ? leave_at(thread_, Paradigm::kOpenMp, ended) : void(leave(thread_, Paradigm::kOpenMp));
      if (ending.team != nullptr) ending.team->release();
    }
  }

  Thread& thread_ = this_thread_state();
  std::map<std::pair<const void*, Construct>, uint32_t> sites_;
  std::array<Open, spool::kMaxRangeDepth> open_;
  size_t depth_ = 0;
};

// Like a return address, it is just past the instruction that is meant.
const void* directive_code(const void* call) {
  const void* outlined = take_outlined_function();
  return outlined == nullptr ? call : static_cast<const char*>(outlined) + 1;
}

// Only the first thread is told where a region's last barrier is, or the loop of a `parallel for`.
const void* code_within(const Team* team, const void* call) {
  return team != nullptr && (call == nullptr || call == team->call) ? team->code : call;
}

void on_parallel_begin(Data* /*task*/, const void* /*frame*/, Data* parallel, unsigned /*threads*/, int /*flags*/,
                       const void* code) {
  const Unobserved unobserved;
  parallel->pointer = new (std::nothrow) Team{code, directive_code(code)};
}

void on_parallel_end(Data* parallel, Data* /*task*/, int /*flags*/, const void* /*code*/) {
  auto* team = static_cast<Team*>(std::exchange(parallel->pointer, nullptr));
  if (team == nullptr) return;
  team->end = this_thread_state().lane->latest_time();  // when this thread's own share ended
  team->release();
}

void on_implicit_task(Endpoint endpoint, Data* parallel, Data* /*task*/, unsigned /*threads*/, unsigned /*index*/,
                      int flags) {
  auto* open = (flags & ompt::kInitialTask) == 0 ? per_thread<OpenConstructs>() : nullptr;
  if (open == nullptr) return;
  if (endpoint == Endpoint::kEnd) return open->end(Construct::kParallel);
  auto* team = parallel == nullptr ? nullptr : static_cast<Team*>(parallel->pointer);
  open->begin(Construct::kParallel, open->site_of(Construct::kParallel, team == nullptr ? nullptr : team->code),
              nullptr, team);
  if (endpoint == Endpoint::kBoth) open->end(Construct::kParallel);
}

Construct construct_of(ompt::Wait kind) {
  using enum ompt::Wait;
  if (kind == kTaskwait) return Construct::kTaskwait;
  if (kind == kTaskgroup) return Construct::kTaskgroup;
  return kind == kImplicitBarrier || kind >= kReduction ? Construct::kImplicitBarrier : Construct::kBarrier;
}

void on_wait(ompt::Wait kind, Endpoint endpoint, Data* /*parallel*/, Data* /*task*/, const void* code) {
  auto* open = per_thread<OpenConstructs>();
  if (open == nullptr) return;
  const Construct construct = construct_of(kind);
  if (endpoint == Endpoint::kEnd) return open->end(construct);
  if (construct <= Construct::kImplicitBarrier) open->end_shared_work();
  open->begin(construct, open->site_of(construct, code_within(open->team(), code)));
  if (endpoint == Endpoint::kBoth) open->end(construct);
}

Construct construct_of(ompt::Work kind) {
  using enum ompt::Work;
  if (kind == kTaskloop) return Construct::kTaskloop;
  if (kind == kSections || kind == kWorkshare) return Construct::kSections;
  return kind == kSingleExecutor ? Construct::kSingle : Construct::kLoop;
}

void on_work(ompt::Work kind, Endpoint endpoint, Data* /*parallel*/, Data* /*task*/, uint64_t /*count*/,
             const void* code) {
  auto* open = per_thread<OpenConstructs>();
  if (open == nullptr || kind == ompt::Work::kScope) return;
  const Construct construct = construct_of(kind);
  if (endpoint != Endpoint::kEnd && construct != Construct::kTaskloop) open->end_shared_work();
  if (kind == ompt::Work::kSingleOther) return;
  if (endpoint == Endpoint::kEnd) return open->end(construct);
  open->begin(construct, open->site_of(construct, code_within(open->team(), code)));
  if (endpoint == Endpoint::kBoth) open->end(construct);
}

void on_task_create(Data* /*creator*/, const void* /*frame*/, Data* task, int flags, int /*has_dependences*/,
                    const void* code) {
  auto* open = (flags & ompt::kExplicitTask) != 0 ? per_thread<OpenConstructs>() : nullptr;
  if (open != nullptr) task->value = open->site_of(Construct::kTask, directive_code(code));
}

void on_task_schedule(Data* prior, ompt::TaskStatus status, Data* next) {
  using enum ompt::TaskStatus;
  auto* open = per_thread<OpenConstructs>();
  if (open == nullptr) return;
  const bool suspended = status == kSwitch || status == kYield;
  if (suspended && next != nullptr && next->value != 0 && !open->runs(next))
    return open->begin(Construct::kTask, static_cast<uint32_t>(next->value), next);
  if (prior != nullptr && (suspended || status <= kDetach)) open->end_task(prior);
}

std::atomic<bool> started = false;

int initialize(ompt::Lookup lookup, int /*first_device*/, Data* /*data*/) {
  const auto set_callback = reinterpret_cast<ompt::SetCallback>(lookup("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
  const auto set = [&](ompt::Callback id, auto* function) {
    return set_callback(id, reinterpret_cast<ompt::Function>(function)) > ompt::kSetNever;
  };
  using enum ompt::Callback;
  set(kParallelBegin, on_parallel_begin);
  set(kParallelEnd, on_parallel_end);
  set(kImplicitTask, on_implicit_task);
  set(kTaskCreate, on_task_create);
  set(kTaskSchedule, on_task_schedule);
  const bool has_waits = set(kWait, on_wait);
  const bool has_work = set(kWork, on_work);
  if (!has_waits || !has_work) {
    const Unobserved unobserved;
    report_trouble(spool::Problem::kNoOpenMpTools, 0,
                   has_work    ? "barriers"
                   : has_waits ? "loops"
                               : "loops or barriers");
  }
  started = true;
  return 1;
}

// At the end, since the program may load its runtime late.
[[gnu::destructor]] void report_silent_runtime() {
  if (started || !settings().has(spool::kTraceOpenMp)) return;
  guarded([] {
    // LLVM's runtime stands in for GCC's where it comes first.
    if (dlsym(RTLD_DEFAULT, "__kmpc_fork_call") == nullptr && SharedLibrary::already_loaded("libgomp.so.1"))
      report_trouble(spool::Problem::kNoOpenMpTools, 0);
  });
}

}  // namespace

// A runtime finds this in a preloaded collector whatever is traced, so another tool behind it must get its turn.
extern "C" [[gnu::visibility("default")]] ompt::Tool* ompt_start_tool(unsigned version, const char* runtime) {
  static constinit ompt::Tool tool{initialize, [](Data*) {}, {}};
  if (settings().has(spool::kTraceOpenMp) && attached_spool() != nullptr) return &tool;
  const auto next = reinterpret_cast<decltype(&ompt_start_tool)>(dlsym(RTLD_NEXT, "ompt_start_tool"));
  if (next == nullptr) dlerror();
  return next == nullptr ? nullptr : next(version, runtime);
}

}  // namespace warpglass::collect::regions
