"""Loads the daemon that BROWSERD_BIN names, and checks that it returns to its warm level. See docs/deploying.md."""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from load import CALLERS, Load
from rig import Daemon, Level, start_site, status

# Longer than the daemon keeps an idle thread or freed memory.
REST_SECONDS = 12
# With fewer, the threads' stacks and the allocator's arenas are still growing.
LEAST_WARMING_ACTIONS = 1000


def rested_level(load: Load) -> Level:
    # The warm sessions may be spread over several Chromes, each of which they keep running.
    for _ in range(6):
        load.close(load.open())
    time.sleep(REST_SECONDS)
    return load.daemon.level()


def allowed(warm: Level) -> Level:
    return Level(
        # The blocks that stay in use lie scattered over what the peak took, and each keeps a page.
        memory_mib=warm.memory_mib + 5,
        # The store's pool of connections, and their threads, grow on demand.
        descriptors=warm.descriptors + 4,
        threads=warm.threads + 2,
        # Chrome starts some of its services on first use.
        processes=warm.processes + 2,
        zombies=0,
        temp_folders=warm.temp_folders,
        downloaded_files=0,
        temp_mib=warm.temp_mib + 10,
    )


def soak(daemon: Daemon, sizes: argparse.Namespace) -> list[str]:
    site = start_site()
    warming, load = Load(daemon, site, sizes.seed + 1), Load(daemon, site, sizes.seed)
    warming.run(sizes.sessions, max(sizes.actions // 10, LEAST_WARMING_ACTIONS), sizes.churn // 10)
    warm = rested_level(warming)
    began = time.monotonic()
    load.run(sizes.sessions, sizes.actions, sizes.churn)
    seconds = time.monotonic() - began
    after, most = asdict(rested_level(load)), asdict(allowed(warm))

    longest, call = load.slowest
    print(f"{sizes.sessions} sessions, {seconds:.0f} s; the slowest call, {call}, took {longest:.1f} s.")
    print(", ".join(f"{number:,} {what}" for what, number in {"calls hung": 0, **load.counts}.items()) + ".\n")
    print("| | Warm | After | Allowed |\n|---|---|---|---|")
    for name, level in asdict(warm).items():
        label = name.replace("_mib", ", MiB").replace("_", " ").capitalize().replace("mib", "MiB")
        print(f"| {label} | {level:.0f} | {after[name]:.0f} | {most[name]:.0f} |")
    return warming.faults + load.faults + [f"{name} did not return" for name in after if after[name] > most[name]]


def stop(daemon: Daemon) -> list[str]:
    family = daemon.family()
    daemon.process.terminate()
    try:
        code = daemon.process.wait(60)
    finally:
        daemon.process.kill()
    checks = {
        f"the daemon exited with {code}": code != 0,
        "the daemon panicked": "panicked" in daemon.log.read_text(),
        "processes outlived the daemon": any(status(pid, "State") not in ("", "Z") for pid in family),
        "temporary files outlived the daemon": any(daemon.temp.iterdir()),
    }
    return [fault for fault, is_so in checks.items() if is_so]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=64, help="sessions that last for the whole run")
    parser.add_argument("--actions", type=int, default=20_000, help="mixed actions on them")
    parser.add_argument("--churn", type=int, default=1000, help="sessions made and closed meanwhile")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, help="keep the daemon's log in this file")
    sizes = parser.parse_args()
    binary = os.environ.get("BROWSERD_BIN") or sys.exit("set BROWSERD_BIN to the daemon's binary")
    faults: list[str] = []
    with tempfile.TemporaryDirectory(prefix="soak-") as home:
        daemon = Daemon(binary, Path(home), sizes.sessions + CALLERS)
        try:
            faults += soak(daemon, sizes)
        finally:
            faults += stop(daemon)
            if sizes.log:
                sizes.log.write_bytes(daemon.log.read_bytes())
    print(f"\nFailed, with {len(faults)} faults:" if faults else "\nPassed.", *faults[:30], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
