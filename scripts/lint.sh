# ./dev lint and format.

LINTERS=$DEPS/lint/bin

# Sorts the files under the given paths, or all of the project's, into CPP_FILES, PYTHON_FILES, SHELL_FILES and
# VIEWER_FILES, as paths from the project's root, and goes there.
select_files() {
  local paths=() path file
  for path in "${@:-$ROOT}"; do
    [[ -e $path ]] || die "$path does not exist"
    paths+=("$(realpath --relative-to="$ROOT" "$path")")
  done
  cd "$ROOT" || return
  CPP_FILES=() PYTHON_FILES=() SHELL_FILES=() VIEWER_FILES=()
  while IFS= read -r -d '' file; do
    file=${file#./}
    case $file in
      *.c | *.cpp | *.h | *.cu | *.cuh) CPP_FILES+=("$file") ;;
      *.py) PYTHON_FILES+=("$file") ;;
      *.sh | dev | .ci/run) SHELL_FILES+=("$file") ;;
      viewer/*.ts | viewer/*.tsx | viewer/*.js | viewer/*.css) VIEWER_FILES+=("$file") ;;
    esac
  done < <(find "${paths[@]}" \( -path ./build -o -name .git -o -name '.*venv' -o -name node_modules \) -prune \
    -o -type f -print0 | sort -z)
}

# Runs the command $2.. on the files in the array named $1, if there are any.
on_files() {
  local -n files=$1
  ((${#files[@]} == 0)) || "${@:2}" "${files[@]}"
}

# Of the given files, those that differ from the commit $1, and for each such header one source that includes it. All of
# them if that commit is unknown, or the rules have changed since.
changed_since() {
  local commit=$1 file
  if ! git diff --quiet "$commit" -- .clang-tidy 2>/dev/null; then
    printf '%s\n' "${@:2}"
    return
  fi
  { git diff --name-only "$commit" -- "${@:2}" && git ls-files --others -- "${@:2}"; } | while read -r file; do
    if [[ $file == *.h ]]; then
      { ls "${file%.h}.cpp" || git grep -lF "#include \"${file#*/}\"" -- '*.cpp' || true; } 2>/dev/null | sed -n 1p
    else
      echo "$file"
    fi
  done | sort -u
}

# Headers are checked through the sources that include them.
run_clang_tidy() {
  local file files=("$@") sources=()
  configure
  [[ ! ${WARPGLASS_TIDY_SINCE:-} ]] || mapfile -t files < <(changed_since "$WARPGLASS_TIDY_SINCE" "$@")
  for file in "${files[@]}"; do
    if [[ $file == *.c || $file == *.cpp ]] && grep -qF "\"$ROOT/$file\"" "$BUILD/compile_commands.json"; then
      sources+=("$file")
    fi
  done
  ((${#sources[@]})) || return 0
  "$LINTERS/python3" scripts/precompile_for_tidy.py "$LINTERS/clang++-22" "$BUILD" || return
  printf '%s\0' "${sources[@]}" | xargs -0 -n 1 -P "$(nproc)" "$LINTERS/clang-tidy" --quiet -p "$BUILD"
}

run_mypy() {
  local file sources=()
  for file in "$@"; do [[ $file == tests/* ]] || sources+=("$file"); done
  on_files sources "$LINTERS/python3" -m mypy --strict --no-error-summary
}

# The scripts share their variables, so they are checked together, through the files that start them.
run_shellcheck() { "$LINTERS/shellcheck" --check-sourced dev .ci/run; }

run_node_tool() { need_node && "viewer/node_modules/.bin/$1" "${@:2}"; }

run_eslint() {
  local file scripts=()
  for file in "$@"; do [[ $file == *.css ]] || scripts+=("$file"); done
  on_files scripts run_node_tool eslint --max-warnings 0
}

# Types span files, so all of the viewer's source is checked.
run_tsc() { run_node_tool tsc --project viewer; }

dev_lint() {
  need_linters
  select_files "$@"
  local failed=()
  on_files CPP_FILES "$LINTERS/clang-format" --dry-run --Werror || failed+=(clang-format)
  on_files PYTHON_FILES "$LINTERS/ruff" format --quiet --diff || failed+=("ruff format")
  on_files PYTHON_FILES "$LINTERS/ruff" check --quiet || failed+=(ruff)
  on_files PYTHON_FILES run_mypy || failed+=(mypy)
  on_files SHELL_FILES run_shellcheck || failed+=(shellcheck)
  on_files VIEWER_FILES run_node_tool prettier --log-level warn --check || failed+=(prettier)
  on_files VIEWER_FILES run_eslint || failed+=(eslint)
  on_files VIEWER_FILES run_tsc || failed+=(tsc)
  on_files CPP_FILES run_clang_tidy || failed+=(clang-tidy)
  ((${#failed[@]} == 0)) || die "these found faults: ${failed[*]}. ./dev format mends those of format."
  say "no faults in $((${#CPP_FILES[@]} + ${#PYTHON_FILES[@]} + ${#SHELL_FILES[@]} + ${#VIEWER_FILES[@]})) files"
}

dev_format() {
  need_linters
  select_files "$@"
  on_files CPP_FILES "$LINTERS/clang-format" -i
  on_files PYTHON_FILES "$LINTERS/ruff" check --quiet --select I --fix
  on_files PYTHON_FILES "$LINTERS/ruff" format --quiet
  on_files VIEWER_FILES run_node_tool prettier --log-level warn --write
}
