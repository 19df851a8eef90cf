"""The smmforge command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(Path(__file__).with_name("smmforge"), ["smmforge", *sys.argv[1:]])


if __name__ == "__main__":
    main()
