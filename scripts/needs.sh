# What Warpglass needs, and where each thing comes from.

# Debian package: the command, or the header, that shows that it is there.
declare -A TOOLS=(["g++"]="${CXX:-g++}" ["cmake"]=cmake ["ninja-build"]=ninja ["pkg-config"]=pkg-config)
declare -A LIBRARIES=(
  ["libcli11-dev"]=CLI/CLI.hpp
  ["libfmt-dev"]=fmt/core.h
  ["libgmock-dev"]=gmock/gmock.h
  ["liblz4-dev"]=lz4.h
  ["liblzma-dev"]=lzma.h
  ["libre2-dev"]=re2/re2.h
  ["libsqlite3-dev"]=sqlite3.h
  ["libtomlplusplus-dev"]=toml++/toml.h
  ["libxxhash-dev"]=xxhash.h
  ["libzstd-dev"]=zstd.h
  ["zlib1g-dev"]=zlib.h
)

# The same from conda-forge, for glibc 2.17. This RE2 comes with a static library and this SQLite needs no ICU; their
# latest builds lack the one and need the other.
CONDA_TOOLCHAIN=("gxx_$PLATFORM=14" "sysroot_$PLATFORM=2.17" cmake ninja
  cli11 fmt=10 gtest re2=2020.04.01 libsqlite=3.50.4 liblzma-static lz4-c=1.9 lz4-c-static=1.9 tomlplusplus xxhash zlib
  zstd-static)

# For another architecture they are Debian's, whose static libraries need no more than glibc 2.28.
CROSS_LIBRARIES=(libcli11-dev libfmt-dev libfmt9 liblz4-dev liblzma-dev libopen-trace-format2-dev libre2-9
  libre2-dev libsqlite3-dev libtomlplusplus-dev libxxhash-dev libzstd-dev zlib1g-dev)

missing_tools() {
  local package
  for package in "${!TOOLS[@]}"; do have "${TOOLS[$package]}" || echo "$package"; done
}

preprocess() { "${CXX:-g++}" -E -P -x c++ - 2>/dev/null; }

missing_libraries() {
  local package
  for package in "${!LIBRARIES[@]}"; do
    printf '#if !__has_include(<%s>)\n%s\n#endif\n' "${LIBRARIES[$package]}" "$package"
  done | preprocess || printf '%s\n' "${!LIBRARIES[@]}"
}

compiler_is_recent() { printf '#if __GNUC__ < 12 && __clang_major__ < 16\n#error\n#endif\n' | preprocess >/dev/null; }

# Succeeds if the system has the compiler and all the libraries, or apt could add them.
need_system_toolchain() {
  local packages
  mapfile -t packages < <(missing_tools)
  ((${#packages[@]} == 0)) || apt_install "${packages[@]}" ccache || return 1
  compiler_is_recent || return 1
  mapfile -t packages < <(missing_libraries)
  ((${#packages[@]} == 0)) || apt_install "${packages[@]}" || return 1
  need_otf2
}

# Optional: all else is built without it.
need_otf2() {
  echo '#include <otf2/otf2.h>' | preprocess >/dev/null || apt_install libopen-trace-format2-dev otf2-tools ||
    note_missing "libotf2, to read and write OTF2 traces" "$(apt_command libopen-trace-format2-dev otf2-tools)"
}

# For the examples and tests of MPI, which are left out without it.
need_mpi() {
  local packages=(libopenmpi-dev libmpich-dev mpich gfortran python3-mpi4py)
  { have mpicc.openmpi && have mpicc.mpich; } || apt_install "${packages[@]}" ||
    note_missing "Open MPI and MPICH; the tests of each that is absent are skipped" "$(apt_command "${packages[@]}")"
}

# For the sanitizers and the fuzzer.
need_clang() {
  local packages=(clang-19 libclang-rt-19-dev llvm-19)
  { have clang++-19 && have llvm-symbolizer-19 && [[ -e $(clang++-19 --rtlib=compiler-rt --print-libgcc-file-name) ]]; } ||
    apt_install "${packages[@]}" || die "the sanitizers need Clang 19: $(apt_command "${packages[@]}")"
}

# conda-forge's compilers write their own folder into the RPATH of all that they link, and fail if that path has a space.
drop_compiler_rpath() {
  local specs
  for specs in "$DEPS/$1"/lib/gcc/*/*/specs; do
    ! grep -qsF -- "-rpath $DEPS/$1/lib" "$specs" || sed -i 's|%{!static:-rpath [^}]*}||' "$specs"
  done
}

need_conda_toolchain() {
  conda_install toolchain "a C++ compiler and the libraries" "${CONDA_TOOLCHAIN[@]}" || return 1
  drop_compiler_rpath toolchain
  PATH=$DEPS/toolchain/bin:$PATH
}

# Debian's archive links with the older glibc too.
need_portable_otf2() {
  debian_unpack "$HOSTTYPE" libopen-trace-format2-dev || say "OTF2 is left out: its library comes from apt alone"
}

need_cross_toolchain() {
  conda_install "toolchain-$1" "a compiler for $1" "gxx_linux-$1=14" "sysroot_linux-$1=2.28" || return 1
  drop_compiler_rpath "toolchain-$1"
  have "qemu-$1" || have "qemu-$1-static" || apt_install qemu-user ||
    note_missing "QEMU, to make the manual page and the completions for $1" "$(apt_command qemu-user)"
  debian_unpack "$1" "${CROSS_LIBRARIES[@]}"
}

# Sets TOOLCHAIN to "system" or "conda". Its parts are never mixed: each one's libraries need its own C++ runtime.
need_toolchain() {
  # Once conda-forge has had to step in, apt is not asked again on every run.
  if [[ ! -e $DEPS/toolchain/.default ]] && need_system_toolchain; then
    TOOLCHAIN=system
  elif need_conda_toolchain; then
    TOOLCHAIN=conda
    touch "$DEPS/toolchain/.default"
  else
    local packages
    packages=$({ missing_tools && missing_libraries; } | sort | xargs)
    [[ ! $packages ]] || note_missing "or the same from apt, where its g++ is 12 or later" "$(apt_command "$packages")"
    if [[ $packages != libgmock-dev ]] || ! compiler_is_recent; then
      die "nothing can be built without a compiler and the libraries"
    fi
    TOOLCHAIN=system
  fi
}

need_cuda_headers() {
  conda_install cuda "the CUPTI and NVTX headers: without CUPTI's, no GPU work is recorded; without both, nothing is" \
    cuda-version=13.1 cuda-cupti-dev cuda-cudart-dev "cuda-crt-dev_$PLATFORM" cuda-nvtx-dev
}

# The CUPTI library for a driver of CUDA $1 on the architecture $2. Sets CUPTI_PREFIX to the folder that has it in lib/.
need_cupti_library() {
  local versions=([12]=12.9 [13]=13.1) name=cupti-$1
  if [[ $2 != "$HOSTTYPE" ]]; then
    name+=-$2
    local -x CONDA_SUBDIR CONDA_OVERRIDE_GLIBC=2.28
    CONDA_SUBDIR=$(conda_platform "$2")
  fi
  CUPTI_PREFIX=$DEPS/$name
  conda_install "$name" "the CUPTI library for $2, to record GPU work" "cuda-cupti=${versions[$1]}"
}

# Only nvcc can build the GPU code of `check`.
need_nvcc() {
  have nvcc && return 0
  conda_install nvcc "the CUDA compiler, to build \`warpglass check\`" cuda-nvcc-impl=13.1 || return 1
  PATH=$PATH:$DEPS/nvcc/bin
}

# Debian's cpp-httplib is a shared library, which the program would then need wherever it runs. This one is a header.
need_httplib() { conda_install httplib "cpp-httplib, for \`warpglass view\`" cpp-httplib=0.43.2; }

# What Vite needs.
node_is_recent() {
  have npm && node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major > 22 || minor >= {20: 19, 22: 12}[major] ? 0 : 1)' 2>/dev/null
}

# Node.js, and the packages of viewer/package-lock.json.
need_node() {
  if ! node_is_recent; then
    conda_install node "Node.js, to build the viewer" nodejs=22 || return 1
    PATH=$DEPS/node/bin:$PATH
  fi
  local lock=$ROOT/viewer/package-lock.json installed=$ROOT/viewer/node_modules/.installed.json
  [[ -f $installed && $(<"$installed") == "$(<"$lock")" ]] && return 0
  say "installing the viewer's packages with npm"
  local install=(npm ci --prefix "$ROOT/viewer" --ignore-scripts --no-audit --no-fund --loglevel=error)
  "${install[@]}" --prefer-offline --fetch-retries=0 </dev/null >&2 && cp "$lock" "$installed" && return 0
  note_missing "the packages that build the viewer" "$(printf '%q ' "${install[@]}")"
  return 1
}

# Ubuntu's is a snap, which apt cannot install in a container.
need_chromium() {
  [[ ${WARPGLASS_CHROMIUM:-} ]] || have chromium || have chromium-browser || have google-chrome ||
    { grep -qsx ID=debian /etc/os-release && apt_install chromium; } || {
    note_missing "Chromium, or WARPGLASS_CHROMIUM set to one; the viewer's tests are skipped" "$(apt_command chromium)"
    return 1
  }
}

# apt would also start it for the whole network, so it is installed only where apt may start nothing, as in containers.
need_sshd() {
  [[ -x /usr/sbin/sshd ]] || have sshd ||
    { [[ -x /usr/sbin/policy-rc.d ]] && ! /usr/sbin/policy-rc.d ssh start && apt_install openssh-server; } ||
    note_missing "OpenSSH's server; the tests of \`record --host\` are skipped" "$(apt_command openssh-server)"
}

need_nvtx_python() {
  [[ ${WARPGLASS_NVTX_PYTHON:-} ]] && return 0
  conda_install python "Python's nvtx package; the tests that use it are skipped" python=3.11 nvtx pytest || return 1
  export WARPGLASS_NVTX_PYTHON=$DEPS/python/bin/python3
}

# Programs of others that the tests read the exports with. A test whose reader is absent is skipped.
need_export_readers() {
  have otf2-print || apt_install otf2-tools || true
  [[ ${WARPGLASS_READERS_PYTHON:-} ]] && return 0
  conda_install readers "pyarrow, Dask and protobuf; the tests that read exports with them are skipped" \
    python=3.11 dask-core distributed libarrow-dataset libparquet pandas protobuf pyarrow-core || return 1
  export WARPGLASS_READERS_PYTHON=$DEPS/readers/bin/python3
}

# For the tests of what is installed: an empty root to run it in, and the programs that read its completions and manual
# page. A built bundle is also tried on the oldest glibc, and with what `doctor` says to install.
need_package_readers() {
  { have bwrap && have zsh && have fish && have mandoc; } || apt_install bubblewrap zsh fish mandoc || true
  [[ ${WARPGLASS_BUNDLE:-} ]] || return 0
  conda_install glibc-2.28 "glibc 2.28, to try the bundle on" "sysroot_$PLATFORM=2.28" libgcc || true
  local version
  for version in 12 13.1 13.2; do
    conda_install "counters-$version" "CUPTI, to try the bundle with" "cuda-cupti=$version" cuda-cupti-dev || true
  done
}

# Sets PYTHON to an interpreter that has the module $1, which the Debian package $2 holds. The user's own comes first,
# because it is the one with PyTorch or JAX in it.
need_python() {
  local module=$1 package=$2
  for PYTHON in python3 /usr/bin/python3 "$DEPS/python/bin/python3"; do
    "$PYTHON" -c "import sys, $module; sys.exit(sys.version_info < (3, 10))" 2>/dev/null && return 0
  done
  PYTHON=/usr/bin/python3
  apt_install "$package" && return 0
  PYTHON=$DEPS/python/bin/python3
  WARPGLASS_NVTX_PYTHON='' need_nvtx_python && return 0
  note_missing "Python 3.10 or later with $module" "$(apt_command "$package")"
  return 1
}

# Fixed versions, so that every machine finds the same faults. Only clang-tidy's own headers are used of clang.
need_linters() {
  conda_install lint "the linters" clang-tools=22.1.0 clang-22=22.1.0 mypy=1.19.1 ruff=0.15.9 shellcheck=0.11.0 \
    python=3.13 || die "the linters are missing"
}
