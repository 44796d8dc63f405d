"""What the tests of containers and of servers share."""

from pathlib import Path

HOSTILE_WORDS = [
    "",
    " ",
    "a b",
    "'",
    '"',
    "$(touch hit)",
    "`touch hit`",
    ";touch hit",
    "\\n",
    "\n",
    "*",
    "~",
    "!!",
    "%s",
]
HOSTILE_WORDS += ["-o", "--", "--host", "--dry-run", "[a,b]", "é\t", "x\n"]
HOSTILE_NAME = 'it\'s a "$(touch hit)", b:c\\ é'

# Prints its arguments, each before a bar.
ECHO_WORDS = ["sh", "-c", 'printf "%s|" "$@"', "sh"]


def names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())
