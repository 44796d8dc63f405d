#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "analysis/frame_rows.h"
#include "analysis/ranks/members.h"

namespace warpglass::analysis::ranks {

// When a rank was between MPI_Init and MPI_Finalize. It may be told of calls in any order.
struct MpiLife {
  void add(std::string_view call, Span span) {
    if (starts_mpi(call)) started = span.end;
    if (ends_mpi(call)) ended = span.start;
  }

  // Without them, `all` its events; but one that never came to MPI_Finalize was at work until its process ended.
  Span active(Span all, int64_t process_end) const {
    return {started.value_or(all.start), ended.value_or(started ? std::max(all.end, process_end) : all.end)};
  }

  std::optional<int64_t> started;
  std::optional<int64_t> ended;
};

}  // namespace warpglass::analysis::ranks
