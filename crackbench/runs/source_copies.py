"""The copies of the user's source files in a run. They are for reading, and nothing loads them."""

from collections.abc import Collection, Mapping
from pathlib import Path

from crackbench.io.files import name_list
from crackbench.io.writing import replacing
from crackbench.progress import log
from crackbench.runs.local_paths import folder_name
from crackbench.runs.redaction import redact

SOURCE = "source"
MAX_FILE_BYTES = 250_000  # about 6,000 lines
MAX_TOTAL_BYTES = 2_000_000


def copy_sources(files: Mapping[Path, bytes], run: Path, runs: Path) -> None:
    """Write the files into a run, in their order and as far as there is room."""
    room, left_out = MAX_TOTAL_BYTES, []
    for file, content in files.items():
        if len(content) > min(room, MAX_FILE_BYTES) or b"\0" in content:
            left_out.append(file.name)
            continue
        room -= len(content)
        text = content.decode(errors="surrogateescape")  # so that any encoding stays as it is
        text = redact(text, runs, python=file.suffix == ".py")
        with replacing(run / SOURCE / _place(file, files, runs)) as draft:
            draft.write_bytes(text.encode(errors="surrogateescape"))
    if left_out:
        log.warning(f"The run keeps no copy of {name_list(left_out)}: too large, or not text.")


def _place(file: Path, files: Collection[Path], runs: Path) -> Path:
    """Return a file's path from the working folder, or else from the outermost that holds one."""
    here, home = Path.cwd().resolve(), Path.home().resolve()
    # A path from above the home folder would hold the user's name.
    roots = [here, *sorted(each.parent for each in files)]
    root = next((r for r in roots if r in file.parents and r not in home.parents), file.parent)
    return Path("" if root == here else folder_name(root, runs), file.relative_to(root))
