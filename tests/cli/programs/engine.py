"""Stands for `docker`: it knows one image, and runs its program on this machine with the mounts' paths put back.

The image's configuration is in $IMAGE. With $NEEDS_PULL, it is there only once the file `pulled` is.
"""

import csv
import itertools
import os
import subprocess
import sys
from pathlib import Path

verb, *words = sys.argv[1:]
if verb == "pull":
    print("pulling")
    Path("pulled").write_text(" ".join(words))
elif verb == "image":
    if words[-1] != "image" or ("NEEDS_PULL" in os.environ and not Path("pulled").exists()):
        sys.exit("no such image")
    print(os.environ["IMAGE"])
elif "--fail=true" in words:
    sys.exit(125)
else:
    entry = words.index("--entrypoint")
    sources = {}
    for option, value in itertools.pairwise(words[:entry]):
        if option == "--volume":
            sources[value.split(":")[1]] = value.split(":")[0]
        elif option == "--mount":
            fields = dict(field.partition("=")[::2] for field in next(csv.reader([value])))
            sources[fields["destination"]] = fields["source"]
    if "/.warpglass" in sources:
        sources["/.warpglass/bin/warpglass"] = sources["/.warpglass"] + "/bin/warpglass"
    command = [sources.get(word, word) for word in [words[entry + 1], *words[entry + 3 :]]]
    if "-d" not in words[:entry]:
        os.execv(command[0], command)
    nothing = subprocess.DEVNULL
    print(subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing).pid)
