# ./dev fuzz. See tests/fuzz/README.md.

# Fuzzes the target $1 for $2 seconds and prints one line. Its corpus is kept, so the next run goes on from there.
fuzz_target() {
  local target=$1 seconds=$2 folder=$BUILD/fuzz/$1 status=0
  mkdir -p "$folder/corpus"
  "$BUILD/tests/fuzz/fuzz" seeds "$target" "$folder/corpus" || return
  # Most targets write small files for each input. libotf2 asks for what memory a damaged file says, and may be refused.
  ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=2000 \
    TMPDIR=/dev/shm UBSAN_OPTIONS=print_stacktrace=1 LSAN_OPTIONS=suppressions=$ROOT/tests/fuzz/leaks.txt \
    "$BUILD/tests/fuzz/fuzz" run "$target" "$folder/corpus" \
    -max_total_time="$seconds" -timeout=60 -close_fd_mask=3 -print_final_stats=1 -artifact_prefix="$folder/" \
    >"$folder/log" 2>&1 || status=1
  awk -v target="$target" '/ cov: / { sub(/.* cov: /, ""); edges = $1 } /executed_units/ { runs = $2 }
    END { printf "%-16s %9d runs %7d edges\n", target, runs, edges }' "$folder/log"
  ((status == 0)) || say "$target has a finding: see ${folder#"$ROOT/"}/log"
  return "$status"
}

dev_fuzz() {
  local seconds=30 targets=() word target status=0
  for word in "$@"; do
    if [[ $word =~ ^[1-9][0-9]*$ ]]; then seconds=$word; else targets+=("$word"); fi
  done
  dev_build --sanitizers fuzz
  ((${#targets[@]})) || mapfile -t targets < <("$BUILD/tests/fuzz/fuzz" list)
  for target in "${targets[@]}"; do fuzz_target "$target" "$seconds" || status=1; done
  return "$status"
}
