"""The chunker's settings: checked once, with every size filled in."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Annotated, Any, Literal, TypedDict

from crumbsplit.errors import OptionError, check_choice, check_int, check_type, checked_strings
from crumbsplit.marks import is_terminal
from crumbsplit.sizing import model_sizing

LengthFunction = Callable[[str], int]
OversizedPolicy = Literal["keep", "split", "error"]
DedupMode = Literal["off", "exact"]
Preset = Literal["retrieval"]
TextFormat = Literal["markdown", "text"]
Format = Literal["auto", "markdown", "text"]
Markup = Literal["keep", "strip"]
Site = Literal["github", "vitepress", "mkdocs", "sphinx", "mintlify"]
DedupScope = Literal["document", "corpus"]

DEFAULT_MIN, DEFAULT_TARGET, DEFAULT_MAX = 800, 1500, 2500
INLINE_PERCENT = 8
PRESET_CHARS, PRESET_TOKENS = 1000, 256
# The frameworks' names for two sizes, and ours. Only one of each pair may be given.
TWINS = {"chunk_size": "max_size", "chunk_overlap": "overlap"}
_SIZES = {*TWINS, *TWINS.values(), "target_size", "min_size", "inline_size"}
_PAUSES = ",;:，；：、\u200b"
_REGEX_SYNTAX = re.compile(r"\\[nrts]|\(\?(?:<?=|:)|\{[\d,]+\}|[()\[\]|+*\\]")


class ChunkerOptions(TypedDict, total=False):
    """The keywords of `Chunker`. Its help, the adapters' keywords and the flags derive from it."""

    preset: Annotated[Preset | None, "retrieval: the rules that find the most answers."]
    format: Annotated[Format, "markdown, text, or auto: by the file's name or else its content."]
    chunk_size: Annotated[int | None, "Fill chunks up to this hard limit, section by section."]
    chunk_overlap: Annotated[int | None, "Repeat this much between the pieces of a section."]
    target_size: Annotated[int | None, "A chunk ends once it is this large (1500)."]
    min_size: Annotated[int | None, "Smaller text is topped up or joined (800)."]
    max_size: Annotated[int | None, "The limit on a chunk's whole text (2500)."]
    length_function: Annotated[LengthFunction, "Measures every size (len). See crumbsplit.sizing."]
    overlap: Annotated[int | None, "Repeat this much of the previous chunk, if there is room (0)."]
    flush_level: Annotated[int | None, "Headings of this level or higher start a chunk (2)."]
    inline_size: Annotated[int | None, "Smaller code, images and maths stay in the text."]
    separators: Annotated[Sequence[str] | None, "Cut before these, in order of preference."]
    is_separator_regex: Annotated[bool, "The separators are regular expressions (off)."]
    bind: Annotated[bool, "Keep lead-ins and captions with their block (on)."]
    oversized: Annotated[
        OversizedPolicy | None, "For a block over the limit: keep, split or error."
    ]
    context: Annotated[bool, "Start each chunk with its headings (on)."]
    dedup: Annotated[DedupMode, "Drop repeated chunks: exact (the default) or off."]
    dedup_window: Annotated[int | None, "Compare with only this many of the last chunks."]
    section_dedup: Annotated[DedupMode, "Drop repeated passages: exact (the default) or off."]
    keep_comments: Annotated[bool, "Treat blocks of HTML comments as text (off)."]
    infer_headings: Annotated[bool, "Find headings in bold lines and section numbers (off)."]
    page_marker: Annotated[str | None, "A regular expression for page breaks."]
    markup: Annotated[Markup | None, "keep, or strip link targets, tags and emphasis marks."]
    prefix: Annotated[str, "Leave room for this text, which you put first when you embed."]
    anchors: Annotated[Site, "Slug headings for github, vitepress, mkdocs, sphinx or mintlify."]
    add_citations: Annotated[bool, "Add what is needed to cite and join hits (off)."]


@dataclass(frozen=True, slots=True)
class Options:
    """What a `Chunker` works with."""

    target_size: int
    min_size: int
    max_size: int
    inline_size: int
    length_function: LengthFunction
    overlap: int
    flush_level: int
    bind: bool = True
    oversized: OversizedPolicy = "keep"
    context: bool = True
    dedup: DedupMode = "exact"
    dedup_window: int | None = None
    section_dedup: DedupMode = "exact"
    keep_comments: bool = False
    infer_headings: bool = False
    page_marker: str | None = None
    prefix: str = ""
    markup: Markup = "keep"
    preset: Preset | None = None
    anchors: Site = "github"
    add_citations: bool = False
    fills: bool = False  # the limit came as `chunk_size`
    joins_sections: bool = False  # a chunk under `min_size` joins a neighbouring section's
    reserves_overlap: bool = False  # overlap takes room from the content, not only spare room
    # A pickle holds the fields by position, so new ones go last.
    format: Format = "auto"
    separators: tuple[str, ...] = ()  # regular expressions

    @property
    def by_section(self) -> bool:
        """Whether tables share a chunk with prose, and a heading with no text joins a neighbour."""
        return self.fills or self.preset is not None

    def __post_init__(self) -> None:
        check_int("inline_size", self.inline_size, least=0)
        check_int("overlap", self.overlap, least=0)
        check_int("flush_level", self.flush_level, least=0, most=6)
        if self.dedup_window is not None:
            check_int("dedup_window", self.dedup_window, least=1)
        for name in ("bind", "context", "keep_comments", "infer_headings", "add_citations"):
            check_type(name, getattr(self, name), bool)
        check_choice("oversized", self.oversized, OversizedPolicy)
        check_choice("format", self.format, Format)
        check_choice("markup", self.markup, Markup)
        check_choice("anchors", self.anchors, Site)
        check_choice("dedup", self.dedup, DedupMode)
        check_choice("section_dedup", self.section_dedup, DedupMode)
        if self.overlap > self.max_size:
            raise OptionError(
                f"overlap ({self.overlap}) is above the limit ({self.max_size}): lower overlap."
            )
        if self.page_marker is not None:
            _check_pattern("page_marker", self.page_marker)
        check_type("prefix", self.prefix, str)
        if self.prefix and self.length_function(self.prefix) >= self.max_size:
            raise OptionError(
                f"prefix leaves no room in max_size ({self.max_size}): raise the limit."
            )


def _unpickle(options: Options, values: list[object]) -> None:
    """A field that an earlier release lacked takes its default."""
    for at, own in enumerate(fields(options)):
        object.__setattr__(options, own.name, values[at] if at < len(values) else own.default)


# Early releases of Python 3.11 overwrite a `__setstate__` in the class.
Options.__setstate__ = _unpickle  # type: ignore[attr-defined]


def resolve_options(options: Mapping[str, Any]) -> Options:
    """Fill in the options that are left out or `None`, from the preset or the classic rules."""
    if unknown := sorted(options.keys() - (known := ChunkerOptions.__annotations__)):
        raise TypeError(f"Chunker has no option {unknown[0]!r}. It takes {', '.join(known)}.")
    given: dict[str, Any] = {"length_function": len, **with_int_sizes(options)}
    fills, overlaps = (given.get(name) is not None for name in TWINS)
    for theirs, ours in TWINS.items():
        if (value := given.pop(theirs, None)) is not None:
            if given.get(ours) is not None:
                raise OptionError(f"{theirs} and {ours} set the same thing: give only one.")
            check_int(theirs, value, least=int(theirs == "chunk_size"))
            given[ours] = value
    is_regex = given.pop("is_separator_regex", False)
    given["separators"] = _separator_patterns(given.get("separators") or (), is_regex)
    least, target, most = given.get("min_size"), given.get("target_size"), given.get("max_size")
    length, preset = given["length_function"], given.get("preset")
    by_section = fills or preset is not None
    if preset is not None:
        check_choice("preset", preset, Preset)
        if length is len and target is None and most is None:
            most = max(PRESET_CHARS, least) if isinstance(least, int) else PRESET_CHARS
    least, target, most = _resolve_sizes(least, target, most, length, fills)
    if by_section and given.get("target_size") is None and given.get("min_size") is None:
        least = most - target  # so the rest of a section that fits always joins its start
    if fills and given.get("target_size") is None:
        target = most
    defaults = {
        "overlap": 0,
        "flush_level": 6 if by_section else 2,
        "inline_size": most if by_section else most * INLINE_PERCENT // 100,
        "oversized": "split" if by_section else "keep",
        "markup": "strip" if preset else "keep",
    }
    left_out = {name: value for name, value in defaults.items() if given.get(name) is None}
    sizes = {"min_size": least, "target_size": target, "max_size": most}
    return Options(
        **{**given, **left_out, **sizes},
        fills=fills,
        joins_sections=fills and given.get("flush_level") is None,
        reserves_overlap=fills or overlaps,
    )


def with_int_sizes(options: Mapping[str, Any]) -> dict[str, Any]:
    """Sizes are often computed, as in `1000 * 0.1`, or come from NumPy."""
    given = dict(options)
    for name in _SIZES.intersection(given):
        size: Any = given[name]
        if not isinstance(size, int) and isinstance(size, Real) and float(size).is_integer():
            given[name] = int(float(size))
    return given


def options_for_model(
    name: str, max_tokens: int | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    check_type("model", name, str)
    for clash in ("max_size", "length_function"):
        if options.get(clash) is not None:
            raise OptionError(f"A model sets {clash}: leave it out, or lower it with max_tokens.")
    if max_tokens is not None:
        check_type("max_tokens", max_tokens, int)
    length, limit, prompt = model_sizing(name, max_tokens)
    given = {"oversized": "split", "prefix": prompt, **options, "length_function": length}
    if (size := with_int_sizes(options).get("chunk_size")) is not None:
        check_int("chunk_size", size, least=1)
        if size > limit:
            raise OptionError(
                f"chunk_size ({size}) is above the limit of {limit} tokens for {name!r}: lower it."
            )
        return given
    if options.get("preset") and max_tokens is None and options.get("target_size") is None:
        limit = min(limit, max(PRESET_TOKENS, options.get("min_size") or 0))
    return {**given, "max_size": limit}


def _resolve_sizes(
    least: int | None,
    target: int | None,
    most: int | None,
    length_function: LengthFunction,
    fills: bool,
) -> tuple[int, int, int]:
    """Fill in the sizes that were left out, and return minimum, target and maximum."""
    if not callable(length_function):
        raise TypeError(
            f"length_function must be a function from str to int, such as len, "
            f"not {type(length_function).__name__}."
        )
    named = (
        ("min_size", least),
        ("target_size", target),
        ("chunk_size" if fills else "max_size", most),
    )
    given = [(name, size) for name, size in named if size is not None]
    for name, size in given:
        check_int(name, size, least=0 if name == "min_size" else 1)
    for index, (name, size) in enumerate(given):
        for larger_name, larger in reversed(given[index + 1 :]):
            if size > larger:
                raise OptionError(
                    f"{name} ({size}) is above {larger_name} ({larger}): "
                    f"lower {name} or raise {larger_name}."
                )
    if most is not None:
        scale = most / DEFAULT_MAX
    elif target is not None:
        scale = target / DEFAULT_TARGET
    elif length_function is len:
        scale = 1
    else:
        raise OptionError(
            "A custom length_function needs max_size or target_size in its own unit, "
            "since the default sizes count characters. For tokens, try max_size=512."
        )
    if target is None:
        target = max(round(DEFAULT_TARGET * scale), least or 0, 1)
    if least is None:
        least = min(round(DEFAULT_MIN * scale), target)
    if most is None:
        most = max(round(DEFAULT_MAX * scale), target)
    return least, target, most


def check_scope(scope: DedupScope, dedup: DedupMode) -> None:
    check_choice("dedup_scope", scope, DedupScope)
    if scope == "corpus" and dedup == "off":
        raise OptionError("dedup_scope 'corpus' needs dedup, which is 'off': change one of them.")


def _separator_patterns(separators: Sequence[str], is_regex: bool) -> tuple[str, ...]:
    """Without those that are only white space or a sentence's marks, which are ours already."""
    check_type("is_separator_regex", is_regex, bool)
    patterns = []
    for separator in checked_strings("separators", separators):
        signs = _REGEX_SYNTAX.sub("", separator) if is_regex else separator
        if not all(sign.isspace() or sign in _PAUSES or is_terminal(sign) for sign in signs):
            patterns.append(separator if is_regex else re.escape(separator))
            _check_pattern("A separator", patterns[-1])
    return tuple(patterns)


def _check_pattern(name: str, pattern: str) -> None:
    check_type(name, pattern, str)
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise OptionError(
            f"{name} is not a regular expression ({error}): escape it with re.escape()."
        ) from error
    if compiled.match(""):
        raise OptionError(f"{name} matches empty text: give a pattern such as '^---$'.")
