"""Shares time among all fuzzers and platforms. See docs/fuzzing.md."""

import argparse
import itertools
import os
import random
import shlex
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.emulators.cpu import CPUS, RUNFILES, interrupt_all
from tools.fuzzing import corpus
from tools.fuzzing.turns import Turn
from tools.user_paths import resolve_user_path

# Each turn takes one CPU of its platform at random.
PLATFORMS = {
    "native": ["native"],
    "qemu": [name for name in CPUS if name.startswith("sve2_")],
    "bochs": ["icelake"],
}
LONGEST_TURN = 120  # Seconds.

WORKSPACE = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])
CALLER = resolve_user_path()
# Paths under fuzz/, by name.
FUZZERS = {Path(path).name: path for path in os.environ["FUZZERS"].split()}
NATIVE_ONLY = os.environ["NATIVE_ONLY"].split()


class Campaign:
    def __init__(self, state: Path, jobs: list[tuple[str, str]]) -> None:
        self.state = state
        self.jobs = jobs
        self.stopping = threading.Event()
        self.runs: list[int] = []
        self.reports: dict[tuple[str, str], str] = {}

    def corpus_of(self, fuzzer: str) -> Path:
        return self.state / "corpus" / fuzzer

    def load(self) -> None:
        for fuzzer in dict(self.jobs):
            self.corpus_of(fuzzer).mkdir(parents=True, exist_ok=True)
            if (committed := RUNFILES / f"fuzz/corpus/{fuzzer}.txt").exists():
                corpus.unpack(committed, self.corpus_of(fuzzer))

    def run(self, seconds: float | None, workers: int) -> None:
        """A job that has failed takes no more turns, since it would find the same again."""
        workers = min(workers, len(self.jobs))
        share = LONGEST_TURN if seconds is None else seconds * workers / len(self.jobs)
        rounds = max(1, round(share / LONGEST_TURN))
        with ThreadPoolExecutor(workers) as pool:
            for _ in itertools.count() if seconds is None else range(rounds):
                jobs = [job for job in self.jobs if job not in self.reports]
                if not jobs or self.stopping.is_set():
                    return
                list(pool.map(self.take_turn, jobs, itertools.repeat(share / rounds)))

    def stop(self) -> None:
        self.stopping.set()
        interrupt_all()

    def take_turn(self, job: tuple[str, str], seconds: float) -> None:
        if self.stopping.is_set():
            return
        fuzzer, platform = job
        turn = Turn(FUZZERS[fuzzer], CPUS[random.choice(PLATFORMS[platform])])
        label = f"{fuzzer} on {turn.cpu.name}"
        say(f"{label}: fuzzing for {seconds:.0f} s")
        outcome = turn.fuzz(self.corpus_of(fuzzer), seconds)
        self.runs.append(outcome.runs)
        if outcome.finding is not None:
            self.reports[job] = f"{label}: {self.keep(turn, outcome.finding, outcome.log)}"
        elif outcome.failed and not self.stopping.is_set():
            self.reports[job] = f"{label} could not run:\n{outcome.log}"
        size = len(list(self.corpus_of(fuzzer).iterdir()))
        progress = f"{label}: {outcome.runs} inputs, {outcome.edges} edges, corpus of {size}"
        say(self.reports.get(job, progress))

    def keep(self, turn: Turn, finding: bytes, log: str) -> str:
        file = self.state / "findings" / turn.file_name(finding)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(finding)  # At once, in case shrinking is interrupted.
        Path(f"{file}.log").write_text(log)
        if not self.stopping.is_set():
            say(f"{turn.name} on {turn.cpu.name}: shrinking an input that fails")
            file.write_bytes(turn.shrink(finding))
        return (
            f"FAILED on an input of {file.stat().st_size} bytes. To replay it:\n"
            f"  tools/bazel run //fuzz:continuous -- --replay {shlex.quote(str(file))}"
        )

    def save(self, fuzzer: str) -> None:
        file = WORKSPACE / f"fuzz/corpus/{fuzzer}.txt"
        with tempfile.TemporaryDirectory() as folder:
            for cpu in ["native", "sve2_384"]:
                turn = Turn(FUZZERS[fuzzer], CPUS[cpu])
                status, log = turn.merge(Path(folder), self.corpus_of(fuzzer))
                if status != 0:
                    sys.exit(f"{log}\ncould not minimise the corpus of {fuzzer}")
            corpus.pack(Path(folder), file)
        say(f"{file}: {len(file.read_text().split())} inputs")


def say(line: str) -> None:
    print(line + "\n", end="", flush=True)


def replay(file: Path) -> int:
    fuzzer, cpu = [*file.name.split("."), ""][:2]
    if fuzzer not in FUZZERS or cpu not in CPUS:
        sys.exit(f"{file} is not named FUZZER.CPU, such as count.native or count.sve2_384")
    status, log = Turn(FUZZERS[fuzzer], CPUS[cpu]).replay(file.read_bytes())
    say(log)
    return int(status != 0)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="//fuzz:continuous", description=__doc__)
    add = parser.add_argument
    add("--seconds", type=positive, help="how long to run; by default, until Ctrl-C")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="fuzzers at once")
    add("--fuzzer", action="append", type=str.lower, choices=FUZZERS, help="only these")
    add("--platform", action="append", type=str.lower, choices=PLATFORMS, help="only these")
    add("--state", type=CALLER.joinpath, default=WORKSPACE / ".fuzz", help="corpora and findings")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--replay", type=CALLER.joinpath, metavar="FILE", help="only run a finding again")
    instead("--save", action="store_true", help="only minimise the corpora into fuzz/corpus")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.replay:
        return replay(options.replay)
    fuzzers = [name for name in FUZZERS if name in (options.fuzzer or FUZZERS)]
    jobs = [
        (fuzzer, platform)
        for platform in PLATFORMS
        for fuzzer in fuzzers
        if platform in (options.platform or PLATFORMS)
        and (platform == "native" or fuzzer not in NATIVE_ONLY)
    ]
    if not jobs:
        sys.exit(f"{', '.join(fuzzers)} runs only on the platform native")
    campaign = Campaign(options.state, jobs)
    campaign.load()
    if options.save:
        for fuzzer in fuzzers:
            if fuzzer not in NATIVE_ONLY:
                campaign.save(fuzzer)
        return 0

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: campaign.stop())
    campaign.run(options.seconds, options.jobs)
    for report in campaign.reports.values():
        say(report)
    say(f"{sum(campaign.runs)} inputs, {len(campaign.reports)} failures; kept in {campaign.state}")
    return int(bool(campaign.reports))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"fuzz: {error}")
