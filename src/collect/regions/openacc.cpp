// OpenACC's constructs, through its profiling interface.
#include <sys/types.h>
#include <unwind.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/attachment.h"
#include "collect/regions/loaded_code.h"
#include "collect/regions/per_thread.h"
#include "collect/regions/regions.h"
#include "collect/settings.h"

namespace warpglass::collect::regions {
namespace {

// The fronts of the specification's acc_prof_info and acc_event_info. A runtime fills in only `valid_bytes` of each.
struct Context {
  int event;
  int valid_bytes;
  int version, device_type, device_number, thread;
  ssize_t async, async_queue;
  const char* file;
  const char* function;
  int line;
};
struct Particulars {
  int event;
  int valid_bytes;
  int parent_construct, implicit;
  void* for_tool;
  const char* name;  // of a variable, or a kernel
  size_t bytes;
};

template <class Info, class Field>
Field field_of(const Info* info, Field Info::* field, Field otherwise = {}) {
  if (info == nullptr) return otherwise;
  const auto end = reinterpret_cast<const char*>(&(info->*field) + 1) - reinterpret_cast<const char*>(info);
  return end <= info->valid_bytes ? info->*field : otherwise;
}

// Each has a start event of this number, and an end event of the next.
struct Construct {
  int start;
  std::string_view category;
};
constexpr int kLaunch = 18;
constexpr int kUpload = 20;
constexpr int kDownload = 22;
constexpr auto kConstructs = std::to_array<Construct>({{1, "init"},
                                                       {3, "shutdown"},
                                                       {10, "enter_data"},
                                                       {12, "exit_data"},
                                                       {14, "update"},
                                                       {16, "compute"},
                                                       {kLaunch, "launch"},
                                                       {kUpload, "upload"},
                                                       {kDownload, "download"},
                                                       {24, "wait"}});

class OpenConstructs {
 public:
  void begin(const Construct& construct, const Context* context, const Particulars* particulars, const void* runtime) {
    const auto text = [](const char* given) { return std::string_view(given == nullptr ? "" : given); };
    const std::string_view file = text(field_of(context, &Context::file));
    const std::string_view kernel = construct.start == kLaunch ? text(field_of(particulars, &Particulars::name)) : "";
    const int line = field_of(context, &Context::line);
    const void* call = file.empty() && is_in_gcc_runtime(runtime) ? call_into_runtime() : nullptr;

    const std::array<int64_t, 3> numbers = {construct.start, line, reinterpret_cast<intptr_t>(call)};
    key_.assign(reinterpret_cast<const char*>(numbers.data()), sizeof numbers).append(file).append(1, '\0') += kernel;
    uint32_t& site = sites_[key_];
    if (site == 0) {
      std::string name = "acc " + std::string(construct.category);
      std::ranges::replace(name, '_', ' ');
      if (!kernel.empty()) name.append(" ").append(kernel);
      site = define_site({Paradigm::kOpenAcc, name, construct.category, file, line, call});
    }
    open_.push_back({construct.start, bytes_of(construct, particulars)});
    enter(thread_, Paradigm::kOpenAcc, site);
  }

  // With all that is still open inside it.
  void end(const Construct& construct, const Particulars* particulars) {
    if (std::ranges::count(open_, construct.start, &Open::start) == 0) return;
    for (; open_.back().start != construct.start; open_.pop_back()) leave(thread_, Paradigm::kOpenAcc);
    leave(thread_, Paradigm::kOpenAcc, std::max(open_.back().bytes, bytes_of(construct, particulars)));
    open_.pop_back();
  }

 private:
  struct Open {
    int start;
    int64_t bytes;
  };

  static int64_t bytes_of(const Construct& construct, const Particulars* particulars) {
    if (construct.start != kUpload && construct.start != kDownload) return kNoBytes;
    return static_cast<int64_t>(field_of(particulars, &Particulars::bytes, static_cast<size_t>(kNoBytes)));
  }

  bool is_in_gcc_runtime(const void* code) {
    const auto [known, is_new] = in_gcc_runtime_.try_emplace(code);
    if (is_new) known->second = find_loaded_code(code).binary.find("/libgomp") != std::string::npos;
    return known->second;
  }

  // GCC's runtime gives no file or line, but the stack says where the program called it.
  const void* call_into_runtime() {
    struct Search {
      OpenConstructs* self;
      bool reached_runtime = false;
      const void* call = nullptr;
    } search{this};
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* data) {
          Search& state = *static_cast<Search*>(data);
          const char* call = reinterpret_cast<const char*>(_Unwind_GetIP(frame)) - 1;
          const bool inside = state.self->is_in_gcc_runtime(call);
          state.reached_runtime |= inside;
          if (inside || !state.reached_runtime) return _URC_NO_REASON;
          state.call = call;
          return _URC_END_OF_STACK;
        },
        &search);
    return search.call;
  }

  Thread& thread_ = this_thread_state();
  std::vector<Open> open_;
  std::string key_;
  std::unordered_map<std::string, uint32_t> sites_;
  std::unordered_map<const void*, bool> in_gcc_runtime_;
};

void on_event(const Context* context, const Particulars* particulars, void* /*api*/) {
  const void* runtime = __builtin_return_address(0);
  auto* open = per_thread<OpenConstructs>();
  if (open == nullptr || context == nullptr) return;
  guarded([&] {
    for (const Construct& construct : kConstructs) {
      if (context->event == construct.start) open->begin(construct, context, particulars, runtime);
      if (context->event == construct.start + 1) open->end(construct, particulars);
    }
  });
}

using Register = void (*)(int event, decltype(&on_event), int how);

}  // namespace

// Some runtimes find this in a preloaded collector whatever is traced, and then again through ACC_PROFLIB.
extern "C" [[gnu::visibility("default")]] void acc_register_library(Register add, Register /*remove*/, void* /*find*/) {
  static std::atomic<Register> registered_with = nullptr;
  if (!settings().has(spool::kTraceOpenAcc) || attached_spool() == nullptr || registered_with.exchange(add) == add)
    return;
  for (const Construct& construct : kConstructs) {
    add(construct.start, on_event, 0);
    add(construct.start + 1, on_event, 0);
  }
}

}  // namespace warpglass::collect::regions
