#include "record/mpi/communicators.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/hash.h"
#include "report/rank_list.h"
#include "report/rank_tables.h"

namespace warpglass::record {
namespace {

using spool::mpi::Handle;

constexpr size_t kMostListed = 10'000;
constexpr size_t kMostMembers = size_t{1} << 24;

uint64_t hash_of(std::initializer_list<uint64_t> numbers) {
  return hash_bytes({reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(uint64_t)});
}

}  // namespace

std::shared_ptr<const Communicator::Members> Communicators::arrange(std::vector<int64_t> ranks,
                                                                    size_t local_size) const {
  const auto members = std::make_shared<Communicator::Members>();
  const size_t remote_size = ranks.size() - local_size;
  const bool remote_first = remote_size > 0 && ranks[local_size] < ranks[0];
  if (remote_first) std::rotate(ranks.begin(), ranks.begin() + static_cast<ptrdiff_t>(local_size), ranks.end());
  members->ranks = std::move(ranks);
  members->text = report::format_rank_list(members->ranks);
  members->own_place = std::ranges::find(members->ranks, rank_) - members->ranks.begin();
  members->peers = members->ranks;
  if (remote_size > 0) {
    members->first_group = remote_first ? remote_size : local_size;
    members->peers = remote_first ? members->peers.first(remote_size) : members->peers.last(remote_size);
  }
  return members;
}

Communicator& Communicators::add(Handle handle, Communicator& parent, std::string_view name,
                                 std::shared_ptr<const Communicator::Members> members) {
  const uint64_t kind = hash_bytes(members->text, members->first_group);
  const auto count = static_cast<uint64_t>(parent.children[kind]++);
  const auto added = std::make_shared<Communicator>();
  added->number = static_cast<int64_t>(hash_of({static_cast<uint64_t>(parent.number), kind, count}) >> 16);
  added->name = name;
  added->members = std::move(members);
  latest_ = nullptr;
  return *(by_handle_[handle] = added);
}

void Communicators::begin(const spool::mpi::Initialised& initialised) {
  rank_ = initialised.rank;
  no_parent_.number = -1;
  std::vector<int64_t> all(std::min<size_t>(initialised.size, kMostMembers));
  std::iota(all.begin(), all.end(), 0);
  const size_t size = all.size();
  Communicator& world = add(initialised.world, no_parent_, "MPI_COMM_WORLD", arrange(std::move(all), size));
  world.number = 0;
  list(world);
  add(initialised.self, no_parent_, "MPI_COMM_SELF", arrange({rank_}, 1));
}

void Communicators::add_members(int32_t thread, std::string_view bytes) {
  std::vector<int64_t>& members = coming_members_[thread];
  for (int32_t rank = 0; bytes.size() >= sizeof rank && members.size() < kMostMembers;
       bytes.remove_prefix(sizeof rank)) {
    std::memcpy(&rank, bytes.data(), sizeof rank);
    members.push_back(rank);
  }
}

void Communicators::create(const spool::mpi::Created& created, int32_t thread, std::string_view function) {
  std::vector<int64_t> ranks = std::move(coming_members_[thread]);
  coming_members_.erase(thread);
  const CommunicatorRef parent = find(created.parent);
  std::shared_ptr<const Communicator::Members> members = parent && created.local_size == 0 ? parent->members : nullptr;
  if (created.local_size > 0 && created.local_size <= std::ssize(ranks))
    members = arrange(std::move(ranks), created.local_size);
  if (!members) return free(created.communicator);
  list(add(created.communicator, parent ? *parent : no_parent_, function, std::move(members)));
}

void Communicators::rename(Handle handle, std::string_view name) {
  if (const CommunicatorRef& communicator = find(handle)) {
    communicator->name = name;
    list(*communicator);
  }
}

void Communicators::free(Handle handle) {
  latest_ = nullptr;
  by_handle_.erase(handle);
}

const CommunicatorRef& Communicators::look_up(Handle handle) {
  static const CommunicatorRef kUnknown;
  const auto found = by_handle_.find(handle);
  if (found == by_handle_.end()) return kUnknown;
  latest_ = &*found;
  if (!found->second->listed) list(*found->second);
  return found->second;
}

void Communicators::list(Communicator& communicator) {
  if (!std::exchange(communicator.listed, true) && ++listed_ == kMostListed + 1) {
    context_.router.note(context_.process, {"too_many_communicators",
                                            "communicators past a rank's first 10,000 are not in `communicators`; "
                                            "their messages and collectives are recorded",
                                            false});
  }
  if (listed_ > kMostListed) return;
  const Communicator::Members& members = *communicator.members;
  const bool of_one_job = std::ranges::min(members.ranks) >= 0;
  context_.router.define(report::Communicators::Row{
      communicator.number, communicator.name, std::ssize(members.ranks), of_one_job ? members.text : std::string_view(),
      members.first_group == 0 ? report::kNull : static_cast<int64_t>(members.first_group)});
}

}  // namespace warpglass::record
