"""`python -m demarcate`."""

import sys

from demarcate._cli import main

if __name__ == "__main__":
    sys.exit(main())
