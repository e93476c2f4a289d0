"""`python -m demarcate`."""

from demarcate._cli import run

if __name__ == "__main__":
    run()
