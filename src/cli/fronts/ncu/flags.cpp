#include <array>

#include "cli/fronts/ncu/ncu.h"

namespace warpglass::fronts::ncu {
namespace {

constexpr std::string_view kNoAttaching = "Warpglass starts the program itself; see `warpglass record --paused`";
constexpr std::string_view kNoRules = "no rules are run; `warpglass kernel` gives a verdict";

constexpr auto kFlags = std::to_array<Flag>({
    read("--help,-h", "", "this list"),
    read("--version,-v", "", "Warpglass's version"),
    read("--dry-run", "", "print the `warpglass record` command, and run nothing (not ncu's)"),

    read("--export,-o", "NAME", "keep the report as NAME.wgr; takes %h, %p, %i, %q{VAR}"),
    read("--force-overwrite,-f", "", "replace that report"),
    read("--import,-i", "FILE", "print a report, or any file with counters that Warpglass imports"),
    read("--log-file", "FILE", "print into this file, or stdout or stderr"),
    ignored("--open-in-ui", "", "see `warpglass kernel` and `warpglass source`"),
    usual("--config-file", "off"),
    ignored("--config-file", "on", "no file of flags is read"),
    refused("--config-file-path", "FILE", "flags are not read from files; put them on the command line"),

    read("--set", "NAME", "basic (the default), detailed, full, roofline or none"),
    read("--section", "ID", "a section, or a regular expression for several"),
    read("--metrics", "LIST", "metrics by name, or regex:PATTERN"),
    refused("--section-folder --section-folder-recursive", "DIR",
            "section files are not read; see `warpglass record --section-file`"),
    ignored("--section-folder-restore", "", "the sections are built in"),
    usual("--apply-rules", "no"),
    ignored("--apply-rules", "yes", kNoRules),
    ignored("--rule", "NAME", kNoRules),
    ignored("--print-rule-details", "", kNoRules),
    refused("--list-rules", "", kNoRules),
    read("--import-source", "yes|no", "keep source text in the report; yes by default"),
    read("--source-folders --resolve-source-file", "LIST", "where to look for source files"),
    becomes("--call-stack", "", "--stacks", "stacks are not printed; see `warpglass stats -r gpu_stacks`"),
    ignored("--call-stack-type", "TYPE", "a stack has both native and Python frames"),
    ignored("--sampling-interval --sampling-max-passes --sampling-buffer-size --warp-sampling-interval "
            "--warp-sampling-max-passes --warp-sampling-buffer-size --pm-sampling-interval --pm-sampling-max-passes "
            "--pm-sampling-buffer-size",
            "VALUE", "Warpglass chooses how to sample"),
    ignored("--disable-pm-warp-sampling --disable-extra-suffixes", "", "only what is asked for is measured"),

    read("--kernel-name,-k", "NAME", "measure a sample of the launches of this kernel, or of regex:PATTERN"),
    read("--kernel-regex", "PATTERN", "as -k regex:PATTERN"),
    read("--kernel-name-base,--kernel-regex-base", "function|demangled|mangled", "the name that is matched"),
    read("--kernel-id", "ID", "::NAME:N is exactly the N-th launch of each kernel that matches"),
    read("--launch-count,-c", "N", "measure exactly N matching launches"),
    read("--launch-skip,-s", "N", "leave out the first N matching launches, and measure every other"),
    read("--launch-skip-before-match", "N", "the same, where no kernel is named"),
    read("--every-launch", "", "measure every matching launch, as ncu does (not ncu's)"),
    read("--devices", "LIST", "measure only on these GPUs"),
    usual("--filter-mode", "global"),
    refused("--filter-mode", "per-gpu|per-launch-config",
            "launches are counted in each process; without -c and -s, every launch configuration is sampled"),
    usual("--nvtx", ""),
    read("--nvtx-include", "RANGE", "measure only inside ranges of this one name"),
    refused("--nvtx-exclude --range-filter --native-include --native-exclude --python-include --python-exclude",
            "VALUE", "launches are chosen by name, number and --nvtx-include"),
    ignored("--nvtx-push-pop-scope", "thread|process", "a range counts as `warpglass record --in-range` says"),
    usual("--profile-from-start", "on"),
    becomes("--profile-from-start", "off", "--capture-api --max-windows=10000"),
    read("--disable-profiler-start-stop", "", "is so unless --profile-from-start is off"),
    usual("--target-processes", "all"),
    ignored("--target-processes", "application-only", "every process under the program is measured"),
    refused("--target-processes-filter", "VALUE", "every process under the program is measured"),
    read("--kill", "yes|no", "end the program once the launches of -c are measured"),

    read("--cache-control", "all|none", "as `record --cache` cold (the default) or warm"),
    usual("--clock-control", "none"),
    ignored("--clock-control", "base|boost|force-boost|reset",
            "clocks are never changed; each launch's is in the report, and `nvidia-smi -lgc` locks them"),
    ignored("--pipeline-boost-state", "stable|dynamic", "clocks are never changed"),
    usual("--replay-mode", "kernel"),
    becomes("--replay-mode", "application", "--replay=never",
            "the program runs once, and each pass measures the next launch of a kernel"),
    refused("--replay-mode", "range|app-range",
            "ranges are not measured as a whole; --nvtx-include measures their kernels"),
    ignored("--app-replay-buffer --app-replay-match --app-replay-mode --range-replay-options", "VALUE",
            "the program runs only once"),
    usual("--graph-profiling", "node"),
    becomes("--graph-profiling", "graph", "--graphs=whole"),

    read("--page", "details|raw|source", "what to print; details by default, and nothing with -o"),
    refused("--page", "session", "see `warpglass stats -r run,devices,processes`"),
    read("--csv", "", "print CSV, in base units unless --print-units says otherwise"),
    read("--print-summary,--summary", "none|per-kernel|per-gpu", "minimum, maximum and average of each kind of launch"),
    refused("--print-summary,--summary", "per-nvtx", "use `warpglass stats -r counters --range`"),
    read("--print-units,--units", "auto|base", "whether units are scaled"),
    read("--print-fp,--fp", "", "give whole numbers decimals too"),
    read("--print-details", "header|body|all", "with the further metrics of each section"),
    read("--details-all", "", "as --print-details all"),
    read("--print-metric-name", "label|label-name|name", "how the details page names a figure"),
    read("--print-kernel-base,--kernel-base", "function|demangled|mangled", "the name that is printed"),
    read("--print-source", "sass|ptx|cuda|cuda,sass", "the view on the source page"),
    read("--quiet", "", "print only warnings"),
    usual("--print-metric-instances", "none"),
    refused("--print-metric-instances", "VALUE", "counters are not kept for each unit"),
    refused("--print-metric-attribution", "", "green contexts are not told apart"),
    usual("--print-nvtx-rename", "none"),
    refused("--print-nvtx-rename", "kernel",
            "kernels keep their names; their ranges are in `warpglass stats -r launches`"),
    usual("--rename-kernels --rename-kernels-export", "off"),
    ignored("--rename-kernels --rename-kernels-export", "on", "kernels keep their whole names"),
    ignored("--rename-kernels-path", "FILE", "kernels keep their whole names"),
    ignored("--verbose", "", "there is no more to print"),

    read("--list-sections", "", "list the sections"),
    read("--list-sets", "", "list the sets"),
    read("--list-metrics", "", "list the metrics of the chosen sections"),
    read("--list-chips", "", "list the chips that --chips takes"),
    read("--query-metrics", "", "list what the GPU can count"),
    read("--query-metrics-mode", "base|suffix|all", "without endings; with them, for --metrics; or with them, for all"),
    usual("--query-metrics-collection", "profiling"),
    refused("--query-metrics-collection", "VALUE", "only the counters of launches are listed"),
    read("--chips", "LIST", "query these chips, with no GPU"),

    usual("--mode", "launch-and-attach"),
    refused("--mode", "launch|attach", kNoAttaching),
    refused("--hostname", "HOST", kNoAttaching),
    ignored("--port,-p --max-connections", "N", "no port is opened"),
    usual("--check-exit-code --forward-signals", "yes"),
    ignored("--check-exit-code", "no", "the exit status is always the program's"),
    ignored("--forward-signals", "no", "signals always reach the program"),
    refused("--null-stdin", "", "write `< /dev/null` after the program"),
    ignored("--support-32bit", "", "only 64-bit programs are recorded"),
    ignored("--injection-path-32 --injection-path-64", "PATH", "Warpglass finds its own library"),
    refused("--preload-library", "LIBRARY", "set LD_PRELOAD"),
    usual("--mps", "none"),
    refused("--mps --mps-num-clients --mps-timeout", "VALUE", "MPS clients are not measured together"),
    usual("--communicator", "none"),
    refused("--communicator --communicator-num-peers --communicator-tcp-hostname --communicator-tcp-port "
            "--communicator-tcp-num-peers --lockstep-nvtx-include --lockstep-nvtx-exclude",
            "VALUE", "processes are not measured in lockstep"),
    refused("--lockstep-kernel-launch", "", "processes are not measured in lockstep"),
});

}  // namespace

const Tool kTool{"ncu", "PROGRAM [ARGUMENTS]", kFlags, true};

}  // namespace warpglass::fronts::ncu
