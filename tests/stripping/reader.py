"""What a reader sees of some Markdown, by markdown-it-py and the standard library's HTML parser."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PARSER.validateLink = lambda url: True
PARSER.add_render_rule(
    "image",
    lambda self, tokens, at, *rest: f" {self.renderInline(tokens[at].children or [], *rest)} ",
)
_INLINE_TAGS = {
    "a",
    "abbr",
    "b",
    "code",
    "dfn",
    "em",
    "i",
    "kbd",
    "s",
    "span",
    "strong",
    "sub",
    "sup",
}


class Page(HTMLParser):
    def __init__(self, markdown, references):
        super().__init__()
        self.tokens = PARSER.parse(markdown, {"references": dict(references)})
        self.pieces = []
        self.feed(PARSER.renderer.render(self.tokens, PARSER.options, {}))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.handle_endtag(tag)
        self.pieces.append(dict(attrs).get("alt") or "")

    def handle_endtag(self, tag):
        self.pieces.append("" if tag in _INLINE_TAGS else " ")

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data)

    @property
    def text(self):
        return "".join(self.pieces)

    def all_tokens(self):
        pending = self.tokens[::-1]
        while pending:
            yield (token := pending.pop())
            pending += (token.children or [])[::-1]

    def first_lost_word(self, stripped):
        """A word that `stripped` lacks, has out of order, or joins to the one before."""
        at, apart = 0, False
        for piece in self.pieces:
            for word in re.findall(r"[^\W_]+|\s", piece):
                if word.isspace():
                    apart = at > 0
                    continue
                at = stripped.find(word, at + apart)
                if at < 0:
                    return word
                at, apart = at + len(word), False
        return None

    def code_lines(self):
        for token in self.all_tokens():
            if token.type in ("fence", "code_block"):
                yield from (line.lstrip() for line in token.content.split("\n"))


def references_of(markdown):
    env = {}
    PARSER.block.parse(markdown, PARSER, env, [])
    return env.get("references", {})
