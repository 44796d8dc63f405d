// Only the arguments that MPI calls significant on this rank are looked at: the others may hold anything.
#include <bit>

#include "collect/mpi/call.h"

namespace warpglass::collect::mpi {
namespace {

// The arguments that describe what is sent, or what is received.
class Side {
 public:
  Side(const Call& call, bool sent)
      : call_(call),
        buffer_(sent ? 'b' : 'B'),
        count_(sent ? 'n' : 'N'),
        counts_(sent ? 'v' : 'V'),
        type_(sent ? 't' : 'T'),
        types_(sent ? 'w' : 'W') {}

  bool in_place() const { return library.is_in_place(call_[buffer_]); }
  Handle type() const { return call_.has(type_) ? call_.handle(type_) : 0; }

  int64_t block(int32_t index = 0) const {
    return library.bytes(call_.has(counts_) ? call_.count_at(counts_, index) : call_.count(count_),
                         call_.has(types_) ? call_.handle_at(types_, index) : type());
  }

  // But for those whose bits are `absent`.
  int64_t blocks(int32_t count, uint64_t absent = 0) const {
    if (!call_.has(counts_)) return count == 0 ? 0 : (count - std::popcount(absent)) * block();
    int64_t sum = 0;
    for (int32_t i = 0; i < count; ++i, absent >>= 1) {
      if ((absent & 1) == 0) sum += call_.has(types_) ? block(i) : call_.count_at(counts_, i);
    }
    return call_.has(types_) ? sum : library.bytes(sum, type());
  }

 private:
  const Call& call_;
  char buffer_, count_, counts_, type_, types_;
};

struct Flow {
  int64_t input = 0;
  int64_t output = 0;
  Handle type = 0;
};

// On an intercommunicator the root only gives or takes, and the rest of its group does nothing.
Flow measure_rooted(const Call& call, int32_t& root) {
  const Handle communicator = call.handle('c');
  const int32_t remote_size = library.remote_size(communicator);
  root = call.number('o');
  const bool is_root = remote_size > 0 ? root == library.this_root() : root == library.rank(communicator);
  const bool is_member = remote_size == 0 || root >= 0;
  if (root < 0) root = is_root ? spool::mpi::kOwnRank : spool::mpi::kNoRank;
  if (!is_root && !is_member) return {};

  const Side sent(call, true);
  const Kind kind = call.function.kind;
  if (kind == Kind::kBroadcast) return {is_root ? sent.block() : 0, is_root ? 0 : sent.block(), sent.type()};
  if (kind == Kind::kReduce) return {is_member ? sent.block() : 0, is_root ? sent.block() : 0, sent.type()};

  const Side of_root(call, kind == Kind::kScatter);
  const Side of_each(call, kind == Kind::kGather);
  const int64_t all = is_root ? of_root.blocks(remote_size > 0 ? remote_size : library.size(communicator)) : 0;
  int64_t own = 0;
  if (is_member) own = is_root && of_each.in_place() ? of_root.block(root) : of_each.block();
  const Handle type = all > 0 ? of_root.type() : of_each.type();
  return kind == Kind::kGather ? Flow{own, all, type} : Flow{all, own, type};
}

Flow measure_exchange(const Call& call) {
  const Handle communicator = call.handle('c');
  Library::Degrees peers;
  if (call.function.among_neighbours) {
    peers = library.neighbours(communicator);
  } else {
    const int32_t remote_size = library.remote_size(communicator);
    peers.in = peers.out = remote_size > 0 ? remote_size : library.size(communicator);
  }
  const Side sent(call, true);
  const Side received(call, false);
  Flow flow{0, received.blocks(peers.in, peers.absent), received.type()};
  if (call.function.kind == Kind::kAllGather) {
    flow.input = sent.in_place() ? received.block(library.rank(communicator)) : sent.block();
  } else {
    flow.input = sent.in_place() ? flow.output : sent.blocks(peers.out, peers.absent);
  }
  if (flow.output == 0) flow.type = sent.type();
  return flow;
}

Flow measure_reduction(const Call& call) {
  const Side sent(call, true);
  const Kind kind = call.function.kind;
  if (kind == Kind::kReduceScatter) {
    const Handle communicator = call.handle('c');
    return {sent.blocks(library.size(communicator)), sent.block(library.rank(communicator)), sent.type()};
  }
  const int64_t bytes = sent.block();
  return {bytes, kind == Kind::kExclusiveScan && library.rank(call.handle('c')) == 0 ? 0 : bytes, sent.type()};
}

}  // namespace

spool::mpi::Collective measure_collective(const Call& call) {
  int32_t root = spool::mpi::kNoRank;
  Flow flow;
  if (call.has('o')) {
    flow = measure_rooted(call, root);
  } else if (call.has('B')) {
    flow = measure_exchange(call);
  } else if (call.function.kind != Kind::kBarrier) {
    flow = measure_reduction(call);
  }
  const bool typed = flow.input > 0 || flow.output > 0;
  return {.type = typed ? flow.type : 0, .input_bytes = flow.input, .output_bytes = flow.output, .root = root};
}

}  // namespace warpglass::collect::mpi
