# ./dev build, test and bench.

PRESET=default
BUILD=$ROOT/build

# Succeeds if $1 names a preset, and then selects it.
select_preset() {
  [[ $1 =~ ^--(sanitizers|threads|portable|aarch64)$ ]] || return 1
  PRESET=${1#--}
  BUILD=$ROOT/build/$PRESET
}

# Succeeds if the last configuration found $1: NVTX, CUPTI, NVCC, PTX, MPI, OTF2, VIEWER or HTTPLIB.
found() { grep -qsx "WARPGLASS_HAVE_$1:INTERNAL=ON" "$BUILD/CMakeCache.txt"; }

run_cmake() {
  local log=$BUILD/configure.log
  mkdir -p "$BUILD"
  cmake -S "$ROOT" -B "$BUILD" "$@" >"$log" 2>&1 || {
    cat "$log" >&2
    die "CMake failed"
  }
}

configure() {
  local preset=$PRESET tests=ON
  if [[ $PRESET == portable ]]; then
    need_conda_toolchain || die "the portable build needs conda-forge's compiler"
    need_portable_otf2
  elif [[ $PRESET == aarch64 ]]; then
    [[ $HOSTTYPE == x86_64 ]] || die "--aarch64 is for building on x86-64; here, use --portable"
    { need_conda_toolchain && need_cross_toolchain aarch64; } ||
      die "the cross build needs conda-forge's compilers, and Debian's packages for arm64 through apt"
    tests=OFF
  else
    need_toolchain
    [[ $TOOLCHAIN == conda || ! $(missing_libraries) ]] || tests=OFF
    [[ $TOOLCHAIN == system || $PRESET == default ]] || die "the $PRESET build needs the system's compiler and libraries"
    [[ $PRESET == default ]] || need_clang
    [[ $TOOLCHAIN == system ]] || preset=portable
  fi

  local viewer=
  if need_node; then
    viewer=yes
    need_httplib || true
  fi

  # CMake remembers paths and compilers, so it starts afresh when the checkout has moved or the toolchain changed.
  local stamp=$BUILD/configured settings="$ROOT $preset $tests"
  if [[ ! -f $BUILD/build.ninja || ! -f $stamp || $(<"$stamp") != "$settings" ]]; then
    [[ ! -f $stamp ]] || rm -rf "$stamp" "$BUILD/CMakeCache.txt" "$BUILD/CMakeFiles"
    say "configuring ${BUILD#"$ROOT/"}/"
    run_cmake --preset "$preset" -DWARPGLASS_TESTS="$tests"
  elif ! found CUPTI || { ! found PTX && have nvcc; } || { [[ $viewer ]] && ! { found VIEWER && found HTTPLIB; }; }; then
    run_cmake
  elif ! found MPI && have mpicc && [[ $preset == default || $preset == sanitizers ]]; then
    run_cmake
  fi
  echo "$settings" >"$stamp"
  if ! found CUPTI && need_cuda_headers; then run_cmake; fi
  if found CUPTI && ! found PTX && need_nvcc; then run_cmake; fi
  list_missing # also before the long wait for a build that lacks them
}

compile() { cmake --build "$BUILD" --target "$@" >&2; }

dev_build() {
  if select_preset "${1:-}"; then shift; fi
  [[ ${1:-} != -* ]] || die "$1 is no preset; see ./dev help"
  [[ " $* " != *" all "* ]] || need_mpi
  configure
  compile "${@:-programs}"
}

dev_test() {
  if select_preset "${1:-}"; then shift; fi
  need_mpi
  configure
  compile all
  need_nvtx_python || true
  need_export_readers || true
  export TSAN_OPTIONS=halt_on_error=1:${TSAN_OPTIONS:-} # or a server that is ended by a signal would pass
  need_sshd
  need_package_readers
  local status=0
  if (($# == 0)); then
    ctest --test-dir "$BUILD" --output-on-failure --no-tests=error --parallel "$(nproc)" || status=1
    if found VIEWER && found HTTPLIB && need_chromium; then
      WARPGLASS_BUILD_DIR=$BUILD node "$ROOT/viewer/tests/run.js" || status=1
    fi
    cd "$ROOT" || return
  fi
  need_python pytest python3-pytest || die "the end-to-end tests cannot run without pytest"
  WARPGLASS_BUILD_DIR=$BUILD "$PYTHON" -m pytest "$@" || status=1
  return "$status"
}

dev_bench() {
  need_mpi
  configure
  compile all
  need_python statistics python3 || die "the benchmarks cannot run without Python"
  PYTHONPATH=$ROOT${PYTHONPATH:+:$PYTHONPATH} "$PYTHON" -m bench "$@"
}
