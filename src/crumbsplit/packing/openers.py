"""A later piece starts with the openers of what it was cut from, so that it reads alone.

An opener is a range of the text: a parent item, a list's lead-in, a speaker's label or a table's
caption. Openers nest, share a third of a chunk's room, and give way before content is cut.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import islice
from operator import attrgetter, itemgetter

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.lead_ins import announces, caption_in, ends_in_colon
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import sentence_starts
from crumbsplit.packing.draft import ITEM, BlockPart, Openers

_START = attrgetter("start")
_MOST_PARENTS = 6
_LONGEST_RUN = 100  # blocks that are looked back over
_LOOK_BACK = 1000  # characters of a lead-in, for its last sentence
_HEADING_OR_RULE = compile_pattern(r"(?P<hashes>#{1,6}+[ ]).*+|---++\Z")
_PREFIX = compile_pattern(r"[ \t>]*+")
# "Ann Lee:" or "[00:05] **ann**:". Two labels have one form if the same groups match.
_SPEAKER = (
    r"(>[ ])?([\[(]?\d[\d:.]{3,11}+(?:[ ][AP]M)?[\])]?[ ])?(\*\*)?"
    r"[^\W\d_][\w.'’-]{0,20}+(?:(?<![a-z]{3}\.),?[ ][\w.'’-]{1,20}+){0,3}+"
    r"(?:[ ]\([^()\n]{1,40}+\))?(?:\*\*)?(?::(?:\*\*)?(?!\S)|：(?:\*\*)?)"
)
_LABEL = compile_pattern(_SPEAKER)
_LINE_LABEL = compile_pattern(rf"(?m)^{_SPEAKER}")
_ITEM_LABEL = compile_pattern(rf"[ \t>]*+(?:[-+*]|\d++[.)])[ \t]++{_SPEAKER}")
_COLON = compile_pattern(r":(?!\d|//)|：")
_LONGEST_LABEL = 60
# Any line that may start another part of a law ends an article. Only a sure `number` starts one.
_LAW_PART = compile_pattern(
    r"(?m)^[ \t\u3000>]*+(?:\*\*)?(?:"
    r"(?P<number>第\w{1,9}?[条條](?:之\w)?|(?:Article|Art\.|§)[ ]?(?P<figure>\d{1,9}+)[\w.]{0,9}+)"
    r"(?:\*\*)?(?=\s++[^a-z]|【|\Z)"
    r"|第\w{1,9}?[条條章节節编編]|§|[A-Z]{4}[^a-z\n]*+$"
    r"|(?i:art(?:icle)?|chapter|section|title|part|annexe?|appendix|schedule)\b)"
)
_ARTICLE_SIGNS = ("Art", "§", "第")
_CLAUSE = r"[(（]\w{1,4}+[)）]|[a-z][.)][ ]|\w{1,3}+、|[•·▪]"
_CLAUSE_NUMBER = compile_pattern(_CLAUSE)
# Items, and the lines that are indented further than the first item. An item such as
# "(a) surgery, except:" leads a list of its own.
_ITEMS = compile_pattern(
    r"(?=(?P<margin>[ ]*+))(?:\n++|(?P=margin)[ \t].*+"
    rf"|[ ]*+(?:(?:[-+*]|\d{{1,9}}+[.)])(?!\S)|{_CLAUSE})(?!.*[:：][*_]*+\n++(?P=margin)\S).*+)*+"
)
_ROWS = compile_pattern(r"(?:(?!.*[:：][*_]*+(?![^\n])).*+\n?)*+")  # up to another lead-in


class TextOpeners:
    """The article, lead-in, items and speaker that govern a position."""

    def __init__(self, document: Document, longest: int) -> None:
        self._text, self._longest, self._header = document.source.text, longest, document.header
        self._articles: dict[TreeSection, list[tuple[int, Openers]]] = {}
        self._lead_ins: dict[Block, tuple[Openers, int]] = {}
        self._recurring: dict[tuple[bool, ...], bool] = {}
        self._line = (0, 0)
        self._turn_ends: dict[int, int] = {}  # by the start of a label

    def at(self, part: BlockPart, position: int) -> Openers:
        if part.kind in (kinds.PLAIN, kinds.SOURCE):
            return (self._header,) if self._header and self._header[1] <= position else ()
        section = part.section
        parents = part.above and tuple([one for one in part.above if one[1] <= position])
        if part.kind == ITEM and position > part.start:  # its own first sentence
            end = _first_sentence_end(self._text, part.start, part.end, self._longest)
            label = _ITEM_LABEL.match(self._text, part.start, end)
            if end <= position and (not label or position < self._turn_end(label, part.end)):
                parents += ((part.start, end),)
        index = bisect_right(section.body, position, key=_START) - 1
        if index < 0 or position >= section.body[index].end:
            return parents
        article = self._article(section, position)
        lead_in, until = self._lead_in(section, index)
        lead_in = lead_in if position < until else ()
        if article and lead_in and lead_in[0][0] < article[0][1]:
            article = ()  # the lead-in starts with it
        is_prose = section.body[index].kind in (kinds.PARAGRAPH, kinds.QUOTE)
        is_in_line = is_prose and self._text[position - 1] != "\n"
        return article + lead_in + (parents or (self._speaker(position) if is_in_line else ()))

    def _speaker(self, position: int) -> Openers:
        """The label of this very line. Carried any further, it might name the wrong person."""
        text = self._text
        if not self._line[0] <= position < self._line[1]:
            start = text.rfind("\n", 0, position) + 1
            self._line = start, text.find("\n", position) + 1 or len(text)
        label = _LABEL.match(text, self._line[0], position)
        if not label or _goes_on(text, label.start()):
            return ()
        form = _form(label)
        if form not in self._recurring:
            alike = (one for one in _LINE_LABEL.finditer(text) if _form(one) == form)
            self._recurring[form] = len(list(islice(alike, 2))) > 1
        holds = self._recurring[form] and position < self._turn_end(label, self._line[1])
        return (label.span(),) if holds else ()

    def _turn_end(self, label: re.Match[str], end: int) -> int:
        """Any later colon may close the label of the next speaker."""
        if label.start() not in self._turn_ends:
            colon = _COLON.search(self._text, label.end(), end)
            self._turn_ends[label.start()] = colon.start() - _LONGEST_LABEL if colon else end
        return self._turn_ends[label.start()]

    def _article(self, section: TreeSection, position: int) -> Openers:
        articles = self._articles.get(section)
        if articles is None:
            articles = self._articles[section] = _articles_in(self._text, section.body)
        index = bisect_right(articles, position, key=itemgetter(0)) - 1
        number = articles[index][1] if index >= 0 else ()
        return number if number and number[0][1] <= position else ()

    def _lead_in(self, section: TreeSection, index: int) -> tuple[Openers, int]:
        """Of a list, a table, or a run of paragraphs such as "(a) ...", and how far it holds."""
        text, body, first = self._text, section.body, index
        while body[first] not in self._lead_ins:
            block = body[first]
            is_clause = self._is_clause(block)
            if first and is_clause and self._is_clause(body[first - 1]):
                first -= 1
            elif first and (is_clause or block.kind in (kinds.LIST, kinds.TABLE)):
                lead_in = _lead_in_of(text, body[first - 1], block, section, self._longest)
                governed = lead_in and (
                    _ROWS.match(text, block.start, block.end)
                    if block.kind == kinds.TABLE
                    else _ITEMS.match(text, block.start)
                )
                self._lead_ins[block] = lead_in, governed.end() if governed else 0
            else:
                self._lead_ins[block] = (), 0
        self._lead_ins[body[index]] = self._lead_ins[body[first]]
        return self._lead_ins[body[index]]

    def _is_clause(self, block: Block) -> bool:
        return block.kind == kinds.PARAGRAPH and bool(_CLAUSE_NUMBER.match(self._text, block.start))


def _articles_in(text: str, body: list[Block]) -> list[tuple[int, Openers]]:
    """Where each part of a law starts, with its number if it is surely an article."""
    whole = text[body[0].start : body[-1].end]
    if not any(map(whole.__contains__, _ARTICLE_SIGNS)):
        return []
    numbers: list[tuple[int, Openers]] = []
    last = 0
    for block in body:
        for part in () if block.kind in kinds.PROTECTED else _LAW_PART.finditer(text, *block.span):
            # One that is out of turn may be cited, or be "Article 6 bis".
            start, figure = part.start(), int(part["figure"] or 0)
            is_in_turn = not (figure and last) or figure == last + 1
            is_sure = part["number"] and is_in_turn and not _goes_on(text, start)
            numbers.append((start, (part.span(),) if is_sure else ()))
            last = figure
    return numbers if sum([len(number) for _, number in numbers]) > 1 else []


def _form(label: re.Match[str]) -> tuple[bool, ...]:
    return (label[0].islower(), *[group is None for group in label.groups()])


def _goes_on(text: str, start: int) -> bool:
    """Whether a line may only continue a wrapped sentence, as "butions:" does after "contri-"."""
    above = text[max(start - _LOOK_BACK, 0) : start]
    if above.endswith("\n\n") and not text[start].islower():
        return False
    line = above.rstrip().rpartition("\n")[2]
    is_unfinished = line[-1:].isalnum() or line.endswith((",", "-"))
    return is_unfinished and not (line.startswith("#") or _LABEL.match(line))


def _lead_in_of(
    text: str, before: Block, block: Block, section: TreeSection, longest: int
) -> Openers:
    """A table's caption, or the last sentence of a paragraph that introduces `block`."""
    start, end = before.span
    if before.kind != kinds.PARAGRAPH:
        return ()
    if caption := caption_in(text, before):
        is_own = block.kind == kinds.TABLE and caption["noun"]
        if not is_own or _captions_stand_below(text, section.body, before):
            return ()
    elif not announces(text, before):
        return ()
    elif end - start > longest // 2:
        start = max(sentence_starts(text, max(start, end - _LOOK_BACK), end), default=start)
    return ((start, end),)


def _captions_stand_below(text: str, body: list[Block], caption: Block) -> bool:
    """Whether a run of tables and captions that take turns begins with a table."""
    at = bisect_left(body, caption.start, key=_START)
    floor = max(at - _LONGEST_RUN, 0)
    while at > floor and body[at - 1].kind in kinds.PROTECTED:
        if at < 2 or not caption_in(text, body[at - 2]):
            return True
        at -= 2
    return False


def _name_of(text: str, start: int, end: int, longest: int) -> Span:
    """What stands for an item above its later pieces: all of it, or else its first sentence.

    It is never less, since the words that were left off might be "are not covered".
    """
    if end - start <= longest or ends_in_colon(text, Block(ITEM, start, end)):
        return start, end
    return start, _first_sentence_end(text, start, end, 2 * longest)


def _first_sentence_end(text: str, start: int, end: int, longest: int) -> int:
    second = next(sentence_starts(text, start, min(end, start + longest)), None)
    return start + len(text[start:second].rstrip()) if second else end


def note_parents(document: Document, outer: Openers, leaves: list[BlockPart], longest: int) -> None:
    """Tell each leaf which items, wrappers and headings inside items it stands under."""
    text = document.source.text
    first, last = leaves[0], leaves[-1]
    ends = {w.body_start: w.end for w in document.wrappers_in(first.start, last.end)}
    around: list[tuple[int, int, Span]] = []  # the indentation or the end that closes it, its name
    for leaf in leaves:
        prefix = _PREFIX.match(text, leaf.start)
        assert prefix
        indent = len(prefix[0].expandtabs(4))
        while around and (indent <= around[-1][0] or leaf.start >= around[-1][1]):
            around.pop()
        leaf.above = outer + tuple([name for _, _, name in around[-_MOST_PARENTS:]])
        heading = _HEADING_OR_RULE.match(text, prefix.end(), leaf.end)
        if heading and around and around[-1][0] == indent - 1:
            around.pop()  # an earlier heading of this item, as DocFX writes its tabs
            leaf.above = leaf.above[:-1]
        if heading and heading["hashes"]:
            around.append(
                (indent - 1, last.end, _name_of(text, leaf.start, heading.end(), longest))
            )
        elif leaf.kind == kinds.OPENER and leaf.end in ends:
            around.append((-1, ends[leaf.end], _name_of(text, leaf.start, leaf.end, longest)))
        elif leaf.kind == ITEM:
            around.append((indent, last.end, _name_of(text, leaf.start, leaf.end, longest)))
