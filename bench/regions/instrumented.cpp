// Built with -finstrument-functions.
#include "work.h"

[[gnu::noinline]] void exchange_halos() { work(); }
[[gnu::noinline]] void relax() { work(); }
[[gnu::noinline]] void measure_residual() { work(); }

void step() {
  exchange_halos();
  relax();
  measure_residual();
}
