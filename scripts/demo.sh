# ./dev demo.

heading() { printf '\n== %s ==\n\n' "$*"; }

# Succeeds if CUDA programs can be recorded here. Where only a fitting CUPTI is missing, it gets one.
can_record_cuda() {
  local checks major
  checks=$("$BUILD/bin/warpglass" doctor --format csv) && return 0
  [[ $(grep '^[a-z_]*,error,' <<<"$checks" | cut -d, -f1) == cupti ]] || return 1
  major=$(sed -n 's/^driver,.*supports CUDA \([0-9]*\).*/\1/p' <<<"$checks")
  ((major <= 13)) || major=13
  need_cupti_library "$major" "$HOSTTYPE" || return 1
  export WARPGLASS_CUPTI=$CUPTI_PREFIX/lib/libcupti.so.$major
  "$BUILD/bin/warpglass" doctor >/dev/null || return 1
  say "to record your own programs: export WARPGLASS_CUPTI=${WARPGLASS_CUPTI@Q}"
}

# Builds the example $2, and records the sources $1 of it with the arguments that follow.
record_example() {
  local report=$BUILD/demo.wgr
  compile "$2"
  "$BUILD/bin/warpglass" record --quiet --force --trace "$1" -o "$report" -- "$BUILD/examples/$2" "${@:3}"
  "$BUILD/bin/warpglass" stats "$report"
  say "the report is $report"
}

dev_demo() {
  (($# == 0)) || die "demo takes no arguments"
  configure
  compile programs
  local reason="this machine cannot record CUDA programs; \`build/bin/warpglass doctor\` says why"
  if can_record_cuda; then
    if found NVCC; then
      heading "Recorded just now on this machine's GPU: copies and kernels that overlap on four streams"
      record_example cuda,nvtx workloads overlap 4
      return
    fi
    reason="there is no CUDA compiler to build the GPU example; your own CUDA programs can be recorded"
  fi
  say "$reason"
  if found NVTX; then
    heading "Recorded just now on this machine's CPU: examples/nvtx_pipeline.cpp"
    record_example nvtx nvtx_pipeline
  fi
  heading "Recorded earlier on an NVIDIA H100, not on this machine: examples/reports/h100-train.wgr"
  "$BUILD/bin/warpglass" stats "$ROOT/examples/reports/h100-train.wgr"
  if found VIEWER && found HTTPLIB; then
    say "see it in a browser with: build/bin/warpglass view examples/reports/h100-train.wgr"
  fi
}
