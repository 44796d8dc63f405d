// What happens around each call. Warpglass sends nothing itself, so ranks that are not recorded notice nothing.
//
// An error handler may throw or longjmp through these frames, so nothing that lives across a call has a destructor.
#include "collect/mpi/wrappers.h"

#include <cstdlib>
#include <span>
#include <utility>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/mpi/abort.h"
#include "collect/regions/regions.h"
#include "spool/job.h"

namespace warpglass::collect::mpi {
namespace {

namespace events = spool::mpi;
constexpr spool::Paradigm kParadigm = spool::Paradigm::kMpi;

struct ThreadState {
  regions::Thread* regions = nullptr;
  Word call_frame = 0;  // of the call that is being recorded
  std::array<Handle, 16> named_types{};
};
constinit thread_local ThreadState thread_state;

// A call's region, and the details that follow it.
class Recorded {
 public:
  // False for a call from inside another. One that was left by a jump is known by its frame being gone.
  [[gnu::always_inline]] bool may_begin(const void* frame) {
    if (thread_.call_frame != 0) [[unlikely]] {
      if (reinterpret_cast<Word>(frame) < thread_.call_frame) return false;
      regions::leave(*thread_.regions, kParadigm);
    }
    if (thread_.regions == nullptr) [[unlikely]]
      thread_.regions = &regions::this_thread_state();
    thread_.call_frame = reinterpret_cast<Word>(frame);
    return true;
  }
  [[gnu::always_inline]] void enter(uint32_t site) { start_ = regions::enter(*thread_.regions, kParadigm, site); }
  [[gnu::always_inline]] void leave(int64_t bytes = regions::kNoBytes) {
    regions::leave(*thread_.regions, kParadigm, bytes);
    thread_.call_frame = 0;
  }
  int64_t start() const { return start_; }

  template <class Body>
  [[gnu::flatten]] void tell(const Body& body) {
    write(events::kDetailType<Body>, {reinterpret_cast<const char*>(&body), sizeof body});
  }
  template <class Body>
  void tell(const Body& body, std::string_view text) {
    std::array<char, sizeof body + kLongestText> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(bytes.data(), &body, sizeof body);
    write(events::kDetailType<Body>, {bytes.data(), sizeof body + text.copy(&bytes[sizeof body], kLongestText)});
  }
  static constexpr size_t kLongestText = 2048;

  void name_type(Handle type) {
    Handle& named = thread_.named_types[(type * 0x9e3779b97f4a7c15) >> 60];
    if (type == 0 || std::exchange(named, type) == type) return;
    guarded([&] { tell(events::TypeNamed{type}, library.type_name(type)); });
  }

 private:
  [[gnu::always_inline]] void write(uint32_t type, std::string_view bytes) {
    regions::emit_beside(*thread_.regions, spool::Detail{type, kParadigm}, bytes);
  }

  ThreadState& thread_ = thread_state;
  int64_t start_ = 0;
};

// Arguments beyond a function's own do no harm in these calling conventions.
[[gnu::always_inline]] inline int call_original(const Function& function, const Arguments& a) {
  using Short = int(Word, Word, Word, Word, Word, Word);
  using Long = int(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  if (function.arity <= 6) return reinterpret_cast<Short*>(function.original)(a[0], a[1], a[2], a[3], a[4], a[5]);
  return reinterpret_cast<Long*>(function.original)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                                    a[11], a[12]);
}

[[gnu::always_inline]] inline int timed(const Call& call, Recorded& recorded) {
  recorded.enter(call.function.site);
  const int result = call_original(call.function, call.arguments);
  recorded.leave();
  return result;
}

using StatusRoom = std::array<uint64_t, Library::kLargestStatus / sizeof(uint64_t)>;

void keep_status(const Call& call, StatusRoom& room) {
  if (call.has('u') && library.is_ignored_status(call['u'])) call['u'] = reinterpret_cast<Word>(room.data());
}

int exchange(const Call& call, Recorded& recorded) {
  StatusRoom room{};
  keep_status(call, room);
  const int result = timed(call, recorded);
  const Mode mode = call.function.form.mode;
  if (result != 0 && !library.is_truncation(result)) return result;
  const Handle communicator = call.handle('c');
  if (call.has('p') && call.number('p') >= 0) {
    recorded.tell(events::Send{recorded.start(), communicator, call.has('P') ? 0 : call.request(),
                               library.bytes(call.count('n'), call.handle('t')), call.number('p'), call.number('g'),
                               mode});
  }
  if (!call.has('P') || call.number('P') == library.no_process()) return result;
  if (mode == Mode::kBlocking) {
    recorded.tell(events::Received{recorded.start(), communicator, library.status_at(call['u'])});
  } else {
    const int32_t peer = call.number('P') == library.any_source() ? events::kAny : call.number('P');
    recorded.tell(events::Posted{communicator, call.request(), peer, call.number('G'), mode});
  }
  return result;
}

int probe(const Call& call, Recorded& recorded) {
  StatusRoom room{};
  keep_status(call, room);
  const int result = timed(call, recorded);
  if (result != 0 || (call.has('f') && call.number_at('f') == 0)) return result;
  const events::Status status = library.status_at(call['u']);
  if (status.peer >= 0)
    recorded.tell(events::Posted{call.handle('c'), call.handle_at('m'), status.peer, status.tag, Mode::kNonBlocking});
  return result;
}

int receive_matched(const Call& call, Recorded& recorded) {
  StatusRoom room{};
  keep_status(call, room);
  const Handle message = call['m'] == 0 ? 0 : call.handle_at('m');
  const int result = timed(call, recorded);
  if (result != 0 && !library.is_truncation(result)) return result;
  if (call.has('u')) {
    recorded.tell(events::Completed{recorded.start(), message, library.status_at(call['u'])});
  } else {
    recorded.tell(events::Claimed{message, call.request()});
  }
  return result;
}

void tell_completions(const Call& call, Recorded& recorded, std::span<const Handle> requests, int result) {
  const bool several = call.has('U');
  const bool each_has_error = result != 0 && several && library.is_error_in_status(result);
  if (result != 0 && !each_has_error && (several || !library.is_truncation(result))) return;
  if (call.has('f') && call.number_at('f') == 0 && !each_has_error) return;
  const Word statuses = call[several ? 'U' : 'u'];
  const int64_t count = call.has('O') ? call.number_at('O') : several ? std::ssize(requests) : 1;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = call.has('I') ? call.number_at('I', i) : call.has('i') ? call.number_at('i') : i;
    if (index < 0 || index >= std::ssize(requests) || requests[index] == library.no_request) continue;
    if (each_has_error && library.is_pending(library.error_at(statuses, i))) continue;
    recorded.tell(
        events::Completed{recorded.start(), requests[index], library.status_at(statuses, i), call.function.is_test});
  }
}

// The requests are copied first, since completing them overwrites them.
int complete(const Call& call, Recorded& recorded) {
  constexpr size_t kMostOnStack = 64;
  constexpr size_t kWordsEach = 1 + std::tuple_size_v<StatusRoom>;
  const size_t count = call['R'] == 0 ? 0 : call.has('n') ? std::max(call.number('n'), 0) : 1;
  std::array<uint64_t, kMostOnStack * kWordsEach> on_stack;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  auto* requests =
      count <= kMostOnStack ? on_stack.data() : static_cast<uint64_t*>(std::calloc(count, kWordsEach * sizeof(Word)));
  if (requests == nullptr) return timed(call, recorded);
  for (size_t i = 0; i < count; ++i) requests[i] = call.handle_at('R', i);
  Word& statuses = call[call.has('U') ? 'U' : 'u'];
  if (library.is_ignored_status(statuses)) statuses = reinterpret_cast<Word>(requests + count);
  const int result = timed(call, recorded);
  tell_completions(call, recorded, {requests, count}, result);
  if (count > kMostOnStack) std::free(requests);
  return result;
}

// A file's handle is a pointer in both ABIs.
Handle window_or_file(const Call& call) {
  if (call.has('y')) return call.handle('y');
  if (call.has('z')) return call['z'];
  if (call.has('Y')) return call['Y'] == 0 ? 0 : call.handle_at('Y');
  return call['Z'] == 0 ? 0 : *pointer<Word>(call['Z']);
}

void tell_joint(const Call& call, Recorded& recorded, events::Joint joint) {
  joint.start = recorded.start();
  if (call.has('q')) joint.request = call.handle_at('q');
  recorded.tell(joint, call.function.name.data());
}

int on_window_or_file(const Call& call, Recorded& recorded) {
  const bool makes = call.has('c');
  const Handle given = makes ? 0 : window_or_file(call);
  const int result = timed(call, recorded);
  if (result != 0) return result;
  tell_joint(call, recorded,
             {.communicator = makes ? call.handle('c') : 0,
              .object = makes ? window_or_file(call) : given,
              .on = call.has('y') || call.has('Y') ? events::Joint::kWindow : events::Joint::kFile,
              .frees = !makes && (call.has('Y') || call.has('Z'))});
  return result;
}

int transfer(const Call& call, Recorded& recorded) {
  StatusRoom room{};
  keep_status(call, room);
  recorded.enter(call.function.site);
  const int result = call_original(call.function, call.arguments);
  int64_t bytes = regions::kNoBytes;
  if (result == 0) {
    bytes = library.bytes(call.has('n') ? call.count('n') : 1, call.handle('t'));
    // A read may meet the end of its file. I/O leaves the rest of a status unset.
    if (call.has('u')) bytes = std::min(bytes, library.bytes_in_status(call['u']));
    if (call.has('p') && call.number('p') == library.no_process()) bytes = 0;
  }
  recorded.leave(bytes);
  if (result == 0 && call.has('z')) tell_joint(call, recorded, {.object = call['z'], .on = events::Joint::kFile});
  return result;
}

void tell_created(const Call& call, Recorded& recorded) {
  events::Created created{call.handle_at('k'), call.has('c') ? call.handle('c') : 0, 0};
  if (created.communicator == library.no_communicator) return;
  guarded([&] {
    if (call.function.kind != Kind::kDuplicate) {
      const std::vector<int32_t> members = library.members(created.communicator);
      const std::string_view bytes(reinterpret_cast<const char*>(members.data()), members.size() * sizeof(int32_t));
      for (size_t at = 0; at < bytes.size(); at += Recorded::kLongestText)
        recorded.tell(events::Members{}, bytes.substr(at));
      created.local_size = library.size(created.communicator);
    }
    recorded.tell(created, call.function.name.data());
  });
}

void tell_before(const Call& call, Recorded& recorded) {
  const Kind kind = call.function.kind;
  if (kind == Kind::kAbort) {
    recorded.tell(events::Aborting{call.number('x')});
    wait_before_abort();
  }
  if (kind == Kind::kFree && call['k'] != 0) recorded.tell(events::Freed{call.handle_at('k')});
  if (kind == Kind::kFreeRequest && call['R'] != 0) recorded.tell(events::Released{call.handle_at('R')});
}

void tell_after(const Call& call, Recorded& recorded) {
  const Function& function = call.function;
  if (function.form.is_collective()) {
    events::Collective collective = measure_collective(call);
    collective.start = recorded.start();
    collective.communicator = call.handle('c');
    collective.request = call.request();
    collective.mode = function.form.mode;
    collective.operation = function.operation;
    recorded.name_type(collective.type);
    recorded.tell(collective);
  } else if (function.kind == Kind::kStart) {
    const int32_t count = call.has('n') ? call.number('n') : 1;
    for (int32_t i = 0; i < count; ++i) recorded.tell(events::Activated{recorded.start(), call.handle_at('R', i)});
  } else if (call.has('k') && function.kind != Kind::kFree) {
    tell_created(call, recorded);
    const bool of_parent = call.has('c') && function.kind != Kind::kCreateAmongMembers;
    tell_joint(call, recorded, {.communicator = of_parent ? call.handle('c') : call.handle_at('k')});
  } else if (function.kind == Kind::kRename) {
    recorded.tell(events::Renamed{call.handle('c')}, pointer<const char>(call['x']));
  } else if (function.kind == Kind::kFinalize) {
    recorded.tell(events::Finalised{});
  }
}

void begin_recording(Recorded& recorded, const char* function) {
  if (!library.open()) return recorded.tell(events::Unsupported{}, library.file);
  redirect_functions();
  const int32_t size = library.size(library.world);
  // Without a launcher it is a job by itself.
  const int64_t job = size > 1 ? spool::place_in_job().job : spool::short_hash(std::to_string(spool::now()));
  recorded.tell(events::Initialised{job, library.rank(library.world), size, library.world, library.self},
                library.version());
  recorded.tell(events::Joint{.start = recorded.start(), .communicator = library.world}, function);
}

}  // namespace

int run(Function& function, Arguments& arguments) {
  Recorded recorded;
  if (!recorded.may_begin(__builtin_frame_address(0))) return call_original(function, arguments);
  if (std::atomic_ref(function.site).load(std::memory_order_acquire) == 0) [[unlikely]]
    std::atomic_ref(function.site) = regions::define_site({kParadigm, function.name.data()});
  const Call call{function, arguments};
  switch (function.kind) {
    case Kind::kPlain:
      return timed(call, recorded);
    case Kind::kExchange:
      return exchange(call, recorded);
    case Kind::kMatchingProbe:
      return probe(call, recorded);
    case Kind::kMatchedReceive:
      return receive_matched(call, recorded);
    case Kind::kCompletion:
      return complete(call, recorded);
    case Kind::kJoint:
      return on_window_or_file(call, recorded);
    case Kind::kTransfer:
    case Kind::kJointTransfer:
      return transfer(call, recorded);
    default:
      recorded.enter(function.site);
      tell_before(call, recorded);
      const int result = call_original(function, arguments);
      recorded.leave();
      if (result == 0) tell_after(call, recorded);
      return result;
  }
}

}  // namespace warpglass::collect::mpi

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeMpi(const char* name,
                                                            warpglass::collect::mpi::Initialise* initialise, void* argc,
                                                            void* argv, int required, int* provided) {
  using namespace warpglass::collect;
  mpi::Recorded recorded;
  if (mpi::library.loaded != nullptr || attached_spool() == nullptr || !recorded.may_begin(__builtin_frame_address(0)))
    return initialise(argc, argv, required, provided);
  recorded.enter(regions::define_site({mpi::kParadigm, name}));
  const int result = initialise(argc, argv, required, provided);
  recorded.leave();
  if (result != 0) return result;
  const int64_t start = warpglass::spool::now();
  guarded([&] { mpi::begin_recording(recorded, name); });
  report_delay(warpglass::spool::Cause::kSetup, start);
  return result;
}
