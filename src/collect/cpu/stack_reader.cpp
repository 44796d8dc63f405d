#include "collect/cpu/stack_reader.h"

#include <sys/mman.h>

#include "collect/attachment.h"

namespace warpglass::collect::cpu {
namespace {

constexpr size_t kMostFrames = 512;
constexpr size_t kMostNativeUnderPython = 384;

struct alignas(64) Slot {
  std::atomic<bool> taken;
  void* workspace;
};
// Threads that a barrier wakes together queue up in the kernel while each holds one, so cores are no bound. Each also
// keeps a chunk of the spool.
std::array<Slot, spool::kChunkCount / 2> slots;

[[gnu::constructor]] void register_fork_handler() { pthread_atfork(nullptr, nullptr, forget_workspaces); }

}  // namespace

// It is never constructed, so that only the pages in use are touched.
struct StackReader::Workspace {
  Definitions definitions;
  Unwinder unwinder;
  std::array<spool::RawFrame, kMostFrames> frames;
};

StackReader::StackReader() {
  while (slot_ < slots.size() && slots[slot_].taken.exchange(true, std::memory_order_acquire)) ++slot_;
  if (slot_ < slots.size()) {
    void*& memory = slots[slot_].workspace;
    if (memory == nullptr) {
      void* mapped = mmap(nullptr, sizeof(Workspace), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (mapped != MAP_FAILED) memory = mapped;
    }
    workspace_ = static_cast<Workspace*>(memory);
  }
  if (workspace_ != nullptr) return;
  if (spool::Spool* spool = attached_spool()) ++spool->lost_events;
}

StackReader::~StackReader() {
  if (slot_ < slots.size()) slots[slot_].taken.store(false, std::memory_order_release);
}

void forget_workspaces() {
  for (Slot& slot : slots) {
    if (slot.workspace == nullptr && !slot.taken) continue;
    if (slot.workspace != nullptr) munmap(std::exchange(slot.workspace, nullptr), sizeof(StackReader::Workspace));
    slot.taken = false;
  }
}

std::span<const spool::RawFrame> StackReader::frames() const { return std::span(workspace_->frames).first(count_); }

Definitions& StackReader::definitions() { return workspace_->definitions; }

void StackReader::add(const spool::RawFrame& frame) {
  if (count_ < kMostFrames) workspace_->frames[count_++] = frame;
}

void StackReader::add_label(spool::CodeKind kind, std::string_view label) {
  add({definitions().define_label(kind, label), 0});
}

void StackReader::add_stack(const Registers& registers, const ThreadState& thread, PythonFrames python) {
  const size_t room = (python.done() ? kMostFrames : kMostNativeUnderPython) - count_;
  count_ += workspace_->unwinder.unwind(registers, thread.stack, python.done() ? AddressRange() : python_evaluator(),
                                        std::span(workspace_->frames).subspan(count_, room), definitions());
  for (; !python.done() && python.address() != thread.backdrop.replaces && count_ < kMostFrames; python.next()) {
    add(python.define(definitions()));
  }
}

}  // namespace warpglass::collect::cpu
