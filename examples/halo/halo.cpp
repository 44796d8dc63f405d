// Heat spreading over a torus that is cut into one strip of rows for each rank.
//
//   mpirun -n 4 halo [--size 512] [--steps 50] [--slow-rank R] [--slow-ms 5]
//
// In each step every rank sends one row up and one down, so a run has 2 x ranks x steps messages of 8 x size bytes.
// Each step ends with an all-reduce of 8 bytes, and the run with a reduce. The result is the same on any ranks.
#include <mpi.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

#include "strip.h"

namespace {

enum Tag { kUpward, kDownward };

struct Settings {
  int size = 512;
  int steps = 50;
  int slow_rank = -1;
  int slow_ms = 5;
};

bool read_settings(int argc, char** argv, Settings& settings) {
  const std::map<std::string, int*> flags = {{"--size", &settings.size},
                                             {"--steps", &settings.steps},
                                             {"--slow-rank", &settings.slow_rank},
                                             {"--slow-ms", &settings.slow_ms}};
  for (int i = 1; i < argc; i += 2) {
    if (i + 1 == argc || flags.count(argv[i]) == 0) return false;
    char* end = nullptr;
    *flags.at(argv[i]) = static_cast<int>(std::strtol(argv[i + 1], &end, 10));
    if (*end != '\0') return false;
  }
  return true;
}

struct Phase {
  explicit Phase(const char* name) { nvtxRangePushA(name); }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase() { nvtxRangePop(); }
};

std::vector<double> initial_cells(int first_row, int rows, int width) {
  std::vector<double> cells(static_cast<size_t>(rows + 2) * width);
#pragma omp parallel for
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < width; ++x) cells[(y + 1) * width + x] = ((first_row + y) / 16 + x / 16) % 2;
  }
  return cells;
}

// Returns the greatest difference across this rank's borders.
double exchange(Strip& strip, int width, int above, int below) {
  const Phase phase("exchange");
  std::vector<double> edges(2 * width);
  std::vector<double> halos(2 * width);
  std::array<MPI_Request, 4> requests{};
  MPI_Irecv(&halos[0], width, MPI_DOUBLE, above, kDownward, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(&halos[width], width, MPI_DOUBLE, below, kUpward, MPI_COMM_WORLD, &requests[1]);
  strip.read_edges(edges.data());
  MPI_Isend(&edges[0], width, MPI_DOUBLE, above, kUpward, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(&edges[width], width, MPI_DOUBLE, below, kDownward, MPI_COMM_WORLD, &requests[3]);
  std::array<MPI_Status, 4> statuses{};
  MPI_Waitall(4, requests.data(), statuses.data());
  strip.write_halos(halos.data());

  double jump = 0;
#pragma omp parallel for reduction(max : jump)
  for (int x = 0; x < 2 * width; ++x) jump = std::fmax(jump, std::fabs(edges[x] - halos[x]));
  return jump;
}

void simulate(const Settings& settings, int rank, int ranks) {
  const int width = settings.size;
  const int first_row = width * rank / ranks;
  const int rows = width * (rank + 1) / ranks - first_row;
  Strip strip(initial_cells(first_row, rows, width), width, rank);
  for (int step = 0; step < settings.steps; ++step) {
    const Phase whole("step");
    double jump = exchange(strip, width, (rank + ranks - 1) % ranks, (rank + 1) % ranks);
    {
      const Phase phase("relax");
      strip.relax();
      if (rank == settings.slow_rank) std::this_thread::sleep_for(std::chrono::milliseconds(settings.slow_ms));
    }
    MPI_Allreduce(MPI_IN_PLACE, &jump, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (jump > 1) MPI_Abort(MPI_COMM_WORLD, 1);  // every cell stays between 0 and 1
  }

  const std::vector<double> cells = strip.cells();
  double own = 0;
  for (int i = width; i < (rows + 1) * width; ++i) own += cells[i] * cells[i];
  double energy = 0;
  MPI_Reduce(&own, &energy, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("energy after %d steps: %.6f\n", settings.steps, energy / width / width);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Settings settings;
  const bool valid = read_settings(argc, argv, settings) && settings.size >= ranks && settings.size <= 32768;
  if (valid) simulate(settings, rank, ranks);
  if (!valid && rank == 0) {
    std::fputs(
        "usage: halo [--size N] [--steps N] [--slow-rank R] [--slow-ms N], with a size from the ranks to 32768\n",
        stderr);
  }
  MPI_Finalize();
  return valid ? 0 : 2;
}
