"""`python -m tfops` is the `tfops` command."""

from tfops._tools.cli import main

if __name__ == "__main__":
    main()
