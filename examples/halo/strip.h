// One rank's part of the grid: `rows` rows between two halo rows, each of `width` cells. It wraps around sideways.
#pragma once

#include <memory>
#include <vector>

class Strip {
 public:
  // `cells` includes the halo rows. `rank` chooses among the GPUs.
  Strip(std::vector<double> cells, int width, int rank);
  Strip(const Strip&) = delete;
  Strip& operator=(const Strip&) = delete;
  ~Strip();

  // Each takes two rows: the upper, then the lower.
  void read_edges(double* edges) const;
  void write_halos(const double* halos);

  // Replaces each cell by the mean of itself and its four neighbours.
  void relax();
  std::vector<double> cells() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};
