# The two ways to install something, apt and conda-forge, and the list of what neither could get.

conda_platform() { echo "linux-${1/x86_64/64}"; }
debian_architecture() { sed 's/x86_64/amd64/; s/aarch64/arm64/' <<<"$1"; }

DEPS=$ROOT/build/deps
PLATFORM=$(conda_platform "$HOSTTYPE")
MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/latest/download
MICROMAMBA_URL=${WARPGLASS_MICROMAMBA_URL:-$MICROMAMBA_RELEASE/micromamba-$PLATFORM}
MISSING=()
APT_UPDATED=
CONDA=
CONDA_SOUGHT=

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Notes that $1 could not be had, and that the command $2 gets it.
note_missing() { MISSING+=("  $1" "      $2"); }

list_missing() {
  ((${#MISSING[@]})) || return 0
  say "some things could not be installed. Run each command as a user who may, with a network; then run ./dev again."
  printf '%s\n' "${MISSING[@]}" >&2
}

apt_command() { echo "sudo apt-get install $*"; }

# Fails at once, asking for no password, where apt is not ours to use.
apt_install() {
  [[ ${WARPGLASS_APT:-1} != 0 ]] && have apt-get || return 1
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    have sudo && sudo -n true 2>/dev/null || return 1
    apt=(sudo -n "${apt[@]}")
  fi
  say "installing with apt: $*"
  # One broken source fails the update but leaves the others usable.
  [[ $APT_UPDATED ]] || "${apt[@]}" update >&2 || true
  APT_UPDATED=1
  "${apt[@]}" install -y --no-install-recommends "$@" </dev/null >/dev/null
}

# Unpacks Debian's packages $2.. for the architecture $1 into build/deps/debian-$1. That needs apt, but no root.
debian_unpack() {
  local prefix=$DEPS/debian-$1 package architecture
  architecture=$(debian_architecture "$1")
  [[ -f $prefix/packages && $(cut -d' ' -f1 "$prefix/packages" | sort) == "$(printf '%s\n' "${@:2}" | sort)" ]] && return 0
  [[ ${WARPGLASS_APT:-1} != 0 ]] && have apt-get || return 1
  say "unpacking from apt into ${prefix#"$ROOT/"}: ${*:2}"
  local state=$prefix/apt
  local apt=(apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o APT::Sandbox::User="$(id -un)" -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state")
  rm -rf "$prefix"
  mkdir -p "$state/lists/partial"
  "${apt[@]}" update >&2 || true
  (cd "$state" && "${apt[@]}" download "${@:2}" >&2) || return 1
  for package in "$state"/*.deb; do
    dpkg-deb --extract "$package" "$prefix" || return 1
    dpkg-deb --show "$package" | tr '\t' ' ' >>"$state/packages"
  done
  mv "$state/packages" "$prefix/"
  rm -rf "$state"
}

download() {
  local url=$1 file=$2
  if have curl; then
    curl --fail --silent --show-error --location --connect-timeout 20 --output "$file" "$url"
  elif have wget; then
    wget --quiet --timeout=20 --tries=2 --output-document="$file" "$url"
  else
    # The smallest Debian and Ubuntu images have no other downloader.
    /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User="$(id -un)" download-file "$url" "$file" >&2
  fi
}

download_micromamba() {
  local file=$DEPS/micromamba
  [[ -s /etc/ssl/certs/ca-certificates.crt ]] || apt_install ca-certificates || true
  say "downloading $MICROMAMBA_URL"
  mkdir -p "$DEPS"
  rm -f "$file.partial"
  download "$MICROMAMBA_URL" "$file.partial" && chmod +x "$file.partial" && "$file.partial" --version >/dev/null &&
    mv "$file.partial" "$file"
}

# Sets CONDA to a conda-forge client.
find_conda() {
  [[ $CONDA_SOUGHT ]] || CONDA=$(type -P micromamba || type -P mamba || type -P conda || true)
  if [[ ! $CONDA && ! $CONDA_SOUGHT ]]; then
    if [[ -x $DEPS/micromamba ]] || download_micromamba; then
      CONDA=$DEPS/micromamba
      export MAMBA_ROOT_PREFIX=$DEPS/cache CONDA_PKGS_DIRS=$DEPS/cache/pkgs
    else
      note_missing "micromamba, to install from conda-forge without root (it needs ca-certificates; WARPGLASS_MICROMAMBA_URL names another source)" \
        "curl -fL -o ${DEPS@Q}/micromamba $MICROMAMBA_URL && chmod +x ${DEPS@Q}/micromamba"
    fi
  fi
  CONDA_SOUGHT=1
  [[ $CONDA ]]
}

# Succeeds if the conda environment $1 has every package that follows, each given as NAME or NAME=VERSION.
conda_has() {
  local prefix=$1 package version
  # An environment has its own path written into its files, so one that was moved does not count.
  grep -qsF -- "$prefix" "$prefix/conda-meta/history" || return 1
  for package in "${@:2}"; do
    [[ $package == *=* ]] && version="${package#*=}[-.]" || version='[0-9]'
    [[ $(cd "$prefix/conda-meta" && compgen -G "${package%%=*}-$version*.json") ]] || return 1
  done
}

# Makes build/deps/$1 hold the conda-forge packages from $3 on. $2 says what they are, should that fail.
conda_install() {
  local prefix=$DEPS/$1 purpose=$2 packages=("${@:3}")
  conda_has "$prefix" "${packages[@]}" && return 0
  local create=(create --yes --quiet --prefix "$prefix" --override-channels
    --channel "${WARPGLASS_CONDA_CHANNEL:-conda-forge}" "${packages[@]}")
  if find_conda; then
    say "installing from conda-forge into build/deps/$1: ${packages[*]}"
    rm -rf "$prefix"
    "$CONDA" "${create[@]}" </dev/null >&2 && return 0
  fi
  note_missing "$purpose" "${CONDA_SUBDIR:+CONDA_SUBDIR=$CONDA_SUBDIR }$(printf '%q ' "${CONDA:-$DEPS/micromamba}" "${create[@]}")"
  return 1
}
