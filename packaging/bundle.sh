# ./dev bundle.

# What a bundle must have, and what is lost without it.
declare -A BUNDLE_PARTS=([NVTX]="the collector" [CUPTI]="recording of GPU work" [PTX]="\`check\`" [VIEWER]="the viewer"
  [HTTPLIB]="\`view\`")

build_for_bundle() {
  if [[ $ARCH == "$HOSTTYPE" ]]; then
    select_preset --portable
  else
    select_preset "--$ARCH" || die "a bundle for $ARCH can be made only on such a machine"
  fi
  need_nvcc || true
  configure
  local part
  for part in "${!BUNDLE_PARTS[@]}"; do found "$part" || die "the bundle would lack ${BUNDLE_PARTS[$part]}"; done
  found OTF2 || say "the bundle will not read or write OTF2: that needs Debian 12's static libotf2"
  compile programs
}

# Of CUPTI's files, the CUDA licence lets us pass on this one alone, and only as it is: see docs/install.md.
fetch_cupti() {
  local major
  for major in 12 13; do
    need_cupti_library "$major" "$ARCH" || die "CUPTI $major for $ARCH is missing; --without-cupti makes a bundle anyway"
    BUNDLED_CUPTI[major]=$CUPTI_PREFIX
  done
}

# Fills the folder $1 with all that is shipped.
stage_bundle() {
  local major
  rm -rf "$1"
  cmake --install "$BUILD" --prefix "$1" --strip >/dev/null
  [[ -s $1/share/man/man1/warpglass.1 ]] || die "the bundle would lack its manual page and completions"
  for major in "${!BUNDLED_CUPTI[@]}"; do
    install -D -t "$1/lib/warpglass/cupti-$major" "${BUNDLED_CUPTI[major]}/lib/libcupti.so.$major"
  done
  ((${#BUNDLED_CUPTI[@]} == 0)) || install -D -t "$1/lib/warpglass/libgcc" "${BUNDLED_CUPTI[13]}/lib/libgcc_s.so.1"
  print_notices >"$1/share/doc/warpglass/THIRD_PARTY_NOTICES.txt"
  chmod -R u=rwX,go=rX "$1"
}

# Packs the folder $1 into $2. The same files give the same bytes, so a copy on another machine stays current.
pack_bundle() {
  tar --create --directory "${1%/*}" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    "${1##*/}" | xz >"$2"
}

dev_bundle() {
  local packages=() with_cupti=yes package
  ARCH=$HOSTTYPE BUNDLED_CUPTI=()
  while (($#)); do
    case $1 in
      --arch)
        [[ ${2:-} == x86_64 || ${2:-} == aarch64 ]] || die "--arch takes x86_64 or aarch64"
        ARCH=$2
        shift
        ;;
      --deb | --rpm | --conda) packages+=("${1#--}") ;;
      --without-cupti) with_cupti= ;;
      *) die "bundle has no option $1; see ./dev help" ;;
    esac
    shift
  done
  have xz || apt_install xz-utils || die "there is no xz to pack with"
  [[ ! $with_cupti ]] || fetch_cupti
  build_for_bundle

  VERSION=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$BUILD/CMakeCache.txt")
  export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$ROOT" log -1 --format=%ct 2>/dev/null || date +%s)}
  local name=warpglass-$VERSION-linux-$ARCH
  local tree=$BUILD/bundle/$name tarball=$name.tar.xz
  rm -f "$ROOT/build/$tarball"
  stage_bundle "$tree"
  pack_bundle "$tree" "$BUILD/bundle/$tarball"
  READELF=$DEPS/toolchain/bin/$HOSTTYPE-conda-linux-gnu-readelf audit_bundle "$tree" "$BUILD/bundle/$tarball" "$ARCH"
  deliver "$BUILD/bundle/$tarball"
  for package in "${packages[@]}"; do "make_$package" "$tree"; done
}

deliver() {
  chmod 644 "$1"
  mv "$1" "$ROOT/build/"
  say "made build/${1##*/}, $(stat --format=%s "$ROOT/build/${1##*/}" | numfmt --to=si --format=%.1f --suffix=B)"
}
