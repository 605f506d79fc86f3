from crumbsplit.markdown.reading import read_verbatim
from crumbsplit.markdown.stripping import Stripper


def stripped_blocks(text):
    """Each block's kind, source and stripped text. Checks that the edits are well formed."""
    document = read_verbatim(text)
    text, edits = document.source.text, Stripper(document).edits()
    for block in document.blocks:
        kind, start, end = block.kind, block.start, block.end
        parts, at = [], start
        for low, high, new in edits.get(block, []):
            assert at <= low <= high <= end
            assert "\0" not in new
            parts += [text[at:low], new]
            at = high
        yield kind, text[start:end], "".join(parts) + text[at:end]


def strip(text):
    return "\n\n".join(new for _, _, new in stripped_blocks(text) if new.strip())
