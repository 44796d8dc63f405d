# Packages of a bundle's tree, which each function here takes as $1.

fill_in() { sed "s/@VERSION@/$VERSION/; s/@GLIBC@/$NEWEST_GLIBC/" "$ROOT/packaging/$1"; }

# Lays out a system's root in $2. The tree stays whole in /opt, from where it can be mounted or copied elsewhere.
# The two families of distributions differ in zsh's folder, $3.
lay_out_root() {
  local file
  rm -rf "$2"
  mkdir -p "$2/opt"
  cp -a "$1" "$2/opt/warpglass"
  for file in bin/warpglass share/doc/warpglass share/man/man1/warpglass.1 share/zsh/site-functions/_warpglass \
    share/bash-completion/completions/warpglass share/fish/vendor_completions.d/warpglass.fish; do
    local link=$2/usr/${file/site-functions/$3}
    mkdir -p "${link%/*}"
    ln -s "/opt/warpglass/$file" "$link"
  done
  chmod -R u=rwX,go=rX "$2"
}

make_deb() {
  have dpkg-deb || die "there is no dpkg-deb to make a .deb with"
  local root=$BUILD/bundle/deb architecture
  architecture=$(debian_architecture "$ARCH")
  lay_out_root "$1" "$root" vendor-completions
  install -d -m 755 "$root/DEBIAN"
  fill_in deb/control.in | sed "s/@ARCH@/$architecture/; s/@KIB@/$(du -sk "$1" | cut -f1)/" >"$root/DEBIAN/control"
  local file=$BUILD/bundle/warpglass_${VERSION}_$architecture.deb
  dpkg-deb --root-owner-group -Zxz --build "$root" "$file" >/dev/null
  deliver "$file"
}

make_rpm() {
  have rpmbuild || apt_install rpm || die "there is no rpmbuild to make an .rpm with"
  # rpmbuild takes no path with a space, which the checkout's may have.
  local work
  work=$(mktemp -d)
  lay_out_root "$1" "$work/root" site-functions
  fill_in rpm/warpglass.spec.in >"$work/warpglass.spec"
  rpmbuild --quiet -bb --target "$ARCH-linux" --define "_topdir $work" "$work/warpglass.spec" &>"$work/log" ||
    die "rpmbuild failed: $(<"$work/log")"
  deliver "$work/RPMS/$ARCH/"*.rpm
  rm -rf "$work"
}

make_conda() {
  conda_install rattler "rattler-build, to make a conda package" rattler-build || die "there is no rattler-build"
  local output=$BUILD/bundle/conda platform
  platform=$(conda_platform "$ARCH")
  rm -rf "$output"
  PATH=$DEPS/rattler/bin:$PATH WARPGLASS_TREE=$1 WARPGLASS_VERSION=$VERSION rattler-build build --quiet \
    --recipe "$ROOT/packaging/conda/recipe.yaml" --target-platform "$platform" --output-dir "$output" \
    --channel "${WARPGLASS_CONDA_CHANNEL:-conda-forge}" --test native --package-format conda:9 >&2
  deliver "$output/$platform/"*.conda
}
