"""Checks that each folder of src/ includes only itself and the folders below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. Folders on one line may not include each other.
LAYERS = [
    "include", "base", "decimal text date", "io", "batch gcs", "field", "expr", "layout", "record",
    "output format copybook", "control infer", "inspect", "engine", "cli",
]
LEVELS = {folder: level for level, line in enumerate(LAYERS) for folder in line.split()}
SOURCE = Path(__file__).resolve().parent.parent / "src"


def unit_of(path: Path) -> tuple[str, ...]:
    """A file's folder; each format counts as a folder of its own."""
    return path.parts[:2] if path.parts[0] == "format" else path.parts[:1]


def may_include(file: Path, header: Path) -> bool:
    if header == Path("fixrec.h") or unit_of(file) == unit_of(header):
        return True
    return file.parts[0] != "cli" and LEVELS.get(header.parts[0], len(LAYERS)) < LEVELS[file.parts[0]]


def faults() -> Iterator[str]:
    for path in sorted(SOURCE.rglob("*.[ch]")):
        file = path.relative_to(SOURCE)
        if file.parts[0] not in LEVELS:
            yield f"src/{file}: its folder has no place in .ci/layers.py"
            continue
        for header in re.findall(r'^\s*#\s*include "(.*)"', path.read_text(), re.MULTILINE):
            if not may_include(file, Path(header)):
                yield f"src/{file}: includes {header}, which is not in a folder below it"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
