#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "record/drain/context.h"
#include "record/mpi/message_order.h"
#include "spool/mpi_events.h"

namespace warpglass::record {

struct Communicator {
  // World ranks, the same on all of them: an intercommunicator has its two groups in the order of their first members.
  struct Members {
    std::vector<int64_t> ranks;
    std::string text;
    size_t first_group = 0;  // 0 unless it is an intercommunicator
    std::span<const int64_t> peers;
    size_t own_place = 0;
  };

  int64_t number = 0;
  std::string name;
  std::shared_ptr<const Members> members;
  bool listed = false;
  int64_t collectives = 0;
  int64_t joint_calls = 0;
  int64_t objects = 0;  // windows and files
  MessageOrder order;
  std::map<uint64_t, int64_t> children;  // how many it has had, by a hash of their members

  // kNull if it is outside the world.
  int64_t world_rank(int32_t peer) const {
    return peer >= 0 && peer < std::ssize(members->peers) && members->peers[peer] >= 0 ? members->peers[peer]
                                                                                       : report::kNull;
  }
};
using CommunicatorRef = std::shared_ptr<Communicator>;

// One process's communicators. Their ranks agree on each one's number without a word between them: it is a hash of the
// parent's, of the members, and of how many such the parent has had.
class Communicators {
 public:
  explicit Communicators(ProcessContext& context) : context_(context) {}

  void begin(const spool::mpi::Initialised& initialised);
  void add_members(int32_t thread, std::string_view bytes);
  void create(const spool::mpi::Created& created, int32_t thread, std::string_view function);
  void rename(spool::mpi::Handle handle, std::string_view name);
  void free(spool::mpi::Handle handle);

  // Null if it is unknown. It lasts until the next change.
  const CommunicatorRef& find(spool::mpi::Handle handle) {
    return latest_ != nullptr && latest_->first == handle ? latest_->second : look_up(handle);
  }

 private:
  const CommunicatorRef& look_up(spool::mpi::Handle handle);
  std::shared_ptr<const Communicator::Members> arrange(std::vector<int64_t> ranks, size_t local_size) const;
  Communicator& add(spool::mpi::Handle handle, Communicator& parent, std::string_view name,
                    std::shared_ptr<const Communicator::Members> members);
  void list(Communicator& communicator);

  ProcessContext& context_;
  int64_t rank_ = 0;
  Communicator no_parent_;
  std::unordered_map<spool::mpi::Handle, CommunicatorRef> by_handle_;
  const std::pair<const spool::mpi::Handle, CommunicatorRef>* latest_ = nullptr;
  std::map<int32_t, std::vector<int64_t>> coming_members_;  // by thread
  size_t listed_ = 0;
};

}  // namespace warpglass::record
