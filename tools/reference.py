"""Writes the site's API reference, from the docstrings and the commands' help."""

import inspect
import re
from pathlib import Path
from typing import Any

from fastcore.nbio import read_nb
from typer.testing import CliRunner

import saw_nb as saw
from saw_nb.app.cli import app
from saw_nb.data.interface import Dataset
from saw_nb.scoring.report import Report

TOPICS = {  # by the folder that defines a name
    "Photos and layers": ["core"],
    "Decomposing and editing": ["intrinsic"],
    "Predicting and training": ["models"],
    "Segmenting": ["graph"],
    "Datasets and labels": ["data"],
    "Scoring": ["app", "scoring"],
    "Explorers": ["explore"],
}
RETURNED = {"compare": Report, "open_dataset": Dataset}  # classes that users get, but never make


def chapter(thing: Any) -> Path:
    """The notebook that defines a function or a class."""
    return Path("nbs", *thing.__module__.split(".")[1:]).with_suffix(".ipynb")


def parameters(function: Any) -> str:
    """A signature without its types or `self`, and with no number longer than a reader wants."""
    shown = []
    for each in inspect.signature(function).parameters.values():
        default = round(each.default, 4) if isinstance(each.default, float) else each.default
        if each.name != "self":
            shown.append(each.replace(annotation=each.empty, default=default))
    return str(inspect.Signature(shown))


def docstring(thing: Any) -> str:
    """Its docstring, in which each function that it says to see is a link."""

    def link(match: re.Match[str]) -> str:
        other = getattr(inspect.getmodule(thing), match[1], None)
        return f"[{match[0]}]({chapter(other).as_posix()})" if callable(other) else match[0]

    return re.sub(r"(?:(?<=see )|(?<=the rest ))`(\w+)`", link, inspect.getdoc(thing) or "")


def members(kind: type) -> str:
    """A list of a class's own public methods and properties."""
    lines = []
    for name in vars(kind):
        member = getattr(kind, name)
        if name.startswith("_") or not (inspect.isroutine(member) or hasattr(member, "__get__")):
            continue
        call = parameters(member) if callable(member) else ""
        summary = " ".join((inspect.getdoc(member) or "").split())
        lines.append(f"- `.{name}{call}`: {summary}")
    return "\n".join(lines)


def described(name: str, topic: str) -> str:
    """One public name: its signature, its docstring, its methods, and the chapter that defines it."""
    thing = getattr(saw, name)
    parts = [f"### `{name}`"]
    if thing is not saw.InputError:
        parts.append(f"```python\nsaw.{name}{parameters(thing)}\n```")
    parts.append(docstring(thing))
    if name in RETURNED:
        parts += [f"It returns a `{RETURNED[name].__name__}`:", members(RETURNED[name])]
    elif isinstance(thing, type) and topic != "Explorers":
        parts.append(members(thing))
    title = read_nb(chapter(thing)).cells[0].source.splitlines()[0].removeprefix("# ")
    return "\n\n".join([*parts, f"Chapter: [{title}]({chapter(thing).as_posix()})"])


def methods() -> str:
    """`saw.METHODS`, as a table."""
    lines = ["### `METHODS`", "", "The methods that `decompose` and `compare` know by name.", ""]
    lines += ["| Name | Is | Options |", "|---|---|---|"]
    for name, method in saw.METHODS.items():
        options = ", ".join(f"`{option}`" for option in method.options)
        lines.append(f"| `{name}` | {method.about} | {options} |")
    return "\n".join(lines)


def reference() -> str:
    """The API reference, as Markdown."""
    topic_of = {folder: topic for topic, folders in TOPICS.items() for folder in folders}
    sections: dict[str, list[str]] = {topic: [] for topic in TOPICS}
    for name in sorted(set(saw.__all__) - {"METHODS"}, key=lambda name: (name.lower(), name)):
        topic = topic_of[chapter(getattr(saw, name)).parts[1]]
        sections[topic].append(described(name, topic))
    sections[topic_of["intrinsic"]].append(methods())

    parts = [
        "# API reference",
        "The names that `import saw_nb as saw` gives, by topic, and then [the commands](#commands).",
    ]
    for topic, entries in sections.items():
        parts += [f"## {topic}", *entries]
    parts.append("## Commands")
    for command in app.registered_commands:
        name = command.callback.__name__.replace("_", "-")
        usage = CliRunner().invoke(app, [name, "--help"], prog_name="saw").output
        parts.append(f"### `saw {name}`\n\n```default\n{usage}```")
    return "\n\n".join(parts)
