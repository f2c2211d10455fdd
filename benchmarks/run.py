"""Measure, and rewrite the tables in docs/benchmarks.md.

Usage: python benchmarks/run.py DATA [SECTION...]. That page says how to install the peers.
"""

import re
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd

from saw_nb.core.files import write_text
from saw_nb.scoring.tables import as_markdown

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
COLUMNS = ["ours, s", "peer", "peer, s", "times as fast", "result"]
SECTIONS = {
    "decomposition": ("decomposition", "rows"),
    "default": ("default_method", "rows"),
    "scoring": ("scoring", "rows"),
    "flows": ("flows", "rows"),
    "flow-growth": ("flows", "growth_rows"),
    "crf": ("graphs", "rows"),
    "cutouts": ("cutouts", "rows"),
    "cutout-cues": ("cutouts", "cue_rows"),
    "matting": ("matting", "rows"),
    "regions": ("segmentation", "rows"),
    "lecture": ("segmentation", "lecture_rows"),
    "region-cues": ("segmentation", "cue_rows"),
    "graph-growth": ("graph_growth", "rows"),
    "start": ("interfaces", "start_rows"),
    "commands": ("interfaces", "command_rows"),
    "files": ("interfaces", "file_rows"),
    "widgets": ("explorers", "rows"),
    "editing": ("explorers", "growth_rows"),
}


def main(data: Path, sections: list[str]) -> None:
    """Print each section's table, and put it between its two marks on the page, if it has them."""
    for section in sections or SECTIONS:
        module, function = SECTIONS[section]
        frame = pd.DataFrame(getattr(import_module(module), function)(data)).set_index("job")
        table = as_markdown(
            frame[[name for name in COLUMNS if name in frame and frame[name].any()]]
        )
        print(table)
        parts = re.split(f"<!-- /?{section} -->\n", PAGE.read_text("utf-8"))
        if len(parts) == 3:
            before, _, after = parts
            write_text(PAGE, f"{before}<!-- {section} -->\n{table}<!-- /{section} -->\n{after}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
