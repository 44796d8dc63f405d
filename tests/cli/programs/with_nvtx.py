"""Python's nvtx package, in a parent and in workers that are forked and spawned."""

import multiprocessing

import nvtx


def work(method: str) -> None:
    with nvtx.annotate(method, domain="workers"):
        pass


def main() -> None:
    with nvtx.annotate("outer", color=0xFF112233, domain="app", category="io", payload=7):
        nvtx.mark("märk", domain="app", payload=1.5)
        nvtx.push_range("pushed")
        nvtx.pop_range()
    nvtx.end_range(nvtx.start_range("started"))
    nvtx.annotate("decorated")(lambda: None)()
    for context in (multiprocessing.get_context("fork"), multiprocessing.get_context("spawn")):
        worker = context.Process(target=work, args=(context.get_start_method(),))
        worker.start()
        worker.join()


if __name__ == "__main__":
    main()
