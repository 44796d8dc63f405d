"""The manual page and the completions, in the programs that read them."""

import re
import shlex
import shutil

import pytest

# What is typed, and all that may be offered for its last word.
COMPLETIONS = {
    "warpglass rec": {"record"},
    "warpglass --vers": {"--version"},
    "warpglass --completions ": {"bash", "zsh", "fish"},
    "warpglass doctor --ti": {"--timeout"},
    "warpglass record --replay a": {"auto", "always"},
    "warpglass record -o out --replay=n": {"never"},
    "warpglass record --trace open": {"openmp", "openacc"},
    "warpglass export --to p": {"perfetto", "parquet"},
    "warpglass check --tool r": {"race"},
    "warpglass stats -r sca": {"scaling"},
    "warpglass stats --format csv som": {"some.wgr"},
    "warpglass record -o out -- my-prog": {"my-program"},
    "warpglass record -- my-program som": {"some.wgr"},
}

BASH = r"""
source ./script
read -ra COMP_WORDS <<<"${1//=/ = }"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_warpglass
printf '%s\n' "${COMPREPLY[@]}"
"""

# zsh completes only at a terminal. This one prints each match that is added, between marks.
ZSH_SETUP = r"""
fpath=($PWD $fpath); autoload compinit; compinit -uD
compadd() {
  [[ ${@[1,(i)(-|--)]} != *-[OAD]\ * ]] || { builtin compadd "$@"; return }
  local -a found; builtin compadd -O found "$@"; print -l -- '<<'${^found}'>>'; builtin compadd "$@"
}
comppostfuncs=(exit)
"""
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'source ./setup'
zpty -wn shell "$1"$'\t'
while zpty -r shell line; do print -r -- $line; done
"""


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")


def offered(warpglass, shell, line):
    path = f"{warpglass.folder}:/usr/bin:/bin"
    command = {
        "bash": ["-c", BASH, "bash", line],
        "zsh": ["-fc", ZSH, "zsh", line],
        "fish": ["--no-config", "-c", f"source ./script; complete -C {shlex.quote(line)}"],
    }[shell]
    result = warpglass.start_program(shutil.which(shell), *command, env={"PATH": path, "HOME": warpglass.folder}).wait()
    assert result.stderr == ""
    words = re.findall(r"<<(.+?)>>", result.stdout) if shell == "zsh" else result.stdout.splitlines()
    return {word.split("\t")[0].split("=")[-1] for word in words}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completes_commands_options_values_files_and_programs(warpglass, tmp_path, shell):
    need(shell)
    for name in "script", "_warpglass":
        (tmp_path / name).write_text(warpglass("--completions", shell).stdout)
    (tmp_path / "setup").write_text(ZSH_SETUP)
    (tmp_path / "some.wgr").touch()
    for program in "my-program", "warpglass":
        (tmp_path / program).touch(0o755)
    assert {line: offered(warpglass, shell, line) for line in COMPLETIONS} == COMPLETIONS


def test_the_manual_page_has_every_command_and_option(warpglass):
    sections = warpglass("--manual").stdout.replace("\\-", "-").replace("\\&", "").split("\n.SS warpglass ")[1:]
    commands = re.findall(r"^  (\w+) ", warpglass("--help").stdout, re.MULTILINE)
    assert [section.split()[0] for section in sections] == commands
    compared = 0
    for command, section in zip(commands, sections, strict=True):
        if documented := set(re.findall(r"\\fB(--[\w-]+)\\fR", section)):
            usage = warpglass(command, "--help").stdout
            assert documented == set(re.findall(r"^ {2,10}(?:-\w, *)?(--[\w-]+)", usage, re.MULTILINE)), command
            compared += len(documented)
    assert compared > 100


def test_the_manual_page_is_well_formed(warpglass, tmp_path):
    need("mandoc")
    (tmp_path / "warpglass.1").write_text(warpglass("--manual").stdout)
    remarks = warpglass.start_program("mandoc", "-Tlint", "-Wwarning", "warpglass.1").wait().stdout.splitlines()
    assert [line for line in remarks if "missing date" not in line] == []


@pytest.mark.parametrize("arguments", [(), ("tcsh",), ("bash", "zsh")])
def test_wrong_use(warpglass, arguments):
    result = warpglass("--completions", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert "bash, zsh or fish" in result.stderr
