"""Room for the metadata that LlamaIndex embeds with each chunk."""

from collections.abc import Sequence
from dataclasses import replace

from crumbsplit.adapting.inputs import Input
from crumbsplit.errors import OptionError
from crumbsplit.options import Options


def with_room_for_metadata(options: Options, pages: Sequence[Input]) -> Options:
    """Options whose limit covers the longest frame among the pages, as a chunk may get any."""
    framed = [page for page in pages if page.frame]
    if not framed:
        return options
    measure, prefix = options.length_function, options.prefix
    page = max(framed, key=lambda page: measure("".join(page.frame)))
    taken = measure(prefix + "".join(page.frame))
    if taken >= options.max_size:
        raise OptionError(
            f"The metadata that is embedded with {page.source or 'a document'!r} takes {taken} of "
            f"the limit of {options.max_size}, and leaves no room for text: add its long keys to "
            f"the document's excluded_embed_metadata_keys, or raise the limit."
        )
    if page.frame[1:] == ("",):
        return replace(options, prefix=prefix + page.frame[0])
    return replace(
        options, prefix="", length_function=lambda text: measure(prefix + text.join(page.frame))
    )
