// The MPI functions that are recorded, and what their arguments are.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "spool/mpi_events.h"

namespace warpglass::collect::mpi {

using spool::mpi::Mode;

enum class Kind : uint8_t {
  kPlain,
  kExchange,  // a send, a receive or both
  kMatchingProbe,
  kMatchedReceive,
  kCompletion,
  kStart,
  kFreeRequest,
  kTransfer,  // one-sided, or to a file
  kJoint,     // any other that all ranks of a window or file make
  kJointTransfer,
  kCreate,
  kCreateAmongMembers,  // the parent's other ranks do not call it
  kDuplicate,
  kRename,
  kFree,
  kFinalize,
  kAbort,
  // Collectives, from here on.
  kBarrier,
  kBroadcast,
  kReduce,
  kAllReduce,
  kExclusiveScan,
  kReduceScatter,
  kGather,
  kScatter,
  kAllGather,
  kAllToAll,
};

// A signature has a letter for each argument. Lower case is for what is sent, and upper case for what is received.
//
//   b B  buffer      n N  count     v V  counts      t T  datatype    w W  datatypes     p P  peer     g G  tag
//   c    communicator               k    where one is returned        o    root          x    text, or a code
//   q    where a request is returned    R  requests    m  message     f    flag
//   u    status      U    statuses  i    index       I    indices     O    how many      .    anything else
//   y    window      z    file      Y Z  where one is returned or freed
enum Forms : uint8_t {
  kAlone = 0,
  kLarge = 1,     // it has a form with _c, whose counts have 64 bits
  kRequests = 2,  // and forms with I and with _init
  kAllForms = kLarge | kRequests,
};

struct Family {
  std::string_view name;
  Kind kind;
  std::string_view signature;
  Forms forms = kAlone;
};

// clang-format off
inline constexpr auto kFamilies = [] {
  using enum Kind;
  return std::to_array<Family>({
    {"Send", kExchange, ".ntpgc", kAllForms}, {"Bsend", kExchange, ".ntpgc", kAllForms},
    {"Ssend", kExchange, ".ntpgc", kAllForms}, {"Rsend", kExchange, ".ntpgc", kAllForms},
    {"Recv", kExchange, "...PGcu", kAllForms},
    {"Sendrecv", kExchange, ".ntpg...PGcu", kAllForms}, {"Sendrecv_replace", kExchange, ".ntpgPGcu", kAllForms},
    {"Probe", kPlain, "...."}, {"Iprobe", kPlain, "....."},
    {"Mprobe", kMatchingProbe, "..cmu"}, {"Improbe", kMatchingProbe, "..cfmu"},
    {"Mrecv", kMatchedReceive, "...mu", kAllForms},
    {"Wait", kCompletion, "Ru"}, {"Test", kCompletion, "Rfu"},
    {"Waitall", kCompletion, "nRU"}, {"Testall", kCompletion, "nRfU"},
    {"Waitany", kCompletion, "nRiu"}, {"Testany", kCompletion, "nRifu"},
    {"Waitsome", kCompletion, "nROIU"}, {"Testsome", kCompletion, "nROIU"},
    {"Start", kStart, "R"}, {"Startall", kStart, "nR"}, {"Request_free", kFreeRequest, "R"},
    {"Cancel", kPlain, "."}, {"Request_get_status", kPlain, "..."}, {"Buffer_detach", kPlain, "..", kLarge},
    {"Psend_init", kPlain, "........."}, {"Precv_init", kPlain, "........."}, {"Pready", kPlain, ".."},
    {"Pready_range", kPlain, "..."}, {"Pready_list", kPlain, "..."}, {"Parrived", kPlain, "..."},

    {"Barrier", kBarrier, "c", kRequests}, {"Bcast", kBroadcast, ".ntoc", kAllForms},
    {"Reduce", kReduce, "..nt.oc", kAllForms}, {"Allreduce", kAllReduce, "..nt.c", kAllForms},
    {"Scan", kAllReduce, "..nt.c", kAllForms}, {"Exscan", kExclusiveScan, "..nt.c", kAllForms},
    {"Reduce_scatter", kReduceScatter, "..vt.c", kAllForms},
    {"Reduce_scatter_block", kReduceScatter, "..nt.c", kAllForms},
    {"Gather", kGather, "bntBNToc", kAllForms}, {"Gatherv", kGather, "bntBV.Toc", kAllForms},
    {"Scatter", kScatter, "bntBNToc", kAllForms}, {"Scatterv", kScatter, "bv.tBNToc", kAllForms},
    {"Allgather", kAllGather, "bntBNTc", kAllForms}, {"Allgatherv", kAllGather, "bntBV.Tc", kAllForms},
    {"Alltoall", kAllToAll, "bntBNTc", kAllForms}, {"Alltoallv", kAllToAll, "bv.tBV.Tc", kAllForms},
    {"Alltoallw", kAllToAll, "bv.wBV.Wc", kAllForms},
    {"Neighbor_allgather", kAllGather, "bntBNTc", kAllForms},
    {"Neighbor_allgatherv", kAllGather, "bntBV.Tc", kAllForms},
    {"Neighbor_alltoall", kAllToAll, "bntBNTc", kAllForms},
    {"Neighbor_alltoallv", kAllToAll, "bv.tBV.Tc", kAllForms},
    {"Neighbor_alltoallw", kAllToAll, "bv.wBV.Wc", kAllForms},

    {"Comm_dup", kDuplicate, "ck"}, {"Comm_dup_with_info", kDuplicate, "c.k"},
    {"Comm_idup", kDuplicate, "ckq"}, {"Comm_idup_with_info", kDuplicate, "c.kq"},
    {"Comm_create", kCreate, "c.k"}, {"Comm_create_group", kCreateAmongMembers, "c..k"},
    {"Comm_split", kCreate, "c..k"}, {"Comm_split_type", kCreate, "c...k"},
    {"Cart_create", kCreate, "c....k"}, {"Cart_sub", kCreate, "c.k"}, {"Graph_create", kCreate, "c....k"},
    {"Dist_graph_create", kCreate, "c.......k"}, {"Dist_graph_create_adjacent", kCreate, "c........k"},
    {"Intercomm_create", kCreate, ".....k"}, {"Intercomm_merge", kCreate, "c.k"},
    {"Comm_create_from_group", kCreate, "....k"}, {"Intercomm_create_from_groups", kCreate, ".......k"},
    {"Comm_accept", kCreate, "....k"}, {"Comm_connect", kCreate, "....k"}, {"Comm_join", kCreate, ".k"},
    {"Comm_spawn", kCreate, "......k."}, {"Comm_spawn_multiple", kCreate, ".......k."},
    {"Comm_set_name", kRename, "cx"}, {"Comm_free", kFree, "k"}, {"Comm_disconnect", kFree, "k"},

    {"Put", kTransfer, ".ntp....", kLarge}, {"Get", kTransfer, ".ntp....", kLarge},
    {"Rput", kTransfer, ".ntp.....", kLarge}, {"Rget", kTransfer, ".ntp.....", kLarge},
    {"Accumulate", kTransfer, ".ntp.....", kLarge}, {"Raccumulate", kTransfer, ".ntp......", kLarge},
    {"Get_accumulate", kTransfer, "....ntp.....", kLarge}, {"Rget_accumulate", kTransfer, "....ntp......", kLarge},
    {"Fetch_and_op", kTransfer, "..tp..."}, {"Compare_and_swap", kTransfer, "...tp.."},
    {"Win_create", kJoint, "....cY", kLarge}, {"Win_allocate", kJoint, "...c.Y", kLarge},
    {"Win_allocate_shared", kJoint, "...c.Y", kLarge}, {"Win_create_dynamic", kJoint, ".cY"},
    {"Win_attach", kPlain, "..."}, {"Win_detach", kPlain, ".."}, {"Win_free", kJoint, "Y"},
    {"Win_set_info", kJoint, "y."}, {"Win_fence", kJoint, ".y"}, {"Win_sync", kPlain, "."},
    {"Win_start", kPlain, "..."}, {"Win_complete", kPlain, "."}, {"Win_post", kPlain, "..."},
    {"Win_wait", kPlain, "."}, {"Win_test", kPlain, ".."},
    {"Win_lock", kPlain, "...."}, {"Win_unlock", kPlain, ".."},
    {"Win_lock_all", kPlain, ".."}, {"Win_unlock_all", kPlain, "."},
    {"Win_flush", kPlain, ".."}, {"Win_flush_all", kPlain, "."},
    {"Win_flush_local", kPlain, ".."}, {"Win_flush_local_all", kPlain, "."},

    {"File_open", kJoint, "c...Z"}, {"File_close", kJoint, "Z"}, {"File_delete", kPlain, ".."},
    {"File_set_size", kJoint, "z."}, {"File_preallocate", kJoint, "z."}, {"File_set_info", kJoint, "z."},
    {"File_set_view", kJoint, "z....."}, {"File_set_atomicity", kJoint, "z."}, {"File_sync", kJoint, "z"},
    {"File_seek", kPlain, "..."}, {"File_seek_shared", kJoint, "z.."}, {"File_get_position_shared", kPlain, ".."},
    {"File_read", kTransfer, "..ntu", kLarge}, {"File_write", kTransfer, "..nt.", kLarge},
    {"File_read_all", kJointTransfer, "z.ntu", kLarge}, {"File_write_all", kJointTransfer, "z.nt.", kLarge},
    {"File_read_shared", kTransfer, "..ntu", kLarge}, {"File_write_shared", kTransfer, "..nt.", kLarge},
    {"File_read_ordered", kJointTransfer, "z.ntu", kLarge}, {"File_write_ordered", kJointTransfer, "z.nt.", kLarge},
    {"File_read_at", kTransfer, "...ntu", kLarge}, {"File_write_at", kTransfer, "...nt.", kLarge},
    {"File_read_at_all", kJointTransfer, "z..ntu", kLarge}, {"File_write_at_all", kJointTransfer, "z..nt.", kLarge},
    {"File_iread", kTransfer, "..nt.", kLarge}, {"File_iwrite", kTransfer, "..nt.", kLarge},
    {"File_iread_all", kJointTransfer, "z.ntq", kLarge}, {"File_iwrite_all", kJointTransfer, "z.ntq", kLarge},
    {"File_iread_shared", kTransfer, "..nt.", kLarge}, {"File_iwrite_shared", kTransfer, "..nt.", kLarge},
    {"File_iread_at", kTransfer, "...nt.", kLarge}, {"File_iwrite_at", kTransfer, "...nt.", kLarge},
    {"File_iread_at_all", kJointTransfer, "z..ntq", kLarge}, {"File_iwrite_at_all", kJointTransfer, "z..ntq", kLarge},
    {"File_read_all_begin", kJointTransfer, "z.nt", kLarge}, {"File_write_all_begin", kJointTransfer, "z.nt", kLarge},
    {"File_read_ordered_begin", kJointTransfer, "z.nt", kLarge},
    {"File_write_ordered_begin", kJointTransfer, "z.nt", kLarge},
    {"File_read_at_all_begin", kJointTransfer, "z..nt", kLarge},
    {"File_write_at_all_begin", kJointTransfer, "z..nt", kLarge},
    {"File_read_all_end", kJoint, "z.."}, {"File_write_all_end", kJoint, "z.."},
    {"File_read_ordered_end", kJoint, "z.."}, {"File_write_ordered_end", kJoint, "z.."},
    {"File_read_at_all_end", kJoint, "z.."}, {"File_write_at_all_end", kJoint, "z.."},

    {"Finalize", kFinalize, ""}, {"Abort", kAbort, ".x"},
  });
}();
// clang-format on

constexpr size_t kMostArguments = 13;

// One form of a family. The forms with a request have it in place of any status, and persistent collectives have an
// info before it. Not every library has every form, nor does MPI.
struct Form {
  const Family* family = nullptr;
  Mode mode = Mode::kBlocking;
  bool large = false;

  constexpr bool is_collective() const { return family->kind >= Kind::kBarrier; }
  constexpr size_t arity() const {
    if (mode == Mode::kBlocking) return family->signature.size();
    return family->signature.size() + (family->signature.ends_with('u') ? 0 : 1) +
           (mode == Mode::kPersistent && is_collective() ? 1 : 0);
  }
};

template <class Visit>
constexpr void for_each_form(Visit visit) {
  for (const Family& family : kFamilies) {
    for (const Mode mode : {Mode::kBlocking, Mode::kNonBlocking, Mode::kPersistent}) {
      if (mode != Mode::kBlocking && (family.forms & kRequests) == 0) continue;
      visit(Form{&family, mode, false});
      if ((family.forms & kLarge) != 0) visit(Form{&family, mode, true});
    }
  }
}

constexpr auto kForms = [] {
  constexpr size_t kCount = [] {
    size_t count = 0;
    for_each_form([&](const Form&) { ++count; });
    return count;
  }();
  std::array<Form, kCount> forms{};
  size_t count = 0;
  for_each_form([&](const Form& form) { forms[count++] = form; });
  return forms;
}();
static_assert(std::ranges::max(kForms, {}, &Form::arity).arity() == kMostArguments);

}  // namespace warpglass::collect::mpi
