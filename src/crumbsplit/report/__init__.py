"""The chunks of a document marked on its source, as one self-contained page."""

from collections.abc import Mapping
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined

from crumbsplit.report.layout import Split, histogram, rows_of

_TEMPLATES = Environment(
    loader=PackageLoader("crumbsplit.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(results: Mapping[str, Split], in_frame: bool = False) -> str:
    """A page for documents that were split with the same options."""
    options = next(iter(results.values()))._options
    documents = [(name, rows_of(result)) for name, result in results.items()]
    page = _TEMPLATES.get_template("page.html").render(
        documents=documents,
        histogram=histogram(
            [row.size for _, rows in documents for row in rows if row.chunk], options
        ),
        stats=sum(result.stats for result in results.values()),
        unit="characters" if options.length_function is len else "tokens",
        in_frame=in_frame,
    )
    return page.encode(errors="replace").decode()


def render_frame(result: Split) -> str:
    """For notebooks. A frame keeps the page's styles apart from the notebook's."""
    name = (result.chunks[0].source if result.chunks else None) or "Text"
    page = escape(render_page({name: result}, in_frame=True))
    return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'
