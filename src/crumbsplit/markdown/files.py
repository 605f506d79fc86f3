"""What a file says of itself outside its body, and where the next one begins in a joined text."""

from itertools import islice, pairwise
from typing import Any, Final
from urllib.parse import unquote

from crumbsplit.chunk import Span
from crumbsplit.errors import LimitError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.front_matter import JINA_PREAMBLE, front_matter_of, title_of
from crumbsplit.markdown.headings.outline import Headings
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Rewrite, Source, storable
from crumbsplit.markdown.wrappers.dividers import RESTARTS, Divider, in_order

_AFTER_PATH = compile_pattern(r"[?#].*")
_SUFFIX = compile_pattern(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")
_EXPORT_ID = compile_pattern(r"(?<=\S)[ _-][0-9a-f]{32}\Z")  # as Notion ends a page's name
# A UUID, a hash, or a name from Python's `tempfile`. Digits alone may be a date or an ISBN.
_RANDOM = compile_pattern(
    r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*+[a-f])[0-9a-f]{16,})"
    r"|tmp(?=\D*+\d)[a-z0-9_]{8}"
)
# Without a digit, only its folder tells such a name from words, as in "tmpfs_mount".
_TEMPORARY = compile_pattern(r"(?:tmp|Temp|T)/tmp[a-z_]{8}")
_MOST_FIELDS: Final = 20
_NAMELESS: Final = ("index", "_index", "readme")

_DESCRIBING: Final[tuple[str, ...]] = ("description", "intro", "summary", "subtitle", "abstract")
_ENDPOINTS: Final = ("openapi", "api")
# In llms-full.txt, each page may stand under a rule and its address.
_ADDRESS_LINE = compile_pattern(r"(?i)(?:source|url):[ ]https?://\S++")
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
    folder, _, name = _path_of(source).rpartition("/")
    name, folder = _SUFFIX.sub("", name), folder.rpartition("/")[2]
    is_nameless = name.lower() in _NAMELESS and folder.strip(".")
    name = _EXPORT_ID.sub("", folder if is_nameless else name)
    return "" if _RANDOM.fullmatch(name) or _TEMPORARY.fullmatch(f"{folder}/{name}") else name


def file_suffix(source: str) -> str:
    found = _SUFFIX.search(_path_of(source))
    return found[0].lower() if found else ""


def _path_of(source: str) -> str:
    path = unquote(_AFTER_PATH.sub("", source)) if "://" in source else source
    return path.replace("\\", "/").rstrip("/")


def root_title(title: str, name: str, h1s: list[Block], headings: Headings) -> str:
    """What stands above all of a file's headings, unless its first H1 says the same.

    If the first of several H1s is the title, or the file's `name`, it is raised in `headings`.
    """
    if not h1s:
        return title or name
    if len(h1s) == 1 and not title:
        return ""
    first = _words(headings[h1s[0]][1])
    if len(h1s) == 1:
        return "" if set(_words(title).split()) <= set(first.split()) else title
    if first.strip() and first in (_words(title), _words(name)):
        headings[h1s[0]] = (0, headings[h1s[0]][1])
        return ""
    return title or name


def front_matter_parts(text: str, start: int, end: int, values: dict[str, Any]) -> list[Divider]:
    """A file's front matter, around the description and endpoint that open its text."""
    title = title_of(values["title"]) if "title" in values else ""
    parts = [Divider(start, end, kinds.FRONT_MATTER, RESTARTS, title)]
    if not values:
        return parts
    has_body = not _NO_BODY.fullmatch(text, end)
    texts = {str(k).lower(): storable(v).strip() for k, v in values.items() if isinstance(v, str)}
    keys = [key for key in _DESCRIBING if key in texts and _words(texts[key]).strip()][:1]
    keys += [key for key in _ENDPOINTS if "/" in texts.get(key, "")][:1]
    if not (keys or has_body):
        keys = [key for key in (*_ENDPOINTS, "title") if _words(texts.get(key, "")).strip()][:1]
    shown = []
    for key in keys:
        opening = f"{title} {text[end : end + 2 * len(texts[key]) + _HEADROOM]}"
        words = _words(texts[key])
        may_be_said = has_body and all(map(opening.casefold().__contains__, words.split()))
        if not (may_be_said and words in _words(opening)):
            shown += [
                Divider(*span, kinds.DESCRIPTION, "", texts[key])
                for span in _value_of(key, text, start, end)
            ]
    for one in in_order(shown):
        parts[-1:] = [
            parts[-1]._replace(end=one.start),
            one,
            Divider(one.end, end, kinds.FRONT_MATTER),
        ]
    return parts


def _value_of(key: str, text: str, start: int, end: int) -> list[Span]:
    """Where a key's value is written, if that can be found."""
    named = compile_pattern(rf"(?i)[\n{{,](?=[ \t]*+[\"']?{key}\b)")
    fields = [
        _FIELD.match(text, at.start(), end)
        for at in islice(named.finditer(text, start, end), _MOST_FIELDS)
    ]
    # One that is indented further belongs to another key.
    found = min(filter(None, fields), key=lambda field: len(field["pad"]), default=None)
    if not found:
        return []
    low, high = found.span("quoted" if found["quote"] else "plain")
    return [(low, low + len(text[low:high].rstrip()))]


def file_under_h1s(document: Document, keeps_lines: bool) -> list[Block]:
    """Move a page's description or address under the H1 that follows it.

    Returns the lines of those H1s, which would stand in the middle of a chunk.
    """
    text, lines = document.source.text, []
    for above, section in pairwise(document.sections):
        if not (section.level <= 1 and section.heading and section.title and above.body):
            continue
        body, count = above.body, 0
        solid = {block.kind for block in body} - kinds.NOISE
        is_page_start = body[-2].kind == kinds.RULE if body[1:] else body[0].start == 0
        if solid == {kinds.DESCRIPTION}:
            count = len(body)
        elif is_page_start and _ADDRESS_LINE.fullmatch(text, body[-1].start, body[-1].end):
            count = 1
        if count:
            section.body[:0] = body[-count:] + [section.heading] * keeps_lines
            lines += [] if keeps_lines else [section.heading]
            section.heading = None
            del body[-count:]
    return lines


def with_descriptions(
    document: Document, dividers: list[Divider], dropped: list[Block]
) -> Document:
    """Give each description its value, without quotes and escapes."""
    text = document.source.text
    values = {one.start: one.title for one in dividers if one.kind == kinds.DESCRIPTION}
    rewrites = {
        block: Rewrite(text, block.start, block.end, [(block.start, block.end, value)])
        for block in (document.blocks if values else ())
        if (value := values.get(block.start)) and value != text[block.start : block.end]
    }
    blocks, document, going = document.blocks, document.rewritten(rewrites), set(dropped)
    if going:
        document.dropped = frozenset(
            [new for old, new in zip(blocks, document.blocks, strict=True) if old in going]
        )
    return document


def _words(text: str) -> str:
    """With a space on either side of each."""
    return _NO_WORDS.sub(" ", f" {text} ").casefold()


def file_starts(source: Source, start: int, first: dict[str, Any], code: CodeMap) -> list[Divider]:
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
        for part in front_matter_parts(text, *match.span(), values)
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
