"""The sandbox's worker. It loads the extension by its path, since it starts with no environment."""

import importlib.util
import sys

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("_native", sys.argv[1])
    assert spec and spec.loader
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)
    sys.exit(native.main(["turnsmith", "sandbox-worker"]))
