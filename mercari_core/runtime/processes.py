"""Run one of this package's modules in a process of its own.

It is started by name, as multiprocessing would run the app's script again in it.
"""

import os
import sys
from typing import Any

from mercari_core.runtime.paths import PACKAGE_DIR


def module_process(module: str, *arguments: object, **variables: str) -> dict[str, Any]:
    """The `args` and `env` for `subprocess.run` or `Popen`, with these environment variables."""
    # A host may run the package from a checkout without installing it.
    paths = filter(None, [str(PACKAGE_DIR.parent), os.environ.get("PYTHONPATH")])
    return {
        "args": [sys.executable, "-P", "-m", module, *map(str, arguments)],
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | variables,
    }
