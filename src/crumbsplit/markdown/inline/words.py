"""Words that markup hides, and words that only look like markup."""

from typing import Final
from urllib.parse import unquote

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.labels import attributes

_REACH: Final = 200  # how far around a mark we look

_PICTURE = r"(?:png|jpe?g|gif|svg|webp|avif|bmp|tiff?|emf|wmf)"
_FILE_AS_ALT = compile_pattern(
    rf"(?i)(?:\S*\.|screen[ ]?shot[ ]\d.*\.)?{_PICTURE}|untitled[ ]?\d*+"
)
_SUFFIX = compile_pattern(rf"(?i)\.{_PICTURE}\Z")
_ICON_CLASS = compile_pattern(
    r"(?<![\w-])(?:fa|bi|mdi|icon|octicon|glyphicon|lucide|codicon)-"
    r"(?!(?:solid|regular|light|thin|brands|duotone|sharp|fw|lg|sm|xs|xl|\dx)\b)([a-z][\w-]*+)"
)
_CELL_SO_FAR = compile_pattern(r"(?:(\||<t[dh]\b[^<>]*+>)|^)(?:\s|\[|<(?!t[dh]\b)[^<>]*+>)*+\Z")
_REST_OF_CELL = compile_pattern(
    r"(?:[ \t]|\]\([^()]*+\)|\s*+<(?!/t[dh]>)[^<>]*+>)*+(?:(\||\s*+</t[dh]>)|$)"
)
_ADDRESS = compile_pattern(r"<?(?i:mailto|tel):([^?>]++)")
_WORD_SO_FAR = compile_pattern(r"(?:\b[A-Za-z]:\\\w[\w\\ .()-]*+|\S*+)\Z")
_REST_OF_WORD = compile_pattern(r"\S*+")
_PATH_SIGN = compile_pattern(
    r"(?<!\\)\\(?:\\\\)*+[^\W_]|[~%]\\\.\w|\A\W?[A-Za-z]:\\(?!\\)|\A\\\\\w++\Z"
)
# These link to a page, and show their second argument or else their first.
_MDN_MACRO = compile_pattern(
    r"(?i)\{\{\s*+(?P<name>\w*xref|glossary|(?:html|svg|mathml)element|svgattr|csp"
    r"|http(?:header|method|status))\((?P<arguments>[^{}\n]*+)\}\}"
)
_ARGUMENT = compile_pattern(r"""\s*+(?:"([^"]*+)"|'([^']*+)'|(\w++))\s*+[,)]""")


def is_file_name(alt: str, target: str) -> bool:
    """Converters put a picture's file name or format where its description belongs."""
    has_suffix = _SUFFIX.search(alt) is not None
    return bool(_FILE_AS_ALT.fullmatch(alt)) or (has_suffix and unquote(target).endswith(alt))


def picture_name(target: str) -> str:
    return _SUFFIX.sub("", unquote(target.strip("<>").partition("?")[0]).rpartition("/")[2])


def icon_words(source: str, may_name: bool, in_cell: bool) -> str:
    """Given its attributes, an icon's label or else its name: `fa-check` gives `check`."""
    values = dict(reversed(attributes(source)))
    classes = values.get("class") or values.get("classname") or ""
    named = _ICON_CLASS.search(classes)
    name = named[1] if named else values.get("icon") or values.get("name") or values.get("", "")
    name = name.strip("{}\"'").removeprefix("fa" if name.startswith("{fa") else "")
    if in_cell:  # where nothing else may tell a yes from a no
        name = f"{values.get('color', '')} {name or classes.rpartition(' ')[2]}".strip()
    is_hidden = values.get("aria-hidden") == "true"
    label = values.get("aria-label") or values.get("title") or values.get("label") or ""
    return (label if not is_hidden else "") or (name if may_name else "")


def fills_cell(text: str, start: int, end: int) -> bool:
    """Whether a range is all that a table cell shows, apart from tags and a link around it."""
    after = _REST_OF_CELL.match(text, end, end + _REACH)
    line = text[max(start - _REACH, 0) : start]
    before = after and _CELL_SO_FAR.search(line if "<t" in line else line.rpartition("\n")[2])
    return bool(after and before and (after[1] or before[1]))


def address_behind(target: str, label: str) -> str:
    """What to put after a link's text, if it leads to a mail address or a telephone number."""
    found = _ADDRESS.match(target)
    address = unquote(found[1]) if found else ""
    is_shown = "".join(filter(str.isalnum, address)) in "".join(filter(str.isalnum, label))
    return "" if is_shown else f" ({address})"


def is_in_path(text: str, position: int) -> bool:
    """Whether a backslash is in a word such as `C:\\Users\\ann\\.ssh`, which nobody escaped."""
    before = _WORD_SO_FAR.search(text[max(position - _REACH, 0) : position])
    after = _REST_OF_WORD.match(text, position, position + _REACH)
    return bool(before and after and _PATH_SIGN.search(before[0] + after[0]))


def macro_at(text: str, start: int, end: int) -> tuple[int, str]:
    """Where one of MDN's macros ends, or 0 if there is none, and the words that it shows."""
    found = _MDN_MACRO.match(text, start, end)
    values = ["".join(parts) for parts in _ARGUMENT.findall(found["arguments"])] if found else []
    if not (found and values and values[0]):
        return 0, ""
    shown = f"<{values[0]}>" if found["name"].lower().endswith("element") else values[0]
    return found.end(), values[1] if values[1:] and values[1] else shown
