"""`python -m personaworlds` is the `personaworlds` command."""

import sys

from personaworlds.pipeline.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
