# What a bundle must keep to, so that it runs on machines unlike the one that built it.

NEWEST_GLIBC=2.28
MOST_BYTES=40000000
declare -A ELF_MACHINES=([x86_64]=X86-64 [aarch64]=AArch64)

read_elf() { LC_ALL=C "${READELF:-readelf}" --wide "$@"; }

# The values of the dynamic entries of the file $1 whose tag matches $2.
dynamic_entries() { read_elf --dynamic "$1" | sed -nE "s/.*\(($2)\).*\[(.*)\]$/\2/p"; }

is_recent_glibc() { [[ $1 != [0-9]* ]] || ! printf '%s\n' "$1" "$NEWEST_GLIBC" | sort --version-sort --check=quiet; }

# Prints the faults of the binary $2 in the tree $1, which is for the architecture $3.
binary_faults() {
  local file=$1/$2 version folder library folders
  [[ $(read_elf --file-header "$file") == *Machine:*"${ELF_MACHINES[$3]}"* ]] || echo "$2 is not for $3"
  for version in $(read_elf --version-info "$file" | sed -n 's/.*Name: GLIBC_\([^ ]*\) .*Version:.*/\1/p' | sort -u); do
    ! is_recent_glibc "$version" || echo "$2 needs glibc $version, and may need $NEWEST_GLIBC at most"
  done
  mapfile -t folders < <(dynamic_entries "$file" 'RPATH|RUNPATH' | tr : '\n')
  for folder in "${folders[@]}"; do
    [[ $folder == \$ORIGIN* && $(realpath -ms "${file%/*}${folder#\$ORIGIN}")/ == "$1"/* ]] ||
      echo "$2 has an RPATH that leaves the bundle: $folder"
  done
  for library in $(dynamic_entries "$file" NEEDED); do
    [[ $library =~ ^(lib(c|m|dl|rt|pthread|util|resolv)|ld-linux.*)\.so\.[0-9]$ ]] && continue
    [[ $library == libgcc_s.so.1 && $2 == */libcupti.so.* && -f $1/lib/warpglass/libgcc/$library ]] && continue
    for folder in "${folders[@]}"; do [[ ! -f ${file%/*}${folder#\$ORIGIN}/$library ]] || continue 2; done
    echo "$2 needs $library, which is neither glibc's nor carried"
  done
}

# Ends the script unless the tree $1, packed as $2, is fit for other machines of the architecture $3.
audit_bundle() {
  local faults file bytes
  bytes=$(stat --format=%s "$2")
  faults=$(
    ((bytes < MOST_BYTES)) || echo "it has $bytes bytes, and must have fewer than $MOST_BYTES"
    find "$1" -type f -printf '%P\n' | sort | while read -r file; do
      if cmp --silent --bytes=4 "$1/$file" <(printf '\177ELF'); then binary_faults "$1" "$file" "$3"; fi
    done
  )
  [[ ! $faults ]] || die "the bundle is not fit to ship:"$'\n'"$faults"
}
