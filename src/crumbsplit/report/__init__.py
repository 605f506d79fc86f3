"""The chunks of a document marked on its source, as one self-contained page."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from html import escape
from importlib.resources import files
from os.path import commonprefix

from jinja2 import Environment, PackageLoader, StrictUndefined

from crumbsplit.report.layout import MEANINGS, KeptAt, Place, histogram, lay_out
from crumbsplit.result import SplitResult

_TEMPLATES = Environment(
    loader=PackageLoader("crumbsplit.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(
    results: Mapping[str, SplitResult],
    in_frame: bool = False,
    survivors: Mapping[Place, Place] | None = None,
    kept_at: KeptAt | None = None,
) -> str:
    """A page for documents that were split with the same options.

    `survivors` leads from each chunk that corpus dedup drops to the copy that stays, and
    `kept_at` does so for boilerplate.
    """
    options = next(iter(results.values()))._options
    documents = lay_out(results, survivors or {}, kept_at)
    # By characters, since a name may be a URL, and commonpath would rewrite that.
    shared = commonprefix([name.rstrip("/") for name in documents])  # noqa: RUF071
    folder = shared[: shared.rfind("/") + 1]
    rows = [row for rows in documents.values() for row in rows]
    stats = [result.stats for result in results.values()]
    script = files(__name__).joinpath("filters.js").read_text(encoding="utf-8")
    page = _TEMPLATES.get_template("page.html").render(
        documents=documents,
        folder=folder,
        names={name: name.removeprefix(folder) for name in documents},
        ids={name: f"d{number}" for number, name in enumerate(documents, start=1)},
        histogram=histogram([row.size for row in rows if row.stays], options),
        tags=Counter(tag for row in rows for tag in row.tags),
        types=Counter(row.chunk.type for row in rows if row.chunk and row.stays),
        reasons=Counter(reason for row in rows for reason in row.reasons),
        chunks_dropped=sum(one.duplicates_prevented for one in stats) + len(survivors or {}),
        blocks_dropped=sum(one.dedup_sections_removed for one in stats),
        boilerplate=sum(e.reason == "boilerplate" for one in results.values() for e in one.removed),
        meanings=MEANINGS,
        flushes={row.chunk.flush_reason for row in rows if row.chunk},
        unit="characters" if options.length_function is len else "tokens",
        is_stripped=options.markup == "strip",
        in_frame=in_frame,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="replace").decode()


def render_frame(result: SplitResult) -> str:
    """For notebooks. The frame keeps the page's styles and script apart from the notebook's."""
    name = (result.chunks[0].source if result.chunks else None) or "Text"
    page = escape(render_page({name: result}, in_frame=True))
    style = "width:100%;height:40em;border:0"
    return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="{style}"></iframe>'
