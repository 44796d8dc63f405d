#include <array>

#include "cli/fronts/nsys/nsys.h"

namespace warpglass::fronts::nsys {
namespace {

constexpr std::string_view kNotTraced = "Warpglass does not trace that";
constexpr std::string_view kOneRate = "see `warpglass record --cpu-rate`";

constexpr auto kProfileFlags = std::to_array<Flag>({
    read("--help,-h", "", "this list"),
    read("--version,-v", "", "Warpglass's version"),
    read("--dry-run", "", "print the `warpglass record` command, and run nothing (not nsys's)"),

    read("--output,-o", "NAME", "the report is NAME.wgr; takes %h, %p, %n, %q{VAR}"),
    read("--force-overwrite,-f", "true|false", "replace the report and its export"),
    read("--stats", "true|false", "print the default reports, and write NAME.sqlite"),
    read("--export", "none|sqlite", "write NAME.sqlite too"),
    refused("--export", "FORMAT", "only sqlite is written; see `warpglass export`"),
    usual("--discard-environment", "true"),
    ignored("--discard-environment", "false", "the environment is never stored"),
    usual("--auto-report-name", "false"),
    refused("--auto-report-name", "true", "name the report with -o"),

    read("--trace,-t", "LIST", "cuda, nvtx and osrt; any other source gets a warning"),
    read("--osrt-threshold", "NS", "keep blocking calls of at least this long"),
    read("--cuda-trace-all-apis", "true|false", "every CUDA call, not only those that launch, copy, allocate or wait"),
    usual("--cuda-graph-trace", "node|node:host-only"),
    becomes("--cuda-graph-trace", "graph|graph:host-only", "--graphs=whole"),
    ignored("--cuda-graph-trace", "VALUE", "the nodes of graphs that the host launches are traced"),
    usual("--cuda-memory-usage --cuda-um-cpu-page-faults --cuda-um-gpu-page-faults --cuda-event-trace", "true"),
    ignored("--cuda-memory-usage --cuda-um-cpu-page-faults --cuda-um-gpu-page-faults --cuda-event-trace", "false",
            "it is always recorded"),
    usual("--cuda-trace-scope", "process-tree"),
    refused("--cuda-trace-scope", "VALUE", "Warpglass records only what it starts"),
    ignored("--cuda-flush-interval", "MS", "records are collected four times a second"),
    ignored("--flush-on-cudaprofilerstop", "true|false", "a window is written as soon as its work is done"),
    refused("--nvtx-domain-include --nvtx-domain-exclude", "LIST", "all domains are recorded, and share the reports"),
    usual("--pytorch", "none"),
    becomes("--pytorch", "LIST", "--trace=torch",
            "operators are in `warpglass stats -r operators`, not among NVTX ranges"),
    ignored("--python-functions-trace --dask", "VALUE", "mark functions with NVTX, or use --python-sampling"),
    usual("--mpi-impl", "NAME"),

    read("--delay,-y", "SECONDS", "begin this long after the start"),
    read("--duration,-d", "SECONDS", "record for this long, and then end the program"),
    read("--kill", "SIGNAL", "none, sigterm, sigkill or a number: how the program is ended after recording"),
    usual("--stop-on-exit,-x", "true"),
    refused("--stop-on-exit,-x", "false", "recording ends with the program"),
    read("--capture-range,-c", "none|cudaProfilerApi|nvtx", "let the program say when to record"),
    refused("--capture-range,-c", "hotkey", "use `warpglass record --paused`, `start` and `stop`"),
    read("--nvtx-capture,-p", "RANGE", "the range for --capture-range=nvtx, in any domain"),
    read("--capture-range-end", "VALUE", "stop, stop-shutdown (the default), repeat[:N] or repeat-shutdown:N"),
    usual("--stop-on-range-end", "true"),
    refused("--stop-on-range-end", "false", "use --capture-range-end=repeat"),
    usual("--start-later,-Y", "false"),
    becomes("--start-later,-Y", "true", "--paused", "begin with `warpglass start`, and end with `warpglass stop`"),
    becomes("--session-new", "NAME", "--session={}"),
    refused("--duration-frames --start-frame-index --hotkey-capture", "VALUE", "graphics frames are not traced"),

    read("--sample,-s", "none|process-tree|cpu", "sample the CPU's threads; not by default"),
    refused("--sample,-s", "system-wide", "only the program's processes are sampled; give process-tree"),
    read("--sampling-frequency", "HZ", "samples a second"),
    ignored("--sampling-period --samples-per-backtrace --sampling-trigger --python-sampling-frequency", "VALUE",
            kOneRate),
    usual("--backtrace,-b", "auto|dwarf"),
    ignored("--backtrace,-b", "VALUE", "samples always have whole stacks, from unwind tables"),
    ignored("--osrt-backtrace-depth --osrt-backtrace-stack-size --osrt-backtrace-threshold", "N",
            "blocking calls always have whole stacks"),
    usual("--python-sampling", "false"),
    becomes("--python-sampling", "true", "--cpu"),
    usual("--cudabacktrace --python-backtrace", "none|false"),
    becomes("--cudabacktrace --python-backtrace", "VALUE", "--stacks"),
    usual("--resolve-symbols", "true"),
    ignored("--resolve-symbols", "false", "names are always found when the report is finished"),
    ignored("--debug-symbols", "PATHS", "symbols are looked for only in the usual places"),
    usual("--cpuctxsw --event-sample", "none"),
    ignored("--cpuctxsw --event-sample", "VALUE", "the scheduler and the CPU's counters are not traced"),
    ignored("--cpu-core-events --cpu-core-metrics --cpu-socket-events --cpu-socket-metrics --cpu-cluster-events "
            "--os-events --event-sampling-frequency --event-sampling-interval --ftrace --ftrace-keep-user-config",
            "VALUE", "the CPU's counters and the kernel's events are not traced"),

    usual("--gpu-metrics-devices,--gpu-metrics-device", "none"),
    becomes("--gpu-metrics-devices,--gpu-metrics-device", "all|cuda-visible", "--gpu-metrics"),
    becomes("--gpu-metrics-devices,--gpu-metrics-device", "LIST", "--gpu-metrics --device={}"),
    read("--gpu-metrics-frequency", "HZ", "of those samples"),
    ignored("--gpu-metrics-set", "NAME", "there is one set: SM and tensor activity; DRAM, PCIe and NVLink traffic"),
    usual("--gpuctxsw --nic-metrics --osrt-file-access --storage-metrics --soc-metrics --isr --retain-etw-files "
          "--opengl-gpu-workload --vulkan-gpu-workload --dx12-gpu-workload --dx12-wait-calls --clock-frequency-changes "
          "--gds-metrics --accelerator-trace --syscall --gpu-video-devices,--gpu-video-device",
          "false|none"),
    ignored(
        "--gpuctxsw --nic-metrics --osrt-file-access --storage-metrics --soc-metrics --isr --retain-etw-files "
        "--opengl-gpu-workload --vulkan-gpu-workload --dx12-gpu-workload --dx12-wait-calls "
        "--clock-frequency-changes --gds-metrics --accelerator-trace --syscall --gpu-video-devices,--gpu-video-device "
        "--ib-switch-metrics-devices --ib-switch-congestion-devices --ib-net-info-devices --enable --nccl-trace "
        "--xhv-trace --xhv-trace-events",
        "VALUE", kNotTraced),

    read("--env-var,-e", "LIST", "set A=B,C=D for the program"),
    usual("--inherit-environment,-n --show-output,-w --trace-fork-before-exec", "true"),
    refused("--inherit-environment,-n", "false", "put `env -i` before warpglass"),
    ignored("--show-output,-w", "false", "the program's output is its own, and is not stored"),
    ignored("--trace-fork-before-exec", "false", "forked processes are always recorded"),
    usual("--wait", "primary"),
    ignored("--wait", "all", "processes that outlive the program are not waited for"),
    refused("--run-as", "USER", "put `sudo -u USER` before warpglass"),
    refused("--command-file", "FILE", "flags are not read from files; put them on the command line"),
    refused("--after-collection-start --after-report-ready", "COMMAND", "run it from the script around warpglass"),
    ignored("--injection-use-detours", "true|false", "it is for Windows"),
});

constexpr auto kStatsFlags = std::to_array<Flag>({
    read("--help,-h", "", "this list"),
    read("--version,-v", "", "Warpglass's version"),
    read("--help-reports", "", "list the reports"),
    read("--report,-r", "LIST", "the reports, by their new or old names"),
    read("--format,-f", "LIST", "for each report: column, table, csv, tsv or json; :nohdr leaves out the header"),
    read("--output,-o", "LIST",
         "for each report: - for the console, . for the input's name, or BASE for BASE_REPORT.csv"),
    read("--force-overwrite", "true|false", "replace those files"),
    read("--timeunit,--time-unit", "nsec|nanoseconds|ns|usec|microseconds|us|msec|milliseconds|ms|seconds|sec|s",
         "the unit of times"),
    read("--quiet,-q", "", "print only the tables"),
    read("--sqlite", "FILE", "write the SQLite export here, if it is not there yet"),
    read("--force-export", "true|false", "write that export anew"),
    refused("--filter-time --filter-nvtx", "VALUE", "use `warpglass stats` with --from, --to and --range"),
    refused("--report-dir", "DIR", "report scripts are not run; see `warpglass query`, or `warpglass nsys export`"),
});

constexpr auto kExportFlags = std::to_array<Flag>({
    read("--help,-h", "", "this list"),
    read("--version,-v", "", "Warpglass's version"),
    usual("--type,-t", "sqlite"),
    refused("--type,-t", "FORMAT", "only sqlite is written in that schema; see `warpglass export`"),
    read("--output,-o", "FILE", "the file to write; by default the input's name with .sqlite"),
    read("--force-overwrite,-f", "true|false", "replace it"),
    usual("--quiet,-q", "true|false"),
    usual("--lazy,-l", "false"),
    ignored("--lazy,-l", "true", "tables without rows are written too"),
    usual("--ts-normalize --include-blobs --include-json --separate-strings", "false"),
    refused("--ts-normalize", "true", "times count from TARGET_INFO_SESSION_START_TIME; add that in the query"),
    ignored("--include-blobs --include-json --separate-strings", "true", "the export has one form"),
    refused("--ts-shift --times", "VALUE", "the whole run is exported, with its own times"),
    ignored("--tables", "LIST", "all tables are written"),
});

}  // namespace

const Tool kProfile{"nsys profile", "PROGRAM [ARGUMENTS]", kProfileFlags, true};
const Tool kStats{"nsys stats", "FILE", kStatsFlags, false};
const Tool kExport{"nsys export", "FILE", kExportFlags, false};

}  // namespace warpglass::fronts::nsys
