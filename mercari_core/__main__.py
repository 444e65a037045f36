"""`python -m mercari_core` is the `mercari` command."""

import sys

from mercari_core.cli import main

sys.exit(main())
