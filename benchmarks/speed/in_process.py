"""CPU ms per generation: the engine and `local()` against other libraries, and as sizes grow.

python -m benchmarks.speed.in_process
"""

import os
from dataclasses import replace
from functools import partial

import dmo_service
from benchmarks.speed import peers
from benchmarks.speed.workload import Size, engine, milliseconds, print_heading, print_row, through

ROUNDS = 7
PEER_SIZES = (Size(), Size(24, 2, 2), Size(496, 200, 3, generations=20))
SCALING_SIZES = (Size(100, 20, 2, 30), Size(200, 100, 2, 10), Size(200, 100, 3, 10), Size(20, 10, 3, 30))


def against_peers() -> None:
    print_heading(
        *(
            "size",
            "optimizer",
            "engine",
            "`local()`",
            "pygmo",
            "pymoors",
            "pymoo",
            "pymoo, no duplicate check",
        ),
        *("best peer / engine", "pymoo / `local()`"),
    )
    for size in PEER_SIZES:
        for optimizer in ("moead", "nsga2"):
            with dmo_service.local() as client:
                contenders = {
                    "engine": partial(engine, size, optimizer),
                    "local": partial(through, client, size, optimizer),
                    "pygmo": partial(peers.pagmo, size, optimizer),
                }
                if optimizer == "nsga2":
                    contenders["pymoors"] = partial(peers.moors, size)
                    contenders["pymoo"] = partial(peers.pymoo, size, optimizer)
                    contenders["lean"] = partial(peers.pymoo, size, optimizer, eliminate_duplicates=False)
                ms = milliseconds(contenders, size.generations, ROUNDS)
            if optimizer == "moead":
                few = replace(size, generations=10)  # it is a thousand times slower
                ms |= milliseconds({"pymoo": partial(peers.pymoo, few, optimizer)}, few.generations, 1)
            best = min(ms[peer] for peer in ms.keys() - {"engine", "local"})
            times = (ms.get(name, "") for name in ("engine", "local", "pygmo", "pymoors", "pymoo", "lean"))
            print_row(size, optimizer, *times, best / ms["engine"], ms["pymoo"] / ms["local"])


def as_sizes_grow() -> None:
    print_heading("size", "optimizer", "engine", "with 10 x the variables", "with 10 x the population")
    for size in SCALING_SIZES:
        sizes = {
            "base": size,
            "variables": replace(size, variables=10 * size.variables),
            "population": replace(size, population=10 * size.population),
        }
        for optimizer in ("moead", "nsga2", "auto"):
            contenders = {name: partial(engine, larger, optimizer) for name, larger in sizes.items()}
            ms = milliseconds(contenders, size.generations, 3)
            growth = (f"{ms[name] / ms['base']:.1f} x" for name in ("variables", "population"))
            print_row(size, optimizer, ms["base"], *growth)


if __name__ == "__main__":
    # On several cores, pygmo's idle threads would count against it.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    against_peers()
    as_sizes_grow()
