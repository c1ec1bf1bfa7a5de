"""`python -m reportgen`, which system timers call."""

from reportgen.cli import run

if __name__ == "__main__":
    run()
