#include <array>

#include "cli/fronts/nvprof/nvprof.h"

namespace warpglass::fronts::nvprof {
namespace {

constexpr std::string_view kRegions = "it is not printed; keep a report with -o, and see `warpglass stats -r regions`";
constexpr std::string_view kBuffers = "Warpglass sizes its own buffers";

constexpr auto kFlags = std::to_array<Flag>({
    read("--help,-h", "", "this list"),
    read("--version,-V", "", "Warpglass's version"),
    read("--dry-run", "", "print the `warpglass record` command, and run nothing (not nvprof's)"),

    read("--export-profile,-o,--output-profile", "NAME", "keep the report as NAME.wgr; takes %h, %p, %q{VAR}"),
    read("--force-overwrite,-f", "", "replace that report"),
    read("--import-profile,-i", "FILE", "print a report, or any file that Warpglass imports"),
    read("--log-file", "FILE", "print into this file; %1 is standard output"),

    read("--print-summary,-s", "", "GPU work and calls by name; the default"),
    read("--print-gpu-summary", "", "only the GPU work"),
    read("--print-api-summary", "", "only the calls"),
    read("--print-summary-per-gpu", "", "the GPU work of each GPU apart"),
    read("--print-gpu-trace", "", "each kernel, copy and memset"),
    read("--print-api-trace", "", "each call"),
    read("--csv", "", "print CSV"),
    read("--normalized-time-unit,-u", "s|ms|us|ns|col|auto", "one unit for all times, for a column, or for each"),
    read("--demangling", "on|off", "C++ names or symbols"),
    read("--quiet", "", "print only warnings"),
    read("--profile-api-trace", "none|runtime|driver|all", "which calls to list"),
    read("--trace", "LIST", "list only api or gpu"),

    read("--metrics,-m", "LIST", "measure these metrics on a sample of launches; or all"),
    read("--events,-e", "LIST", "the same for the few events that still have a counter"),
    read("--analysis-metrics", "", "all sections and source lines, for `warpglass kernel` and `source`"),
    read("--kernels", "NAME", "measure only names that match; ::NAME:N is exactly the N-th launch"),
    read("--devices", "LIST", "measure only on these GPUs"),
    read("--every-launch", "", "measure every launch, as nvprof did (not nvprof's)"),
    read("--query-metrics", "", "list the metrics"),
    read("--query-events", "", "list the events"),
    usual("--replay-mode", "kernel"),
    becomes("--replay-mode", "application|disabled", "--replay=never",
            "the program runs once, and each pass measures the next launch of a kernel"),
    usual("--aggregate-mode", "on"),
    refused("--aggregate-mode", "off", "counters are not kept for each unit; ask for a metric's .min and .max"),
    usual("--event-collection-mode", "kernel"),
    refused("--event-collection-mode", "continuous", "use `warpglass record --gpu-metrics`"),
    ignored("--skip-kernel-replay-save-restore", "on|off", "memory is always restored between passes"),
    refused("--source-level-analysis,-a", "LIST", "use `warpglass record --source`, and then `warpglass source`"),
    ignored("--pc-sampling-period", "N", "Warpglass chooses the period"),

    read("--timeout,-t", "SECONDS", "end the program after this long, counted from its start"),
    usual("--profile-from-start", "on"),
    becomes("--profile-from-start", "off", "--capture-api --max-windows=10000"),
    usual("--profile-child-processes", ""),
    refused("--profile-all-processes", "", "Warpglass records only what it starts; put it before the launcher"),
    usual("--concurrent-kernels", "on"),
    refused("--concurrent-kernels", "off", "tracing never serialises kernels; set CUDA_LAUNCH_BLOCKING=1"),
    usual("--unified-memory-profiling", "per-process-device"),
    ignored("--unified-memory-profiling", "off", "unified memory is traced if the program uses it"),
    usual("--track-memory-allocations", "on|off"),
    usual("--system-profiling --cpu-thread-tracing --openacc-profiling --openmp-profiling --cpu-profiling", "off"),
    becomes("--system-profiling", "on", "", "it is not printed; keep a report, and see `warpglass stats -r devices`"),
    becomes("--cpu-profiling --cpu-thread-tracing", "on", "--cpu",
            "it is not printed; keep a report with -o, and see `warpglass stats -r cpu`"),
    ignored("--cpu-profiling-frequency", "HZ", "see `warpglass record --cpu-rate`"),
    ignored("--cpu-profiling-explain-ccff --cpu-profiling-max-depth --cpu-profiling-mode "
            "--cpu-profiling-percentage-threshold --cpu-profiling-scope --cpu-profiling-show-ccff "
            "--cpu-profiling-show-library --cpu-profiling-thread-mode --cpu-profiling-unwind-stack",
            "VALUE", "`warpglass stats -r cpu` prints the CPU's samples"),
    becomes("--openacc-profiling", "on", "--trace=cuda,nvtx,openacc", kRegions),
    becomes("--openmp-profiling", "on", "--trace=cuda,nvtx,openmp", kRegions),
    ignored("--openacc-summary-mode", "VALUE", "`warpglass stats -r regions` has both inclusive and exclusive times"),
    refused("--print-openacc-summary --print-openacc-trace --print-openacc-constructs --print-openmp-summary", "",
            "record with `--trace cuda,openacc,openmp`, and see `warpglass stats -r regions`"),
    usual("--annotate-mpi", "off"),
    becomes("--annotate-mpi", "VALUE", "--trace=cuda,nvtx,mpi", kRegions),
    refused("--dependency-analysis --print-dependency-analysis-trace", "", "there is no such table"),
    refused("--print-nvlink-topology --print-pci-topology", "", "use `nvidia-smi topo -m`"),
    ignored("--process-name --context-name --stream-name", "NAME", "name them with NVTX, or use `record --tag`"),
    ignored("--device-buffer-size --device-cdp-buffer-size --profiling-semaphore-pool-size", "SIZE", kBuffers),
    ignored("--continuous-sampling-interval", "MS", "counters are measured for each launch"),
    ignored("--kernel-latency-timestamps", "on|off", "the times of queueing and submission are not recorded"),
});

}  // namespace

const Tool kTool{"nvprof", "PROGRAM [ARGUMENTS]", kFlags, true};

}  // namespace warpglass::fronts::nvprof
