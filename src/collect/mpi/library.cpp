#include "collect/mpi/library.h"

#include <algorithm>
#include <numeric>

#include "collect/mpi/loaded_symbol.h"

namespace warpglass::collect::mpi {
namespace {

template <class Function>
bool bind(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(library.find(name));
  return function != nullptr;
}

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  int (*function)(Arguments...) = nullptr;
  return bind(function, name) ? function(arguments...) : 1;
}

// The program may hold its own copy of the object, which the library then uses too.
Handle open_mpi_object(const char* name) {
  void* object = dlsym(RTLD_DEFAULT, name);
  return reinterpret_cast<Handle>(object != nullptr ? object : library.find(name));
}

std::string full_version() {
  std::string text(size_t{16} << 10, '\0');
  int size = 0;
  call("PMPI_Get_library_version", text.data(), &size);
  text.resize(std::strlen(text.c_str()));
  return text;
}

int error_class(int code) {
  call("PMPI_Error_class", code, &code);
  return code;
}

void add_members(const char* get_group, Handle communicator, int32_t count, std::vector<int32_t>& members) {
  std::vector<int32_t> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  members.resize(members.size() + count, spool::mpi::kNoRank);
  Handle group = 0;
  Handle world_group = 0;
  if (count == 0 || call(get_group, communicator, &group) != 0) return;
  if (call("PMPI_Comm_group", library.world, &world_group) == 0) {
    call("PMPI_Group_translate_ranks", group, count, ranks.data(), world_group, &members[members.size() - count]);
    call("PMPI_Group_free", &world_group);
  }
  call("PMPI_Group_free", &group);
}

}  // namespace

constinit Library library;

bool Library::open() {
  Dl_info found{};
  void* any_function = find_loaded_symbol("PMPI_Comm_rank");
  if (any_function == nullptr || dladdr(any_function, &found) == 0) return false;
  file = found.dli_fname;
  loaded = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  // MPI 5's own ABI is a third, whichever library implements it.
  if (loaded == nullptr || std::strstr(file, "libmpi_abi") != nullptr) return false;

  open_mpi = find("ompi_mpi_comm_world") != nullptr;
  if (open_mpi) {
    world = open_mpi_object("ompi_mpi_comm_world");
    self = open_mpi_object("ompi_mpi_comm_self");
    no_communicator = open_mpi_object("ompi_mpi_comm_null");
    no_request = open_mpi_object("ompi_request_null");
    dlerror();
  } else {
    const std::string text = full_version();
    const auto says = [&](const char* name) { return text.find(name) != std::string::npos; };
    if (!says("MPICH") && !says("MVAPICH") && !says("Intel(R) MPI")) return false;
    world = 0x44000000;
    self = 0x44000001;
    no_communicator = 0x04000000;
    no_request = 0x2c000000;
  }
  return bind(type_size, "PMPI_Type_size_x") && bind(comm_rank, "PMPI_Comm_rank") &&
         bind(comm_size, "PMPI_Comm_size") && bind(comm_test_inter, "PMPI_Comm_test_inter") &&
         bind(comm_remote_size, "PMPI_Comm_remote_size") && bind(type_get_name, "PMPI_Type_get_name") &&
         bind(topo_test, "PMPI_Topo_test") && bind(cartdim_get, "PMPI_Cartdim_get") &&
         bind(cart_shift, "PMPI_Cart_shift") && bind(graph_neighbors_count, "PMPI_Graph_neighbors_count") &&
         bind(dist_graph_neighbors_count, "PMPI_Dist_graph_neighbors_count");
}

void* Library::find(const std::string& name) const {
  void* found = dlsym(loaded, name.c_str());
  if (found == nullptr) dlerror();
  return found;
}

std::string Library::version() const {
  std::string text = full_version();
  text.resize(std::min(text.size(), text.find_first_of(",\n")));
  std::ranges::replace(text, '\t', ' ');
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; }).begin(), text.end());
  return text;
}

bool Library::is_error_in_status(int result) const { return error_class(result) == (open_mpi ? 18 : 17); }
bool Library::is_truncation(int result) const { return error_class(result) == (open_mpi ? 15 : 14); }
bool Library::is_pending(int error) const { return error != 0 && error_class(error) == (open_mpi ? 19 : 18); }

std::string Library::type_name(Handle type) const {
  std::array<char, 256> name{};
  int size = 0;
  type_get_name(type, name.data(), &size);
  return name.data();
}

Library::Degrees Library::neighbours(Handle communicator) const {
  constexpr int32_t kDistributedGraph = 3;
  const int32_t topology = ask(topo_test, communicator);
  Degrees degrees;
  if (topology == kDistributedGraph) {
    int32_t weighted = 0;
    dist_graph_neighbors_count(communicator, &degrees.in, &degrees.out, &weighted);
    return degrees;
  }
  if (topology == (open_mpi ? 1 : 2)) {
    degrees.in = 2 * ask(cartdim_get, communicator);
    for (int32_t at = 0; at < std::min(degrees.in, 64); at += 2) {
      int32_t below = 0;
      int32_t above = 0;
      cart_shift(communicator, at / 2, 1, &below, &above);
      degrees.absent |= (uint64_t{below == no_process() ? 1U : 0U} | (above == no_process() ? 2U : 0U)) << at;
    }
  } else {
    graph_neighbors_count(communicator, rank(communicator), &degrees.in);
  }
  return {degrees.in, degrees.in, degrees.absent};
}

std::vector<int32_t> Library::members(Handle communicator) const {
  std::vector<int32_t> members;
  add_members("PMPI_Comm_group", communicator, size(communicator), members);
  add_members("PMPI_Comm_remote_group", communicator, remote_size(communicator), members);
  for (int32_t& member : members) member = member < 0 ? spool::mpi::kNoRank : member;
  return members;
}

}  // namespace warpglass::collect::mpi
