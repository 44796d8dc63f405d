// The halos go through host memory, so any MPI will do.
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "strip.h"

__global__ void relax_cells(const double* cells, double* next, int width) {
  const int x = blockIdx.y * blockDim.x + threadIdx.x;
  const int y = blockIdx.x + 1;
  if (x >= width) return;
  const double* row = cells + y * width;
  const double beside = row[x == 0 ? width - 1 : x - 1] + row[x + 1 == width ? 0 : x + 1];
  next[y * width + x] = (row[x] + beside + row[x - width] + row[x + width]) / 5;
}

namespace {

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "halo: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

void copy(double* to, const double* from, size_t count) {
  check(cudaMemcpy(to, from, count * sizeof(double), cudaMemcpyDefault));
}

}  // namespace

struct Strip::State {
  double* cells;
  double* next;
  int width;
  int rows;
};

Strip::Strip(std::vector<double> cells, int width, int rank)
    : state_(new State{nullptr, nullptr, width, static_cast<int>(cells.size() / width) - 2}) {
  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  check(cudaSetDevice(rank % devices));
  check(cudaMalloc(&state_->cells, cells.size() * sizeof(double)));
  check(cudaMalloc(&state_->next, cells.size() * sizeof(double)));
  copy(state_->cells, cells.data(), cells.size());
}

Strip::~Strip() {
  cudaFree(state_->cells);
  cudaFree(state_->next);
}

void Strip::read_edges(double* edges) const {
  const int width = state_->width;
  copy(edges, state_->cells + width, width);
  copy(edges + width, state_->cells + state_->rows * width, width);
}

void Strip::write_halos(const double* halos) {
  const int width = state_->width;
  copy(state_->cells, halos, width);
  copy(state_->cells + (state_->rows + 1) * width, halos + width, width);
}

void Strip::relax() {
  constexpr int kBlock = 256;
  const dim3 grid(state_->rows, (state_->width + kBlock - 1) / kBlock);
  relax_cells<<<grid, kBlock>>>(state_->cells, state_->next, state_->width);
  check(cudaGetLastError());
  std::swap(state_->cells, state_->next);
}

std::vector<double> Strip::cells() const {
  std::vector<double> cells(static_cast<size_t>(state_->rows + 2) * state_->width);
  copy(cells.data(), state_->cells, cells.size());
  return cells;
}
