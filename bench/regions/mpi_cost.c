// mpi_cost CALLS
// One rank sends to itself and reduces, and prints the nanoseconds that each call took. It needs no launcher.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCallsInStep = 4 };

static void step(void) {
  double sent = 1;
  double received = 0;
  MPI_Request request;
  MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, &request);
  MPI_Send(&sent, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Allreduce(&sent, &received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  // No daemon, and no network.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
  setenv("OMPI_MCA_pml", "ob1", 1);
  setenv("OMPI_MCA_btl", "self", 1);
  setenv("OMPI_MCA_osc", "^ucx", 1);
  setenv("OMPI_MCA_oob_tcp_if_include", "lo", 1);
  setenv("HWLOC_COMPONENTS", "-gl,-opencl,-pci", 1);
  setenv("UCX_TLS", "self", 1);
  MPI_Init(&count, &arguments);
  const long calls = strtol(arguments[1], NULL, 10);
  step();
  const double start = MPI_Wtime();
  for (long done = kCallsInStep; done < calls; done += kCallsInStep) step();
  printf("%.3f\n", (MPI_Wtime() - start) * 1e9 / (double)calls);
  MPI_Finalize();
}
