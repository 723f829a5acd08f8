"""The `ibk` program. On a small file most of its time goes to starting and stopping, so both are trimmed."""

import gc
import os


def main() -> None:
    gc.set_threshold(500_000)  # imports make many objects and no garbage
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # ibk runs its own threads
    try:
        from ibk.cli.program import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # `run` has flushed and closed everything, and unloading modules only takes time


if __name__ == "__main__":
    main()
