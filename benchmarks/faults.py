"""Sends retried uploads while processes are killed and the database and the store fail.

    python -m benchmarks.faults [--stack embedded|production] [--uploads N] [--faults N] [--seed N]

It runs the real commands, models and servers (Linux only), and exits with 1 if anything was lost,
repeated or left behind.
"""

import argparse
import sys
import time

from testkit.faults import run
from testkit.outages import STACKS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, help="both by default")
    parser.add_argument("--uploads", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=25)
    parser.add_argument("--seed", type=int, default=1)
    options, failed = parser.parse_args(), False
    for name in [options.stack] if options.stack else STACKS:
        started = time.monotonic()
        with STACKS[name]() as stack:
            result = run(stack, options.uploads, options.faults, options.seed)
        print(f"{name}: {options.uploads} uploads in {time.monotonic() - started:.0f} s")
        print(f"  faults: {dict(result.faults)}")
        print(f"  retries: {dict(result.refusals)}")
        print(f"  orphans seen, and then swept: {result.orphans_swept}")
        print(
            f"  broken promises: {len(result.broken_promises)}", *result.broken_promises, sep="\n"
        )
        failed |= bool(result.broken_promises)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
