#include "cli/commands.h"
#include "cli/fronts/fronts.h"
#include "record/away/run_folder.h"
#include "spool/job_variables.h"
#include "spool/own_recorder.h"

int main(int argc, char** argv) {
  using namespace warpglass::cli;
  using namespace warpglass::fronts;
  return dispatch(
      {{"record", "Run a program, record it into a report and summarise that", declare_record},
       {"container", "Record the program of a docker, podman or apptainer command", declare_container},
       {"start", "Open a recording window of a running `record`", declare_start},
       {"stop", "Close that window and finish its report", declare_stop},
       {"stats", "Summarise a report in tables", declare_stats},
       {"kernel", "Show one kernel in depth: what limits it, and its hardware counters", declare_kernel},
       {"source", "Show the source lines and instructions where kernels spend their time", declare_source},
       {"advise", "Say what to fix first, by the time that each fix would save", declare_advise},
       {"diff", "Compare runs with a baseline, and tell change from noise", declare_diff},
       {"gate", "Pass or fail a run by limits in a rules file, for CI", declare_gate},
       {"check", "Run a program and find memory faults, races and wrong barriers in its kernels", declare_check},
       {"query", "Run read-only SQL over a report", declare_query},
       {"view", "Show reports in a browser", declare_view},
       {"export", "Write a report in another format", declare_export},
       {"metrics", "List the hardware counters of a GPU or chip", declare_metrics},
       {"doctor", "Check that this machine can record, and say how to fix it", declare_doctor},
       {"nvprof", "Take nvprof's command line, and print its tables", nullptr, run_nvprof},
       {"nsys", "The same for Nsight Systems: profile, stats and export", nullptr, run_nsys},
       {"ncu", "The same for Nsight Compute", nullptr, run_ncu},
       {warpglass::spool::kRankCommand, nullptr, nullptr, run_record_rank},
       {warpglass::spool::kAdoptCommand, nullptr, nullptr, run_record_running},
       {warpglass::record::kFarCommand, nullptr, nullptr, run_far_side},
       {"nv-nsight-cu-cli", nullptr, nullptr, run_ncu}},
      argc, argv);
}
