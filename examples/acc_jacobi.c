// Jacobi's iteration for heat in a plate, with MPI and OpenACC. Each rank has a band of rows.
//
//   mpirun -n 4 warpglass record --trace mpi,openacc,cuda -o run -- build/examples/acc_jacobi [SIZE [STEPS]]
//
// That one runs its loops on the host. Where GCC can offload them (gcc-offload-nvptx), acc_jacobi_gpu is built too.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// Rows 0 and `rows + 1` of a band belong to its neighbours.
static void exchange(double* plate, int rows, int size, int above, int below) {
  const size_t last = (size_t)rows * size;
#pragma acc update self(plate[size : size])
#pragma acc update self(plate[last : size])
  MPI_Sendrecv(plate + size, size, MPI_DOUBLE, above, 0, plate + last + size, size, MPI_DOUBLE, below, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(plate + last, size, MPI_DOUBLE, below, 1, plate, size, MPI_DOUBLE, above, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
#pragma acc update device(plate[0 : size])
#pragma acc update device(plate[last + size : size])
}

// Returns the largest change.
static double relax(double* restrict plate, double* restrict next, int rows, int size) {
  const size_t cells = (size_t)(rows + 2) * size;
  double change = 0;
#pragma acc parallel loop collapse(2) reduction(max : change) present(plate[0 : cells], next[0 : cells])
  for (int row = 1; row <= rows; ++row) {
    for (int column = 1; column < size - 1; ++column) {
      const size_t at = (size_t)row * size + column;
      next[at] = (plate[at - 1] + plate[at + 1] + plate[at - size] + plate[at + size]) / 4;
      change = fmax(change, fabs(next[at] - plate[at]));
    }
  }
#pragma acc parallel loop collapse(2) present(plate[0 : cells], next[0 : cells])
  for (int row = 1; row <= rows; ++row) {
    for (int column = 1; column < size - 1; ++column)
      plate[(size_t)row * size + column] = next[(size_t)row * size + column];
  }
  return change;
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const long size = count > 1 ? strtol(arguments[1], NULL, 10) : 256;
  const long steps = count > 2 ? strtol(arguments[2], NULL, 10) : 50;
  if (size < 3 || size < ranks || size > 30000 || steps < 1) {
    if (rank == 0) fprintf(stderr, "usage: acc_jacobi [SIZE [STEPS]], with SIZE from 3, and the ranks, to 30000\n");
    MPI_Finalize();
    return 2;
  }

  const int rows = (int)(size * (rank + 1) / ranks - size * rank / ranks);
  const size_t cells = (size_t)(rows + 2) * size;
  double* plate = calloc(cells, sizeof(double));
  double* next = calloc(cells, sizeof(double));
  if (plate == NULL || next == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int row = 0; row < rows + 2; ++row) plate[row * size] = 1;  // the hot edge

  double change = 0;
#pragma acc data copy(plate[0 : cells]) create(next[0 : cells])
  for (long step = 0; step < steps; ++step) {
    exchange(plate, rows, (int)size, rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
    change = relax(plate, next, rows, (int)size);
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("change after %ld steps: %.6f\n", steps, change);
  free(plate);
  free(next);
  MPI_Finalize();
}
