"""What a file says of itself outside its body, and where the next one begins in a joined text."""

from itertools import islice
from typing import Any, Final
from urllib.parse import unquote

from crumbsplit.errors import LimitError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.front_matter import JINA_PREAMBLE, front_matter_of, title_of
from crumbsplit.markdown.headings.outline import Headings
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Rewrite, Source, storable
from crumbsplit.markdown.wrappers.dividers import RESTARTS, Divider

_AFTER_PATH = compile_pattern(r"[?#].*")
_SUFFIX = compile_pattern(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")
_EXPORT_ID = compile_pattern(r"(?<=\S)[ _-][0-9a-f]{32}\Z")  # as Notion ends a page's name
_MOST_FIELDS: Final = 20
_NAMELESS: Final = ("index", "_index", "readme")

_DESCRIBING: Final = ("description", "intro", "summary", "subtitle", "abstract")
_LAST_RESORT: Final = ("openapi", "api", "title")  # for a page with no body
_FIELD = compile_pattern(
    r"""[\n{,](?P<pad>[ \t]*+)["']?(?P<key>\w++)["']?[ ]*+[:=][ ]*+(?=\s*+(?:[|>][-+\d]*+\s++)?+"""
    r"""(?:(?P<quote>"{3}|'{3}|["'])\s*+(?P<quoted>(?:\\.|''(?!')|(?!(?P=quote)).|\\?\n)*+)"""
    r"|(?P<plain>.++(?:\n++(?P=pad)[ \t].*+)*+)))"
)
_NO_WORDS = compile_pattern(r"(?:\]\([^()]*+\)|[\W_])++")
_NO_BODY = compile_pattern(
    r"(?:\s++|<!--(?s:.*?)-->|\{/\*(?s:.*?)\*/\}|import[ ].*+|<[A-Z]\w*+[ ]?/>)*+"
)
_HEADROOM: Final = 500  # characters, for the heading and imports above a page's first paragraph

_BOM = compile_pattern(r"(?:(?<=\n)|(?=\ufeff(?:#{1,6}[ ]|---\n|\+\+\+\n|Title:)))\ufeff++")
_FRONT_MATTER = compile_pattern(
    r"(?<![^\n\ufeff])(?:(---|\+\+\+)[ ]*+\n(?=(?:#.*+\n){0,9}+[\w-]++[ ]?[:=])"
    rf"(?:(?!\1).*+\n){{1,200}}+\1[ ]*+(?![^\n])|{JINA_PREAMBLE})"
)
# Many times faster to search for than the whole block.
_SIGN = compile_pattern(r"\n(?:(?:---|\+\+\+)\n(?:#|[\w-]++[ ]?[:=])|URL[ ]Source:)")
_FIRST_LINE = compile_pattern(r"\n(?=---|\+\+\+|Title:)")
_LOOK_BACK = 20


def file_name(source: str | None) -> str:
    """Of a path or a URL, without its suffix. The command calls standard input `-`."""
    if not source or source == "-":
        return ""
    path = unquote(_AFTER_PATH.sub("", source)) if "://" in source else source
    folder, _, name = path.replace("\\", "/").rstrip("/").rpartition("/")
    name, folder = _SUFFIX.sub("", name), folder.rpartition("/")[2]
    is_nameless = name.lower() in _NAMELESS and folder.strip(".")
    return _EXPORT_ID.sub("", folder if is_nameless else name)


def root_title(title: str, name: str, h1s: list[Block], headings: Headings, over_h1s: bool) -> str:
    """What stands above all of a file's headings, if anything.

    A file with an H1 needs no such title, unless `over_h1s` and several H1s are its sections. If
    the first of those is the title itself, or the file's `name`, it is raised in `headings`.
    """
    if not h1s:
        return title or name
    if len(h1s) == 1 or not over_h1s:
        return ""
    first = headings[h1s[0]][1]
    if first and _words(first) in (_words(title), _words(name)):
        headings[h1s[0]], title = (0, first), ""
    return title


def front_matter_parts(
    text: str, start: int, end: int, values: dict[str, Any], shows_description: bool
) -> list[Divider]:
    """A file's front matter, around the description that is its first paragraph if it has one."""
    title = title_of(values["title"]) if "title" in values else ""
    whole = Divider(start, end, kinds.FRONT_MATTER, RESTARTS, title)
    if not (values and shows_description):
        return [whole]
    has_body = not _NO_BODY.fullmatch(text, end)
    texts = {str(key).lower(): value for key, value in values.items() if isinstance(value, str)}
    keys = _DESCRIBING if has_body else _DESCRIBING + _LAST_RESORT
    key = next((key for key in keys if _words(texts.get(key, "")).strip()), "")
    value = storable(texts.get(key, "")).strip()
    opening = f"{title} {text[end : end + 2 * len(value) + _HEADROOM]}"
    if not value or (has_body and _words(value) in _words(opening)):
        return [whole]
    named = compile_pattern(rf"(?i)[\n{{,](?=[ \t]*+[\"']?{key}\b)")
    fields = [
        _FIELD.match(text, at.start(), end)
        for at in islice(named.finditer(text, start, end), _MOST_FIELDS)
    ]
    # One that is indented further belongs to another key.
    found = min(filter(None, fields), key=lambda field: len(field["pad"]), default=None)
    if not found:
        return [whole]
    low, high = found.span("quoted" if found["quote"] else "plain")
    high = low + len(text[low:high].rstrip())
    description = Divider(low, high, kinds.DESCRIPTION, "", value)
    return [whole._replace(end=low), description, Divider(high, end, kinds.FRONT_MATTER)]


def with_descriptions(document: Document, dividers: list[Divider]) -> Document:
    """Give each description its value, and file it under the H1 that its page opens with."""
    text = document.source.text
    values = {one.start: one.title for one in dividers if one.kind == kinds.DESCRIPTION}
    if not values:
        return document
    document = document.rewritten(
        {
            block: Rewrite(text, block.start, block.end, [(block.start, block.end, value)])
            for block in document.blocks
            if (value := values.get(block.start)) and value != text[block.start : block.end]
        }
    )
    titles: list[Block] = []
    for above, section in zip(document.sections, document.sections[1:], strict=False):
        solid = [block.kind for block in above.body if block.kind not in kinds.NOISE]
        opens_with_h1 = section.heading and section.level <= 1 and section.title and not above.path
        if solid == [kinds.DESCRIPTION] and opens_with_h1:
            assert section.heading and section.span and above.span
            titles.append(section.heading)
            section.heading, section.span = None, (above.span[0], section.span[1])
            section.body[:0] = above.body
            above.body.clear()
    document.dropped = frozenset(titles)  # their lines would stand in the middle of a chunk
    return document


def _words(text: str) -> str:
    """With a space on either side of each."""
    return _NO_WORDS.sub(" ", f" {text} ").casefold()


def file_starts(
    source: Source, start: int, first: dict[str, Any], code: CodeMap, shows_descriptions: bool
) -> list[Divider]:
    """`first` is the front matter of the first file."""
    text = source.text
    marks = list(_BOM.finditer(text, start)) if "\ufeff" in text else []
    found = []
    if not (marks or ((first or "\ntitle:" in text) and _SIGN.search(text, start))):
        return []
    end = start
    lines = [start, *(line.end() for line in _FIRST_LINE.finditer(text, start))]
    for at in sorted([*lines, *(mark.end() for mark in marks)]):
        if at < end or not (match := _FRONT_MATTER.match(text, at)):
            continue
        end = match.end()
        is_shown = text[max(match.start() - _LOOK_BACK, 0) : match.start()].rstrip().endswith(":")
        if not is_shown and (values := _values(match[0])):
            found.append((match, values))
    if not (marks or found):
        return []
    found = [(match, values) for match, values in found if not code.holds(source, match.start())]
    # One such block, unlike any other in the text, may as well be a record between two rules.
    dividers = [
        part
        for match, values in found
        if (values.keys() & first.keys() and _starts_file(values, first))
        or ("title" in values and _starts_file(values, {}) and len(found) > 1)
        for part in front_matter_parts(text, *match.span(), values, shows_descriptions)
    ]
    return dividers + [
        Divider(*mark.span(), kinds.BYTE_ORDER_MARK)
        for mark in marks
        if not code.holds(source, mark.end())
    ]


def _starts_file(values: dict[str, Any], first: dict[str, Any]) -> bool:
    return "title" in values or values.keys() <= first.keys()


def _values(block: str) -> dict[str, Any]:
    try:
        return front_matter_of(block)[0]
    except (ValueError, LimitError):
        return {}
