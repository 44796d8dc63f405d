// MPI programs with known answers: `ranks SCENARIO [ARGUMENT]`. A message's size identifies it.
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

#define WORLD MPI_COMM_WORLD

static int rank, size;
static char out[4096], in[16][4096];

static void begin(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
}

static void send(int bytes, int tag) { MPI_Send(out, bytes, MPI_BYTE, 1, tag, WORLD); }
static void post(int slot, int source, int tag, MPI_Request* request) {
  MPI_Irecv(in[slot], sizeof in[slot], MPI_BYTE, source, tag, WORLD, request);
}

// A mark names the size of the message that the wait before it has got.
static void wait_and_mark(MPI_Request* request) {
  MPI_Status status;
  int bytes = 0;
  char name[16];
  MPI_Wait(request, &status);
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  snprintf(name, sizeof name, "%d", bytes);
  nvtxMarkA(name);
}

static void send_every_way(void) {
  MPI_Request requests[3];
  static char buffer[4096];
  for (int bytes = 1; bytes <= 4; ++bytes) send(bytes, 1);
  MPI_Ssend(out, 5, MPI_BYTE, 1, 2, WORLD);
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Bsend(out, 6, MPI_BYTE, 1, 3, WORLD);
  MPI_Isend(out, 7, MPI_BYTE, 1, 4, WORLD, &requests[0]);
  MPI_Issend(out, 2, MPI_INT, 1, 5, WORLD, &requests[1]);
  MPI_Isend(out, 99, MPI_BYTE, MPI_PROC_NULL, 5, WORLD, &requests[2]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Send_init(out, 9, MPI_BYTE, 1, 6, WORLD, &requests[0]);
  for (int i = 0; i < 3; ++i) {
    MPI_Start(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  send(10, 7);
  send(11, 7);
  for (int bytes = 12; bytes <= 16; ++bytes) send(bytes, bytes);
  MPI_Datatype strided;
  MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Send(out, 1, strided, 1, 8, WORLD);
  MPI_Type_free(&strided);
  for (int i = 0; i < 100; ++i) send(30, 9);
  send(40, 10);
  send(41, 10);
}

static void receive_every_way(void) {
  MPI_Request requests[100];
  // One is cancelled, and the rest complete against the order in which they match.
  post(0, 0, 99, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  post(0, MPI_ANY_SOURCE, MPI_ANY_TAG, &requests[0]);
  post(1, 0, 1, &requests[1]);
  post(2, MPI_ANY_SOURCE, 1, &requests[2]);
  post(3, 0, 1, &requests[3]);
  for (int i = 3; i >= 0; --i) wait_and_mark(&requests[i]);

  MPI_Recv(in[0], 64, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(in[0], 64, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 3; ++i) post(i, 0, 3 + i, &requests[i]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Recv_init(in[0], 64, MPI_BYTE, MPI_ANY_SOURCE, 6, WORLD, &requests[0]);
  for (int i = 0; i < 3; ++i) {
    MPI_Startall(1, requests);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  }
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);  // inactive
  MPI_Request_free(&requests[0]);

  MPI_Message first, second;
  int done = 0, index = 0, indices[2];
  MPI_Mprobe(0, 7, WORLD, &first, MPI_STATUS_IGNORE);
  while (!done) MPI_Improbe(MPI_ANY_SOURCE, 7, WORLD, &done, &second, MPI_STATUS_IGNORE);
  MPI_Imrecv(in[0], 64, MPI_BYTE, &second, &requests[0]);
  wait_and_mark(&requests[0]);
  MPI_Mrecv(in[0], 64, MPI_BYTE, &first, MPI_STATUS_IGNORE);

  requests[0] = MPI_REQUEST_NULL;
  post(0, 0, MPI_ANY_TAG, &requests[1]);
  MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  post(0, 0, MPI_ANY_TAG, &requests[1]);
  MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
  post(0, 0, MPI_ANY_TAG, &requests[1]);
  for (done = 0; !done;) MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
  post(0, 0, MPI_ANY_TAG, &requests[1]);
  for (done = 0; !done;) MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
  post(0, 0, MPI_ANY_TAG, &requests[1]);
  for (done = 0; !done;) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);

  MPI_Recv(in[0], 6, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 100; ++i) MPI_Irecv(&in[0][30 * i], 30, MPI_BYTE, MPI_ANY_SOURCE, 9, WORLD, &requests[i]);
  MPI_Waitall(100, requests, MPI_STATUSES_IGNORE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  REQUIRE(MPI_Recv(in[0], 8, MPI_BYTE, 0, 10, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  REQUIRE(MPI_Send(out, 1, MPI_BYTE, size, 0, WORLD) != MPI_SUCCESS);
  post(0, 0, 10, &requests[0]);
  wait_and_mark(&requests[0]);
}

// On two ranks.
static void messages(void) {
  begin();
  rank == 0 ? send_every_way() : receive_every_way();
  MPI_Sendrecv(out, 50 + rank, MPI_BYTE, 1 - rank, 11, in[0], 64, MPI_BYTE, 1 - rank, 11, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(out, 60, MPI_BYTE, 1 - rank, 12, MPI_ANY_SOURCE, 12, WORLD, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
  MPI_Request request;
  MPI_Isendrecv_c(out, 70, MPI_BYTE, 1 - rank, 13, in[0], 70, MPI_BYTE, 1 - rank, 13, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
  MPI_Finalize();
}

static void on_the_world(void) {
  const int counts[] = {1, 2, 3}, offsets[] = {0, 16, 32}, own[] = {rank + 1, rank + 1, rank + 1};
  const MPI_Datatype types[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE}, own_types[] = {types[rank], types[rank], types[rank]};
  const int ones[] = {1, 1, 1};
  MPI_Request request;
  MPI_Barrier(WORLD);
  MPI_Bcast(out, 5, MPI_INT, 1, WORLD);
  MPI_Reduce(out, in[0], 3, MPI_DOUBLE, MPI_SUM, 2, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, in[0], 2, MPI_INT, MPI_SUM, WORLD);
  MPI_Scan(out, in[0], 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Exscan(out, in[0], 1, MPI_INT, MPI_SUM, WORLD);
  // What does not count on a rank is invalid there.
  if (rank == 0) MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in[0], 2, MPI_INT, 0, WORLD);
  if (rank != 0) MPI_Gather(out, 2, MPI_INT, NULL, 7, MPI_DATATYPE_NULL, 0, WORLD);
  MPI_Gatherv(out, rank + 1, MPI_INT, in[0], rank == 0 ? counts : NULL, offsets, MPI_INT, 0, WORLD);
  MPI_Scatter(out, 2, rank == 1 ? MPI_INT : MPI_DATATYPE_NULL, in[0], 2, MPI_INT, 1, WORLD);
  MPI_Scatterv(out, rank == 1 ? counts : NULL, offsets, MPI_INT, in[0], rank + 1, MPI_INT, 1, WORLD);
  MPI_Allgather(out, 1, MPI_INT, in[0], 1, MPI_INT, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in[0], counts, offsets, MPI_INT, WORLD);
  MPI_Alltoall(out, 2, MPI_INT, in[0], 2, MPI_INT, WORLD);
  MPI_Alltoallv(out, counts, offsets, MPI_INT, in[0], own, offsets, MPI_INT, WORLD);
  MPI_Alltoallw(out, ones, offsets, types, in[0], ones, offsets, own_types, WORLD);
  MPI_Reduce_scatter(out, in[0], counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(out, in[0], 2, MPI_INT, MPI_SUM, WORLD);
  MPI_Iallreduce(out, in[0], 4, MPI_INT, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
  const MPI_Count large_counts[] = {1, 2, 3};
  const MPI_Aint large_offsets[] = {0, 16, 32};
  MPI_Allgatherv_c(out, rank + 1, MPI_INT, in[0], large_counts, large_offsets, MPI_INT, WORLD);
  MPI_Bcast_init(out, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 2; ++i) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
}

static void on_other_communicators(void) {
  MPI_Comm copy, half, bridge, ring;
  for (int i = 0; i < 2; ++i) {
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
  }
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Comm_set_name(half, rank % 2 == 0 ? "even" : "odd");
  if (rank == 2) MPI_Send(out, 1, MPI_BYTE, 1, 0, half);
  if (rank == 0) MPI_Recv(in[0], 1, MPI_BYTE, 0, 0, half, MPI_STATUS_IGNORE);
  MPI_Intercomm_create(half, 0, WORLD, rank == 1 ? 2 : 1, 0, &bridge);
  if (rank == 1) MPI_Send(out, 2, MPI_BYTE, 1, 0, bridge);
  if (rank == 0) MPI_Recv(in[0], 2, MPI_BYTE, MPI_ANY_SOURCE, 0, bridge, MPI_STATUS_IGNORE);
  MPI_Bcast(out, 3, MPI_BYTE, rank == 0 ? MPI_ROOT : rank == 2 ? MPI_PROC_NULL : 1, bridge);
  const int periodic = 1;
  MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &ring);
  MPI_Neighbor_allgather(out, 1, MPI_INT, in[0], 1, MPI_INT, ring);
}

static void windows_and_files(void) {
  MPI_Win window;
  MPI_File file;
  void* memory = NULL;
  MPI_Win_allocate(256, 1, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 3, MPI_INT, (rank + 1) % size, 0, 3, MPI_INT, window);
  MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
  MPI_Get(in[0], 4, MPI_INT, (rank + 1) % size, 64, 4, MPI_INT, window);
  MPI_Accumulate(out, 5, MPI_INT, 0, 128, 5, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 100 * rank, out, 25, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
  MPI_File_read_at(file, 100 * size - 30, in[0], 100, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

// On three ranks.
static void collectives(void) {
  begin();
  nvtxRangePushA("world");
  on_the_world();
  nvtxRangePop();
  on_other_communicators();
  windows_and_files();
  MPI_Finalize();
}

// Three ranks in a row, with MPI_PROC_NULL past both ends.
static void edges(void) {
  begin();
  MPI_Comm row;
  const int periodic = 0, counts[] = {1, 2}, mirrored[] = {2, 1}, places[] = {0, 8};
  MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &row);
  MPI_Neighbor_allgather(out, 1, MPI_INT, in[0], 1, MPI_INT, row);
  MPI_Neighbor_alltoallv(out, counts, places, MPI_INT, in[0], mirrored, places, MPI_INT, row);
  MPI_Finalize();
}

static void pass_around(int rounds, int pause_us) {
  for (int i = 0; i < rounds; ++i) {
    MPI_Sendrecv(out, 8, MPI_BYTE, (rank + 1) % size, 0, in[0], 8, MPI_BYTE, (rank + size - 1) % size, 0, WORLD,
                 MPI_STATUS_IGNORE);
    if (pause_us > 0) usleep(pause_us);
    if (i % 10 == 9) MPI_Barrier(WORLD);
  }
}

static void ring(void) {
  begin();
  pass_around((int)number_argument(), 2000);
  MPI_Finalize();
}

// After ten rounds rank 1 fails, once the others are waiting for it.
static void fail(int aborts) {
  begin();
  pass_around(10, 0);
  if (rank == 1) usleep(300000);
  if (rank == 1) aborts ? MPI_Abort(WORLD, 7) : raise(SIGKILL);
  MPI_Barrier(WORLD);
  MPI_Finalize();
}
static void abort_job(void) { fail(1); }
static void get_killed(void) { fail(0); }

// Leaves a message like the first of `ring` unreceived.
static void abort_early(void) {
  begin();
  if (rank == 0) send(8, 0);
  MPI_Barrier(WORLD);
  if (rank == 1) MPI_Abort(WORLD, 7);
  MPI_Barrier(WORLD);
}

// After ten rounds it waits to be ended.
static void hang(void) {
  begin();
  pass_around(10, 0);
  puts("waiting");
  fflush(stdout);
  pause();
}

static void* talk(void* numbers) {
  const int tag = __atomic_fetch_add((int*)numbers, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < 200; ++i) {
    MPI_Request requests[2];
    MPI_Irecv(in[tag], 256, MPI_BYTE, MPI_ANY_SOURCE, tag, WORLD, &requests[0]);
    MPI_Isend(out, i, MPI_BYTE, rank, tag, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

static void threads(void) {
  int provided = 0, next_tag = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  REQUIRE(provided == MPI_THREAD_MULTIPLE);
  MPI_Comm_rank(WORLD, &rank);
  on_threads(4, talk, &next_tag);
  MPI_Finalize();
}

// The program's own profiling layer.
int MPI_Rsend(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm communicator) {
  puts("wrapped");
  return PMPI_Rsend(buffer, count, type, peer, tag, communicator);
}

static void own_wrapper(void) {
  MPI_Request request;
  begin();
  post(0, rank, 0, &request);
  MPI_Rsend(out, 3, MPI_BYTE, rank, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Finalize();
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {
      SCENARIO(messages), SCENARIO(collectives), SCENARIO(ring),        SCENARIO(abort_job), SCENARIO(get_killed),
      SCENARIO(threads),  SCENARIO(own_wrapper), SCENARIO(abort_early), SCENARIO(hang),      SCENARIO(edges)};
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
