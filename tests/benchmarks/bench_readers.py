"""Times corpus loading, and its scaling with corpus size."""

import contextlib
import csv
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from atlas_core.corpus.limits import MAX_ARTICLES
from atlas_core.corpus.load import load_corpus
from atlas_core.corpus.save import save_corpus
from atlas_core.errors import VoxiconError
from tests.real_data import REAL_DATA

COLD_START_SCRIPT = """
import sys, time
start = time.perf_counter()
from atlas_core.corpus.load import load_corpus
load_corpus(sys.argv[1])
print(time.perf_counter() - start)
"""


def time_cold_load(path):
    """Return the load time in a new process, including imports."""
    command = [sys.executable, "-c", COLD_START_SCRIPT, str(path)]
    return min(float(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(3))


def time_warm_load(path, repeat_count=2):
    """Return the minimum load time, and the maximum interval between progress calls."""
    runs = []
    for _ in range(repeat_count):
        times = [time.perf_counter()]
        load_corpus(path, progress=lambda stage, fraction, times=times: times.append(time.perf_counter()))
        times.append(time.perf_counter())
        runs.append((times[-1] - times[0], max(b - a for a, b in pairwise(times))))
    return min(runs)


def replicate_tables(source, target, copy_count):
    """Write `copy_count` copies of the tables in `source` to `target`, with distinct PMIDs."""
    target.mkdir()
    for path in source.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        with (target / path.name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            for copy in range(copy_count):
                writer.writerows([int(pmid) + copy * 50_000_000, *rest] for pmid, *rest in rows)
    return target


def main():
    if not REAL_DATA.is_dir():
        sys.exit("The real input files are absent; VOXICON_TEST_DATA names their directory.")
    print(f"{'corpus':<38}{'with imports':>13}{'without':>10}{'longest step':>14}")
    names = (
        "neuroquery",
        "abstracts",
        "brede",
        "nimads/compose_cognitive_control.json",
        "tables/bvFTD_ALL.xlsx",
    )
    for name in names:
        seconds, step = time_warm_load(REAL_DATA / name)
        print(f"{name:<38}{time_cold_load(REAL_DATA / name):>11.2f} s{seconds:>8.2f} s{step:>12.2f} s")

    with tempfile.TemporaryDirectory() as directory:
        print(f"\n{'abstracts, multiplied':<24}{'seconds':>8}{'for each copy':>15}{'longest step':>14}")
        for copy_count in (1, 3, 10):
            tables = replicate_tables(REAL_DATA / "abstracts", Path(directory, str(copy_count)), copy_count)
            seconds, step = time_warm_load(tables)
            print(f"{copy_count:<24}{seconds:>8.2f}{seconds / copy_count:>15.2f}{step:>14.2f}")
        sleuth = Path(directory, "abstracts.txt")
        save_corpus(load_corpus(REAL_DATA / "abstracts"), sleuth)
        print(f"\nabstracts as a Sleuth file: {time_warm_load(sleuth)[0]:.2f} s")
        oversized = Path(directory, "oversized.csv")
        rows = (f"Study {index},-1,2,3,MNI\n" for index in range(MAX_ARTICLES + 1))
        oversized.write_text("study,x,y,z,space\n" + "".join(rows))
        start = time.perf_counter()
        with contextlib.suppress(VoxiconError):
            load_corpus(oversized)
        print(f"refusal of {MAX_ARTICLES + 1:,} articles: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
