"""Measure, and rewrite the tables in docs/benchmarks.md.

Usage: python benchmarks/run.py DATA [SECTION...]. Needs `pip install PyMaxflow pydensecrf2`.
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
    "scoring": ("scoring", "rows"),
    "graphs": ("graphs", "rows"),
    "segmentation": ("segmentation", "rows"),
    "cues": ("segmentation", "cue_rows"),
    "commands": ("interfaces", "command_rows"),
    "widgets": ("interfaces", "widget_rows"),
}


def main(data: Path, sections: list[str]) -> None:
    """Each section's table replaces what stands between its two marks on the page."""
    for section in sections or SECTIONS:
        module, function = SECTIONS[section]
        frame = pd.DataFrame(getattr(import_module(module), function)(data)).set_index("job")
        table = as_markdown(
            frame[[name for name in COLUMNS if name in frame and frame[name].any()]]
        )
        print(table)
        before, _, after = re.split(f"<!-- /?{section} -->\n", PAGE.read_text("utf-8"))
        write_text(PAGE, f"{before}<!-- {section} -->\n{table}<!-- /{section} -->\n{after}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
