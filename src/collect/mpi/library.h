// The MPI library in this process. Its ABI is written down here, so that no MPI is needed to build Warpglass.
//
// On x86-64 and AArch64 every argument of the recorded functions travels as a whole word, whichever the ABI. The ABIs
// differ in the size of a handle, in the layout of a status, and in their constants.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "spool/mpi_events.h"

namespace warpglass::collect::mpi {

using spool::mpi::Handle;
using Word = uintptr_t;

template <class T>
T* pointer(Word word) {
  return reinterpret_cast<T*>(word);
}

struct Library {
  // False if there is none, or its ABI is neither Open MPI's nor MPICH's. MPI must have been initialised.
  bool open();
  // One of its own functions, or null.
  void* find(const std::string& name) const;

  Handle handle(Word word) const { return open_mpi ? word : static_cast<uint32_t>(word); }
  Handle handle_at(Word array, size_t index = 0) const {
    return open_mpi ? pointer<Word>(array)[index] : pointer<uint32_t>(array)[index];
  }

  static constexpr size_t kLargestStatus = 24;
  size_t status_size() const { return open_mpi ? kLargestStatus : 20; }
  bool is_ignored_status(Word status) const { return status == (open_mpi ? 0 : 1); }
  int64_t bytes_in_status(Word status) const {
    const auto field = [&](size_t index) { return uint64_t{pointer<const uint32_t>(status)[index]}; };
    return static_cast<int64_t>(open_mpi ? field(4) | field(5) << 32 : field(0) | (field(1) >> 1) << 32);
  }
  spool::mpi::Status status_at(Word array, size_t index = 0) const {
    const Word status = array + index * status_size();
    const auto* fields = pointer<const int32_t>(status);
    if (open_mpi) return {fields[3] != 0 ? -1 : bytes_in_status(status), fields[0], fields[1]};
    return {(fields[1] & 1) != 0 ? -1 : bytes_in_status(status), fields[2], fields[3]};
  }
  int32_t error_at(Word array, size_t index) const {
    return pointer<const int32_t>(array + index * status_size())[open_mpi ? 2 : 4];
  }
  bool is_error_in_status(int result) const;
  bool is_pending(int error) const;
  // A receive that is too short for its message fails, but takes it.
  bool is_truncation(int result) const;

  int32_t any_source() const { return open_mpi ? -1 : -2; }
  int32_t no_process() const { return open_mpi ? -2 : -1; }
  int32_t this_root() const { return open_mpi ? -4 : -3; }
  bool is_in_place(Word buffer) const { return buffer == (open_mpi ? 1 : ~Word{0}); }

  // These ask the library, so they take only handles that it has just accepted.
  int64_t bytes(int64_t count, Handle type) const {
    int64_t size = 0;
    return count > 0 && type_size(type, &size) == 0 ? count * size : 0;
  }
  std::string type_name(Handle type) const;
  int32_t rank(Handle communicator) const { return ask(comm_rank, communicator); }
  int32_t size(Handle communicator) const { return ask(comm_size, communicator); }
  // 0 unless it is an intercommunicator.
  int32_t remote_size(Handle communicator) const {
    return ask(comm_test_inter, communicator) == 0 ? 0 : ask(comm_remote_size, communicator);
  }
  struct Degrees {
    int32_t in = 0;
    int32_t out = 0;
    uint64_t absent = 0;  // a bit for each that is MPI_PROC_NULL, past the edge of a grid
  };
  Degrees neighbours(Handle communicator) const;
  // World ranks: the local group's, then any remote one's.
  std::vector<int32_t> members(Handle communicator) const;

  using Question = int(Handle, int32_t*);
  static int32_t ask(Question* question, Handle communicator) {
    int32_t answer = 0;
    question(communicator, &answer);
    return answer;
  }

  void* loaded = nullptr;
  bool open_mpi = false;
  Handle world = 0;
  Handle self = 0;
  Handle no_communicator = 0;
  Handle no_request = 0;
  int (*type_size)(Handle, int64_t*) = nullptr;
  Question* comm_rank = nullptr;
  Question* comm_size = nullptr;
  Question* comm_test_inter = nullptr;
  Question* comm_remote_size = nullptr;
  int (*type_get_name)(Handle, char*, int*) = nullptr;
  Question* topo_test = nullptr;
  Question* cartdim_get = nullptr;
  int (*cart_shift)(Handle, int, int, int32_t*, int32_t*) = nullptr;
  int (*graph_neighbors_count)(Handle, int, int32_t*) = nullptr;
  int (*dist_graph_neighbors_count)(Handle, int32_t*, int32_t*, int32_t*) = nullptr;
  const char* file = "";

  // The first line of what it says of itself.
  std::string version() const;
};

extern constinit Library library;

}  // namespace warpglass::collect::mpi
