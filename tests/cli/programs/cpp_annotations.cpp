// NVTX's C++ interface.
#include <nvtx3/nvtx3.hpp>

namespace {

// NOLINTBEGIN(readability-identifier-naming): NVTX looks for these members
struct Solver {
  static constexpr const char* name = "solver";
};
struct Setup {
  static constexpr const char* name = "setup";
  static constexpr uint32_t id = 3;
};
struct Sweep {
  static constexpr const char* message = "sweep";
};
// NOLINTEND(readability-identifier-naming)

void solve() {
  NVTX3_FUNC_RANGE_IN(Solver);
  const nvtx3::scoped_range_in<Solver> sweep{nvtx3::registered_string_in<Solver>::get<Sweep>(),
                                             nvtx3::named_category_in<Solver>::get<Setup>(), nvtx3::rgb{1, 2, 3},
                                             nvtx3::payload{42}};
  nvtx3::mark_in<Solver>("converged", nvtx3::payload{0.5});
}

}  // namespace

int main() {
  const nvtx3::unique_range whole{L"whole"};
  const nvtx3::scoped_range outer{"outer"};
  solve();
}
