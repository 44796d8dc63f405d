#include <algorithm>

#include "strip.h"

struct Strip::State {
  std::vector<double> cells;
  std::vector<double> next;
  int width;
  int rows;
};

Strip::Strip(std::vector<double> cells, int width, int /*rank*/) {
  const int rows = static_cast<int>(cells.size() / width) - 2;
  state_ = std::make_unique<State>(State{cells, std::move(cells), width, rows});
}

Strip::~Strip() = default;

void Strip::read_edges(double* edges) const {
  const int width = state_->width;
  std::copy_n(&state_->cells[width], width, edges);
  std::copy_n(&state_->cells[state_->rows * width], width, edges + width);
}

void Strip::write_halos(const double* halos) {
  const int width = state_->width;
  std::copy_n(halos, width, state_->cells.data());
  std::copy_n(halos + width, width, &state_->cells[(state_->rows + 1) * width]);
}

void Strip::relax() {
  const int width = state_->width;
  const int rows = state_->rows;
#pragma omp parallel for
  for (int y = 1; y <= rows; ++y) {
    const double* row = &state_->cells[y * width];
    for (int x = 0; x < width; ++x) {
      const double beside = row[x == 0 ? width - 1 : x - 1] + row[x + 1 == width ? 0 : x + 1];
      state_->next[y * width + x] = (row[x] + beside + row[x - width] + row[x + width]) / 5;
    }
  }
  state_->cells.swap(state_->next);
}

std::vector<double> Strip::cells() const { return state_->cells; }
