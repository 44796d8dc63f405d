#include "record/mpi/message_order.h"

#include <algorithm>
#include <utility>

namespace warpglass::record {
namespace {

using spool::mpi::kAny;

constexpr size_t kMostChannels = 500'000;
// A program may wait only at its very end for a receive that it posted at its start.
constexpr size_t kMostHeld = 500'000;

}  // namespace

MessageOrder::Channel& MessageOrder::channel(Pattern pattern) {
  const uint64_t key = uint64_t{static_cast<uint32_t>(pattern.peer)} << 32 | static_cast<uint32_t>(pattern.tag);
  if (latest_.second != nullptr && latest_.first == key) return *latest_.second;
  // So many come of a new tag for each step, and such a channel is never used again.
  if (channels_.size() >= kMostChannels && channels_.size() % (kMostChannels / 2) == 0 && !channels_.contains(key)) {
    overflowed_ = true;
    std::erase_if(channels_, [&](const auto& entry) {
      const Channel& old = entry.second;
      return old.slots.empty() && old.sent + old.received < 16 && !behind_wildcards_.contains(&old);
    });
  }
  latest_ = {key, &channels_[key]};
  return *latest_.second;
}

int64_t MessageOrder::send(Pattern to) { return channel(to).sent++; }

int64_t MessageOrder::post(Pattern pattern) {
  if (pattern.is_wild()) {
    wildcards_.emplace_hint(wildcards_.end(), ++last_ticket_, pattern);
  } else {
    channel(pattern).slots.emplace_back() = {++last_ticket_, Slot::kPosted, {}};
  }
  return last_ticket_;
}

bool MessageOrder::waits_for_wildcard(const Slot& slot) const {
  const Pattern& from = slot.receipt.from;
  for (const auto& [ticket, wild] : wildcards_) {
    if (ticket > slot.ticket) break;
    if ((wild.peer == kAny || wild.peer == from.peer) && (wild.tag == kAny || wild.tag == from.tag)) return true;
  }
  return false;
}

// If it is forced, a receive that is still posted is taken to have matched: a later one that has could not pass it.
void MessageOrder::release(Channel& channel, Receipts& numbered, bool forced) {
  std::vector<Slot>& slots = channel.slots;
  size_t end = slots.size();
  while (forced && end > channel.first && slots[end - 1].state != Slot::kCompleted) --end;
  for (; channel.first < end; ++channel.first) {
    Slot& slot = slots[channel.first];
    if (slot.state == Slot::kCancelled) continue;
    if (!forced && slot.state == Slot::kPosted) break;
    if (!forced && waits_for_wildcard(slot)) {
      behind_wildcards_.insert(&channel);
      break;
    }
    slot.receipt.sequence = channel.received++;
    if (slot.state != Slot::kCompleted) continue;
    numbered.push_back(slot.receipt);
    --held_;
  }
  if (2 * channel.first >= slots.size())
    slots.erase(slots.begin(), slots.begin() + static_cast<ptrdiff_t>(std::exchange(channel.first, 0)));
}

void MessageOrder::settle_wildcard(int64_t ticket, Receipts& numbered) {
  wildcards_.erase(ticket);
  for (Channel* blocked : std::exchange(behind_wildcards_, {})) release(*blocked, numbered);
}

void MessageOrder::complete(Pattern posted, int64_t ticket, const Receipt& receipt, Receipts& numbered) {
  Channel& own = channel(receipt.from);
  const auto first = own.slots.begin() + static_cast<ptrdiff_t>(own.first);
  const auto place = std::ranges::lower_bound(first, own.slots.end(), ticket, {}, &Slot::ticket);
  if (place != own.slots.end() && place->ticket == ticket) {
    *place = {ticket, Slot::kCompleted, receipt};
  } else if (posted.is_wild()) {
    own.slots.insert(place, {ticket, Slot::kCompleted, receipt});
  } else {
    return;  // flush() has counted it
  }
  ++held_;
  if (posted.is_wild()) settle_wildcard(ticket, numbered);
  release(own, numbered);
  if (held_ > kMostHeld) flush(numbered);
}

void MessageOrder::cancel(Pattern posted, int64_t ticket, Receipts& numbered) {
  if (posted.is_wild()) return settle_wildcard(ticket, numbered);
  Channel& own = channel(posted);
  const auto place = std::ranges::lower_bound(own.slots, ticket, {}, &Slot::ticket);
  if (place != own.slots.end() && place->ticket == ticket) place->state = Slot::kCancelled;
  release(own, numbered);
}

void MessageOrder::receive(const Receipt& receipt, Receipts& numbered) {
  Channel& own = channel(receipt.from);
  if (!own.slots.empty() || !wildcards_.empty()) return complete(receipt.from, post(receipt.from), receipt, numbered);
  numbered.emplace_back(receipt).sequence = own.received++;
}

void MessageOrder::flush(Receipts& numbered) {
  if (held_ == 0) return;
  for (auto& [key, each] : channels_) release(each, numbered, true);
}

}  // namespace warpglass::record
