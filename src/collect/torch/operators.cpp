#include "collect/torch/operators.h"

#include "collect/attachment.h"
#include "collect/cpu/global_symbol.h"
#include "collect/cpu/stack_reader.h"
#include "collect/guard.h"
#include "collect/redirect.h"
#include "collect/settings.h"
#include "collect/torch/library.h"
#include "collect/torch/module_names.h"

namespace warpglass::collect::torch {
namespace {

using cpu::Memory;
using cpu::PythonFrames;

// Where an operator was called, as keys.
struct Site {
  uint64_t stack = 0;
  uint64_t module = 0;
};

// The sites of the latest steps of all forward passes.
class ForwardSites {
 public:
  void set(Step step, Site site) {
    Entry& entry = entry_of(step);
    entry.stack.store(site.stack, std::memory_order_relaxed);
    entry.module.store(site.module, std::memory_order_relaxed);
    entry.step.store(cpu::mix(step.thread, step.number), std::memory_order_release);
  }
  Site get(Step step) {
    const Entry& entry = entry_of(step);
    return entry.step == cpu::mix(step.thread, step.number) ? Site{entry.stack, entry.module} : Site();
  }

 private:
  struct Entry {
    std::atomic<uint64_t> step, stack, module;
  };
  Entry& entry_of(Step step) { return entries_[(cpu::mix(0, step.thread) + step.number) % entries_.size()]; }

  std::array<Entry, size_t{1} << 18> entries_;
};

struct Open {
  const Call* call;
  std::pair<uintptr_t, uintptr_t> python;  // the innermost frame, and its instruction
  std::optional<Site> site;
  cpu::Backdrop backdrop;
  uint64_t forward_module = 0;  // with a backdrop
};

// The operators that the calling thread is in.
struct Nest {
  std::array<Open, 64> open;
  uint32_t depth;
};

std::optional<Library> library;
bool writes_ranges = false;
constinit thread_local Nest thread_nest{};

// Null if they are nested too deeply.
Open* enter(Nest& nest, const Call& call, const PythonFrames& python) {
  if (nest.depth == nest.open.size()) {
    report_trouble(spool::Problem::kTooDeep, 1);
    return nullptr;
  }
  Open& entered = nest.open[nest.depth++];
  entered = {&call, {python.address(), python.done() ? 0 : python.instruction()}};
  if (nest.depth == 1) return &entered;
  const Open& outer = nest.open[nest.depth - 2];
  entered.backdrop = outer.backdrop;
  entered.forward_module = outer.forward_module;
  if (outer.python == entered.python) entered.site = outer.site;
  return &entered;
}

Site read_site(PythonFrames python, const cpu::Backdrop& backdrop) {
  cpu::StackReader reader;
  if (!reader) return {};
  ModuleChain modules;
  for (; !python.done() && python.address() != backdrop.replaces; python.next()) {
    reader.add(python.define(reader.definitions()));
    if (writes_ranges) modules.consider(python);
  }
  return {reader.definitions().define_stack(backdrop.stack, reader.frames()), modules.define(reader.definitions())};
}

void write_begin(const Call& call, Site site, uint32_t depth) {
  constexpr size_t kMostNameBytes = 512;
  OperatorText text;
  text.add(std::string_view(library->name(call)).substr(0, kMostNameBytes));
  text.add('\0');
  library->add_arguments(call, text);
  emit(spool::OperatorBegin{site.stack, site.module, depth}, text.view());
}

void operator_begins(const Call& call) {
  Nest& nest = thread_nest;
  const PythonFrames python(Memory::trusted());
  Open* entered = enter(nest, call, python);
  const Step step = library->own_step(call);
  if (entered == nullptr || (!writes_ranges && step.number < 0)) return;
  if (!entered->site) entered->site = python.done() ? Site() : read_site(python, entered->backdrop);
  if (entered->site->module == 0) entered->site->module = entered->forward_module;
  if (step.number >= 0) immortal<ForwardSites>().set(step, *entered->site);
  if (writes_ranges) write_begin(call, *entered->site, nest.depth - 1);
}

void backward_step_begins(const Call& call) {
  Nest& nest = thread_nest;
  const PythonFrames python(Memory::trusted());
  Open* entered = enter(nest, call, python);
  if (entered == nullptr) return;
  Site site = immortal<ForwardSites>().get(library->forward_step(call));
  if (cpu::StackReader reader; reader) {
    reader.add_label(spool::CodeKind::kOperator, library->name(call));
    site.stack = reader.definitions().define_stack(site.stack, reader.frames());
  }
  entered->site = site;
  entered->forward_module = site.module;
  cpu::thread_state().backdrop = entered->backdrop = {site.stack, python.address()};
  // The engine goes on to reduce and add up the step's gradients, inside an operator of its own around it.
  Open* outer = nest.depth > 1 ? entered - 1 : nullptr;
  if (outer != nullptr && std::string_view(library->name(*outer->call)).starts_with("autograd::engine")) {
    *outer = {outer->call, entered->python, site, entered->backdrop, site.module};
  }
  if (writes_ranges) write_begin(call, site, nest.depth - 1);
}

// An asynchronous one, such as a collective, may end later and on another thread. Here it ends with the one around it.
void ends(const Call& call) {
  Nest& nest = thread_nest;
  uint32_t depth = nest.depth;
  while (depth > 0 && nest.open[depth - 1].call != &call) --depth;
  if (depth == 0) return;
  const uint64_t backdrop = nest.open[nest.depth - 1].backdrop.stack;
  while (nest.depth >= depth) {
    --nest.depth;
    if (writes_ranges) emit(spool::OperatorEnd{nest.depth});
  }
  if (backdrop != 0) cpu::thread_state().backdrop = depth > 1 ? nest.open[depth - 2].backdrop : cpu::Backdrop();
}

template <void (*kHandle)(const Call&)>
void handle(const Call& call) {
  guarded([&] { kHandle(call); });
}

void* (*create_module)(void*, int) = nullptr;

void* follow_and_create_module(void* definition, int version) {
  guarded(follow_operators);
  return create_module(definition, version);
}

// --trace torch preloads the collector. Importing torch then creates an extension module, with libtorch loaded and
// before any operator has run. In a program without Python, CUDA's start is the signal instead.
[[gnu::constructor]] void await_import() {
  if (!settings().has(spool::kTraceTorch)) return;
  create_module = cpu::global_symbol<decltype(create_module)>("PyModule_Create2");
  if (create_module == nullptr) return;
  guarded(
      [] { redirect(std::to_array<Redirection>({{"PyModule_Create2", create_module, follow_and_create_module}})); });
}

}  // namespace

void follow_operators() {
  static std::atomic<bool> seen = false;
  const SharedLibrary libtorch = seen ? SharedLibrary() : SharedLibrary::already_loaded("libtorch_cpu.so");
  if (!libtorch || seen.exchange(true) || attached_spool() == nullptr) return;
  const int64_t start = spool::now();
  cpu::find_python();
  writes_ranges = settings().has(spool::kTraceTorch);
  library = Library::examine(libtorch);
  if (!library || (writes_ranges && !library->examine_tensors(libtorch))) {
    emit(spool::CpuTrouble{spool::CpuProblem::kUnknownTorch, 0}, library ? "shapes" : "operators");
  }
  immortal<ForwardSites>();
  if (library) library->observe({handle<operator_begins>, handle<backward_step_begins>, handle<ends>});
  report_delay(spool::Cause::kSetup, start);
}

}  // namespace warpglass::collect::torch
