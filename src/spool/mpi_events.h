// The details of --trace mpi. Each follows the end of its call's region, and so has that time; `start` is the call's.
// Handles are the MPI library's own, and ranks are those of the communicator.
#pragma once

#include <array>
#include <cstdint>
#include <variant>

namespace warpglass::spool::mpi {

using Handle = uint64_t;

constexpr int32_t kAny = -1;      // source or tag
constexpr int32_t kNoRank = -2;   // as a root; or a member from outside MPI_COMM_WORLD
constexpr int32_t kOwnRank = -3;  // as the root on an intercommunicator

enum class Mode : uint8_t { kBlocking, kNonBlocking, kPersistent };

// Text: the library's version.
struct Initialised {
  int64_t job;
  int32_t rank;
  int32_t size;
  Handle world;
  Handle self;
};

// Text: the library's file.
struct Unsupported {};

struct Finalised {};

// This one comes before its call.
struct Aborting {
  int32_t code;
};

// Text: world ranks, as int32_t, for the thread's next Created.
struct Members {};

// Text: the function.
struct Created {
  Handle communicator;
  Handle parent;       // 0 unless all its members have that one
  int32_t local_size;  // of the members, the rest being the remote group; 0 for those of the parent
};

// Text: the name.
struct Renamed {
  Handle communicator;
};

// This one too comes before its call, after which another thread may get the handle.
struct Freed {
  Handle communicator;
};

// Text: the name.
struct TypeNamed {
  Handle type;
};

struct Send {
  int64_t start;
  Handle communicator;
  Handle request;
  int64_t bytes;
  int32_t peer;
  int32_t tag;
  Mode mode;
};

// A receive that is not over when its call returns. A matching probe is one, with the message as its request.
struct Posted {
  Handle communicator;
  Handle request;
  int32_t peer;
  int32_t tag;
  Mode mode;
};

struct Status {
  int64_t bytes;  // negative if it was cancelled
  int32_t peer;
  int32_t tag;
};

struct Received {
  int64_t start;
  Handle communicator;
  Status status;
};

// Of any request: only for a receive does the status mean anything.
struct Completed {
  int64_t start;
  Handle request;
  Status status;
  bool is_test;
};

// MPI_Imrecv.
struct Claimed {
  Handle message;
  Handle request;
};

struct Activated {
  int64_t start;
  Handle request;
};

// Before its call.
struct Released {
  Handle request;
};

using OperationName = std::array<char, 23>;  // ended by NUL

struct Collective {
  int64_t start;
  Handle communicator;
  Handle request;
  Handle type;  // 0 if it has none, or several
  int64_t input_bytes;
  int64_t output_bytes;
  int32_t root;
  Mode mode;
  OperationName operation;
};

// Another call that all ranks of a communicator make. Text: the function.
struct Joint {
  enum On : uint8_t { kCommunicator, kWindow, kFile };

  int64_t start;
  Handle communicator;  // 0 for a window or file that was made before
  Handle object;
  Handle request;  // 0 if it blocks
  On on;
  bool frees;
};

using AnyDetail =
    std::variant<Initialised, Unsupported, Finalised, Aborting, Members, Created, Renamed, Freed, TypeNamed, Send,
                 Posted, Received, Completed, Claimed, Activated, Released, Collective, Joint>;

template <class Body>
constexpr uint32_t kDetailType = AnyDetail(std::in_place_type<Body>).index();

}  // namespace warpglass::spool::mpi
