// The environment of a job's ranks.
#pragma once

#include <array>

namespace warpglass::spool {

struct RankVariables {
  const char* rank;
  const char* size;
};

// Innermost launcher first. Slurm's size is the step's: a batch script has the job's, but is one process.
constexpr auto kRankVariables = std::to_array<RankVariables>({{"RANK", "WORLD_SIZE"},
                                                              {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                              {"PMI_RANK", "PMI_SIZE"},
                                                              {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                                              {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}});

// The user's name for the job, for a launcher that gives none.
constexpr const char* kJobVariable = "WARPGLASS_JOB";

// For ranks on other hosts than `record`'s. Each of those runs itself again, under `RECORDER kRankCommand FILE ARGV..`.
constexpr const char* kHomeHostVariable = "WARPGLASS_HOST";
constexpr const char* kRecorderVariable = "WARPGLASS_RECORDER";
constexpr const char* kRankOrdersVariable = "WARPGLASS_RANK_ORDERS";
constexpr const char* kRankCommand = "record-rank";

constexpr const char* kMpiFile = "libwarpglass_mpi.so";

}  // namespace warpglass::spool
