"""Starts the command in a process of its own: for long work, and as the sandbox's worker.

That process has neither environment nor site packages, so it loads the extension by its path and imports little else.
"""

import importlib.util
import sys


def command(extension: str) -> list[str]:
    """What to run, in front of the command's own arguments."""
    return [sys.executable, "-I", "-S", __file__, extension]


if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("_native", sys.argv[1])
    assert spec and spec.loader
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)
    native.set_launcher(command(sys.argv[1]))
    sys.exit(native.main(sys.argv[2:]))
