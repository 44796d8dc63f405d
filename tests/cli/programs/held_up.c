// On three ranks, of which rank 2 is slow. It holds up rank 1, for which rank 0 then waits in a receive.
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

#define WORLD MPI_COMM_WORLD

enum { kHeld = 1, kSlow = 2, kReadyTag = 1, kLateUs = 250000, kLarge = 1 << 18 };

static int rank;
static char buffer[kLarge];
static MPI_Request request;
static MPI_Comm pair;  // of ranks 1 and 2
static MPI_Win window;
static MPI_File file;

// The delay starts once the others are about to wait, however late a busy host runs them. PMPI calls are not recorded.
static void tell_slow_rank(void) { PMPI_Send(NULL, 0, MPI_BYTE, kSlow, kReadyTag, WORLD); }
static void hear_from(int peer) { PMPI_Recv(NULL, 0, MPI_BYTE, peer, kReadyTag, WORLD, MPI_STATUS_IGNORE); }
static void be_late(void) {
  if (rank == kHeld) tell_slow_rank();
  if (rank == kSlow) hear_from(kHeld), usleep(kLateUs);
}
static void send(int bytes, int peer) { MPI_Send(buffer, bytes, MPI_BYTE, peer, 0, WORLD); }
static void receive(int peer) { MPI_Recv(buffer, kLarge, MPI_BYTE, peer, 0, WORLD, MPI_STATUS_IGNORE); }
static void post(int peer) { MPI_Irecv(buffer, kLarge, MPI_BYTE, peer, 0, WORLD, &request); }
static void wait_for_request(void) { MPI_Wait(&request, MPI_STATUS_IGNORE); }
static void test_until_done(void) {
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

// Each is true on the rank that is held up.
static int sends_to_late_rank(void) {
  be_late();
  if (rank == kSlow) receive(kHeld);
  return rank == kHeld;
}
static int receives_from_late_rank(void) {
  be_late();
  if (rank == kSlow) send(8, kHeld);
  return rank == kHeld;
}

static void ssend(void) {
  if (sends_to_late_rank()) MPI_Ssend(buffer, 8, MPI_BYTE, kSlow, 0, WORLD);
}
static void large_send(void) {
  if (sends_to_late_rank()) send(kLarge, kSlow);
}
static void isend(void) {
  if (!sends_to_late_rank()) return;
  MPI_Issend(buffer, 8, MPI_BYTE, kSlow, 0, WORLD, &request);
  wait_for_request();
}
static void tested_send(void) {
  if (!sends_to_late_rank()) return;
  MPI_Ssend_init(buffer, 8, MPI_BYTE, kSlow, 0, WORLD, &request);
  MPI_Start(&request);
  test_until_done();
  MPI_Request_free(&request);
}
static void probe(void) {
  if (!receives_from_late_rank()) return;
  MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
  receive(kSlow);
}
static void mprobe(void) {
  MPI_Message message;
  if (!receives_from_late_rank()) return;
  MPI_Mprobe(kSlow, 0, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(buffer, 8, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}
static void iprobe(void) {
  if (!receives_from_late_rank()) return;
  for (int found = 0; !found;) MPI_Iprobe(kSlow, 0, WORLD, &found, MPI_STATUS_IGNORE);
  receive(kSlow);
}
static void test(void) {
  if (!receives_from_late_rank()) return;
  post(kSlow);
  test_until_done();
}

static void ibarrier(void) {
  be_late();
  MPI_Ibarrier(pair, &request);
  wait_for_request();
}
static void tested_iallreduce(void) {
  be_late();
  MPI_Iallreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, pair, &request);
  test_until_done();
}
#if MPI_VERSION >= 4
static void persistent_allreduce(void) {
  MPI_Allreduce_init(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, pair, MPI_INFO_NULL, &request);
  be_late();
  MPI_Start(&request);
  wait_for_request();
  MPI_Request_free(&request);
}
#endif
static void comm_dup(void) {
  MPI_Comm made;
  be_late();
  MPI_Comm_dup(pair, &made);
}
static void comm_split(void) {
  MPI_Comm made;
  be_late();
  MPI_Comm_split(pair, 0, 0, &made);
}
static void cart_create(void) {
  MPI_Comm made;
  be_late();
  MPI_Cart_create(pair, 1, &(int){2}, &(int){0}, 0, &made);
}
static void win_allocate(void) {
  void* memory = NULL;
  be_late();
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, pair, &memory, &window);
}
static void win_fence(void) {
  MPI_Win_fence(0, window);
  MPI_Put(buffer, 1, MPI_BYTE, 0, rank, 1, MPI_BYTE, window);
  be_late();
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}
static void file_open(void) {
  be_late();
  MPI_File_open(pair, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
}
static void file_write_ordered(void) {
  be_late();
  MPI_File_write_ordered(file, buffer, 8, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void begin(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_split(WORLD, rank > 0, 0, &pair);
}

// A range on rank 0 has the name of each.
static void run_ways(const Scenario* ways, size_t count) {
  begin();
  for (size_t i = 0; i < count; ++i) {
    MPI_Barrier(WORLD);
    if (rank == 0) {
      nvtxRangePushA(ways[i].name);
      tell_slow_rank();
      receive(kHeld);
      nvtxRangePop();
    } else {
      if (rank == kSlow) hear_from(0);
      ways[i].run();
      if (rank == kHeld) send(8, 0);
    }
  }
  MPI_Finalize();
}

static void every_way(void) {
  const Scenario ways[] = {SCENARIO(ssend),
                           SCENARIO(large_send),
                           SCENARIO(isend),
                           SCENARIO(tested_send),
                           SCENARIO(probe),
                           SCENARIO(mprobe),
                           SCENARIO(iprobe),
                           SCENARIO(test),
                           SCENARIO(ibarrier),
                           SCENARIO(tested_iallreduce),
#if MPI_VERSION >= 4
                           SCENARIO(persistent_allreduce),
#endif
                           SCENARIO(comm_dup),
                           SCENARIO(comm_split),
                           SCENARIO(cart_create),
                           SCENARIO(win_allocate),
                           SCENARIO(win_fence),
                           SCENARIO(file_open),
                           SCENARIO(file_write_ordered)};
  run_ways(ways, COUNT_OF(ways));
}

// The report does not say whom this call waits for.
static void win_wait(void) {
  void* memory = NULL;
  MPI_Group both, other;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, pair, &memory, &window);
  MPI_Comm_group(pair, &both);
  MPI_Group_incl(both, 1, &(int){rank == kHeld}, &other);
  rank == kHeld ? MPI_Win_post(other, 0, window) : MPI_Win_start(other, 0, window);
  for (int i = 0; i < 3; ++i) be_late();
  rank == kHeld ? MPI_Win_wait(window) : MPI_Win_complete(window);
  MPI_Win_free(&window);
}
static void unknown_way(void) { run_ways(&(Scenario)SCENARIO(win_wait), 1); }

static void hang(void) {
  begin();
  MPI_Barrier(WORLD);
  if (rank == kSlow) sleep(1), raise(SIGKILL);
  rank == kHeld ? receive(kSlow) : (void)MPI_Barrier(WORLD);
}

static void never_meeting(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  range("started");
  if (rank == kSlow) sleep(1);
  MPI_Finalize();
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {SCENARIO(every_way), SCENARIO(unknown_way), SCENARIO(hang), SCENARIO(never_meeting)};
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
