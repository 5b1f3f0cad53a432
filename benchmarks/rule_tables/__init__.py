"""The parts of ``rules.py``. Each prints its tables of docs/results/rules.md."""
