"""``python -m crackbench``."""

from crackbench.cli import main

if __name__ == "__main__":
    main(prog_name="crackbench")
