"""How to cite a section: its heading's fragment, and its range in the caller's text."""

from unicodedata import category

from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_TAG_ID = r"""<(?:a|span|[hH][1-6])\s[^<>]*?(?<![\w-])(?:id|name)=["']?(?P<tag>[^\s"'<>]++)"""
_ID_IN_HEADING = compile_pattern(
    r"(?<![$\w])\{(?:/\*|:)?[ ]*+(?:\.[\w-]++[ ]++)*+\#(?P<attribute>[^\s{}*\\]++)[^{}\n]*+\}"
    rf"[ #]*+(?:\n|\Z)|(?<!`){_TAG_ID}"
    r"|\[[¶#🔗\u200b\ue000-\uf8ff]?\]\([^()#\s]*+#(?P<permalink>[^\s()]++)"
)
_ID_ABOVE = compile_pattern(rf"\((?P<label>[^\s()]++)\)=|{_TAG_ID}[^<>]*+>(?:</a>|</span>)?")
_ASCII_SLUG = bytes(range(256)).lower().replace(b" ", b"-")
_NOT_IN_ASCII_SLUG = bytes(c for c in range(128) if not (chr(c).isalnum() or chr(c) in " -_"))
_IN_SLUG = ("L", "M", "Nd", "Nl", "Pc")  # Unicode categories


def cite_sections(sections: list[Section], source: Source) -> None:
    """Fill in the anchors and spans of an outline that is being made."""
    text = source.text
    taken: dict[str, int] = {}
    above: Block | None = None
    for section in sections:
        if heading := section.heading:
            section.anchor = _own_id(text, heading, above) or _numbered(slug(section.title), taken)
        elif section.parent:
            section.anchor = section.parent.anchor
        above = section.body[-1] if section.body else None

    ends: dict[Section | None, int] = {}
    for section in reversed(sections):  # so that a section's last subsection comes first
        if first := section.heading or (section.body[0] if section.body else None):
            own_end = section.body[-1].end if section.body else first.end
            end = ends.get(section, own_end) if section is not sections[0] else own_end
            ends.setdefault(section.parent, end)
            section.span = source.extent(first.start, end)
    for section in sections[1:]:
        if section.parent and section.parent.heading and not (section.heading or section.title):
            section.span = section.parent.span  # it goes on after a wrapper


def slug(title: str) -> str:
    """As GitHub makes it."""
    if title.isascii():
        return title.encode().translate(_ASCII_SLUG, _NOT_IN_ASCII_SLUG).decode()
    kept = [char for char in title.lower() if char in " -" or category(char).startswith(_IN_SLUG)]
    return "".join(kept).replace(" ", "-")


def _own_id(text: str, heading: Block, above: Block | None) -> str | None:
    line = text[heading.start : heading.end]
    found = _ID_IN_HEADING.search(line) if "{" in line or "<" in line or "](" in line else None
    if not found and above and text[above.end - 1] in "=>":
        last_line = max(text.rfind("\n", above.start, above.end) + 1, above.start)
        found = _ID_ABOVE.fullmatch(text, last_line, above.end)
    return found[found.lastindex or 0] if found else None


def _numbered(base: str, taken: dict[str, int]) -> str | None:
    anchor = base
    while anchor in taken:
        taken[base] += 1
        anchor = f"{base}-{taken[base]}"
    taken[anchor] = 0
    return anchor or None
