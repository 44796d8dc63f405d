# The notices of all that a bundle links or embeds. Each text is read from the package that the build used.

# By its name in cmake/Dependencies.cmake: a library's own name, its package in conda-forge, and that in Debian.
declare -A LINKED=(
  [cli11]="CLI11 cli11 libcli11-dev"
  [fmt]="fmt fmt libfmt-dev"
  [lz4]="LZ4 lz4-c-static liblz4-dev"
  [lzma]="xz liblzma-static liblzma-dev"
  [otf2]="OTF2 - libopen-trace-format2-dev"
  [re2]="RE2 re2 libre2-dev"
  [sqlite]="SQLite libsqlite libsqlite3-dev"
  [toml]="toml++ tomlplusplus libtomlplusplus-dev"
  [xxhash]="xxHash xxhash libxxhash-dev"
  [zlib]="zlib zlib zlib1g-dev"
  [zstd]="zstd zstd-static libzstd-dev"
)

notice_heading() { printf '\n\n======== %s ========\n\n' "$*"; }

# The field $3 of what the conda environment $1 knows of its package $2.
conda_field() { node -p 'require(process.argv[1])[process.argv[2]]' "$1/conda-meta/$2"-[0-9]*.json "$3"; }

# Under the heading $1, the licence of the package $3 in the conda environment $2.
conda_notice() {
  local licence texts
  licence=$(conda_field "$2" "$3" license)
  texts=$(conda_field "$2" "$3" extracted_package_dir)/info/licenses
  notice_heading "$1 $(conda_field "$2" "$3" version), $licence"
  if [[ $licence == blessing ]]; then
    echo "$1 is in the public domain."
  else
    [[ -d $texts ]] || die "the licence of $3 is no longer in conda's cache; remove $2 and try again"
    find "$texts" -type f -print0 | sort -z | xargs -0 cat
  fi
}

debian_notice() {
  notice_heading "$1 $(sed -n "s/^$2\(:[^ ]*\)\? //p" "$DEPS/debian-$ARCH/packages")"
  cat "$DEPS/debian-$ARCH/usr/share/doc/$2/copyright"
}

# Those of the viewer's packages that end up in the page.
npm_notices() {
  local folder
  for folder in $(node -p 'Object.entries(require(process.argv[1]).packages)
      .flatMap(([folder, { dev }]) => (folder && !dev ? folder : [])).join(" ")' "$ROOT/viewer/package-lock.json"); do
    notice_heading "$(node -p 'const { name, version, license } = require(process.argv[1]);
      name + " " + version + ", " + license' "$ROOT/viewer/$folder/package.json")"
    cat "$ROOT/viewer/$folder"/LICEN[CS]E*
  done
}

# As a file of its own it is under the GPL, which asks for its text and for the way to the source.
shared_libgcc_notice() {
  local version licence=/usr/share/common-licenses/GPL-3
  version=$(conda_field "$1" libgcc version)
  [[ -f $licence ]] || die "the notices need the text of the GPL, as Debian has it in $licence"
  notice_heading "libgcc_s.so.1 $version, GPL-3.0-only WITH GCC-exception-3.1"
  echo "lib/warpglass/libgcc has conda-forge's build, unchanged. Its source is at https://ftp.gnu.org/gnu/gcc/gcc-$version/"
  echo "and its recipe at https://github.com/conda-forge/ctng-compilers-feedstock"
  cat "$licence"
}

print_notices() {
  local key name conda debian major
  cat <<'END'
Warpglass is under the Apache License 2.0, which is in LICENSE. This bundle also holds the work of others, each under
the terms below.
END
  ((${#BUNDLED_CUPTI[@]} == 0)) || cat <<'END'

The files in lib/warpglass/cupti-* are NVIDIA's, and are not open source. They are here for Warpglass alone to use,
under NVIDIA's terms at the end of this file. To pass this bundle on is to pass them on, under those terms.
END
  for key in $(printf '%s\n' "${!LINKED[@]}" | sort); do
    read -r name conda debian <<<"${LINKED[$key]}"
    if [[ $key == otf2 ]] && ! found OTF2; then
      continue
    elif [[ $PRESET == portable && $conda != - ]]; then
      conda_notice "$name" "$DEPS/toolchain" "$conda"
    else
      debian_notice "$name" "$debian"
    fi
  done
  conda_notice cpp-httplib "$DEPS/httplib" cpp-httplib
  npm_notices

  notice_heading "NVTX's headers"
  sed '/\*\//q' "$(sed -n 's/^WARPGLASS_NVTX_HEADERS:INTERNAL=//p' "$BUILD/CMakeCache.txt")/nvtx3/nvToolsExt.h"
  notice_heading "The GCC runtime (libstdc++ and libgcc), GPL-3.0-or-later WITH GCC-exception-3.1"
  cat "$DEPS/toolchain/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION"
  ((${#BUNDLED_CUPTI[@]} == 0)) || shared_libgcc_notice "${BUNDLED_CUPTI[13]}"
  for major in "${!BUNDLED_CUPTI[@]}"; do conda_notice CUPTI "${BUNDLED_CUPTI[major]}" cuda-cupti; done
}
