"""Finds the links of a built site that lead nowhere."""

from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    """The links that a page holds, and the places in it that a link can name."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.links: set[str] = set()
        self.loads: set[str] = set()  # the links that a browser follows unasked
        self.places: set[str] = {""}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        for name, value in attributes:
            if value and name in ("href", "src"):
                self.links.add(value)
            if value and name == "src":
                self.loads.add(value)
            if value and name == "id":
                self.places.add(value)


def broken_links(site: Path) -> list[str]:
    """A line for each link, within `site`, to a missing file or heading, or to an unbuilt page.

    The site must work offline, so a script or picture from another host counts too.
    """
    page_at = cache(Page)
    broken = []
    for path in sorted(site.resolve().rglob("*.html")):
        for link in sorted(page_at(path).links):
            url = urlsplit(link)
            if url.netloc and link in page_at(path).loads:
                broken.append(f"{path.relative_to(site.resolve())}: {link} is on another host")
            if url.scheme or url.netloc:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if target.is_dir():
                target /= "index.html"
            found = target.is_file() and target.suffix not in (".ipynb", ".md")
            if found and target.suffix == ".html":
                found = unquote(url.fragment) in page_at(target).places
            if not found:
                broken.append(f"{path.relative_to(site.resolve())}: {link}")
    return broken
