from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.stripping.edits import markup_edits


def stripped_blocks(text):
    """Each block's kind, source and stripped text. Checks that the edits are well formed."""
    blocks = parse_blocks(text)
    edits = markup_edits(text, blocks)[::-1]
    for block in blocks:
        kind, start, end = block.kind, block.start, block.end
        parts, at = [], start
        while edits and edits[-1][0] <= end:
            low, high, new = edits.pop()
            assert at <= low <= high <= end
            assert "\0" not in new
            parts += [text[at:low], new]
            at = high
        yield kind, text[start:end], "".join(parts) + text[at:end]
    assert not edits


def strip(text):
    return "\n\n".join(new for _, _, new in stripped_blocks(text) if new.strip())
