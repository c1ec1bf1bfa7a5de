"""`python -m reportgen`, which system timers call."""

from reportgen.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
