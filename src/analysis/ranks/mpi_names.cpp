#include "analysis/ranks/mpi_names.h"

#include <algorithm>

namespace warpglass::analysis::ranks {

MpiRole role_of(std::string_view call) {
  if (!call.starts_with("MPI_")) return MpiRole::kOther;
  call.remove_prefix(4);
  if (call.ends_with("_c")) call.remove_suffix(2);
  using Names = std::initializer_list<std::string_view>;
  const auto is = [&](Names names) { return std::ranges::count(names, call) > 0; };
  const auto begins = [&](Names names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return call.starts_with(name); });
  };
  if (is({"Send", "Ssend", "Rsend", "Sendrecv", "Sendrecv_replace"})) return MpiRole::kSend;
  if (is({"Wait", "Waitall", "Waitany", "Waitsome"})) return MpiRole::kWait;
  if (is({"Probe", "Mprobe"})) return MpiRole::kProbe;
  if (is({"Test", "Testall", "Testany", "Testsome", "Win_test", "Parrived"})) return MpiRole::kTest;
  if (is({"Iprobe", "Improbe", "Request_get_status"})) return MpiRole::kProbingTest;
  const bool is_joint =
      begins({"Comm_dup", "Comm_idup", "Comm_split", "Comm_create_from", "Dist_graph_create", "Intercomm_",
              "Win_allocate", "File_set_"}) ||
      is({"Comm_create", "Cart_create", "Cart_sub", "Graph_create", "Win_create", "Win_create_dynamic", "Win_fence",
          "Win_free", "File_open", "File_close", "File_sync", "File_preallocate", "File_seek_shared"}) ||
      (begins({"File_"}) && (call.find("_all") != call.npos || call.find("_ordered") != call.npos));
  return is_joint && call != "File_set_errhandler" ? MpiRole::kJoint : MpiRole::kOther;
}

}  // namespace warpglass::analysis::ranks
