"""Uses every annotation of the Python package."""

import asyncio
import os
import threading

import warpglass


@warpglass.annotate()
def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


@warpglass.annotate("request")
async def request(turns):
    for _ in range(turns):
        await asyncio.sleep(0)
    return turns


@warpglass.annotate("batches")
def batches():
    yield from range(3)


async def serve():
    return await asyncio.gather(request(1), request(3))


with warpglass.annotate("step", domain="train", color=0x112233, category="loop", payload=-7):
    warpglass.mark('say "é"\n\udcff', category=5, payload=0.5)
    print(factorial(2), asyncio.run(serve()), list(batches()), flush=True)

try:
    with warpglass.annotate("fails"):
        raise KeyError
except KeyError:
    warpglass.mark("after")

ender = threading.Thread(target=warpglass.end_range, args=(warpglass.start_range("handed over"),))
ender.start()
ender.join()

if os.fork() == 0:
    with warpglass.annotate("child", domain="train"):
        pass
    os._exit(0)
os.wait()
