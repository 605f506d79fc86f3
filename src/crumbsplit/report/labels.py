"""What the page's labels mean, for its legend and tooltips."""

from crumbsplit.report.layout import TINY_CHARS

MEANINGS = {
    "oversized": "Over the maximum size, since its block was kept whole.",
    "tiny": f"Under {TINY_CHARS} characters of content, which seldom answers a question.",
    "flush: target": "The chunk ended because it had reached the target size.",
    "flush: max": "The chunk ended because more would not fit the maximum size.",
    "flush: heading": "The chunk ended at a heading.",
    "flush: protected": "The chunk is a table, code, image or formula, or ended before one.",
    "flush: end": "The chunk ended with its document.",
    "duplicate_chunk": "Dropped, since another chunk has the same content.",
    "repeated_section": "Dropped, since the document has the same passage elsewhere.",
    "page_boundary_duplicate": "Dropped, since it stands on both sides of a page break.",
    "boilerplate": "A menu, notice or footer that many files share. One file keeps it.",
    "front_matter": "The metadata at the top of a file.",
    "byte_order_mark": "An invisible mark of the file's encoding.",
    "comment": "A comment, which readers do not see.",
    "rule": "A horizontal line.",
    "directive": "A line that only a site's generator reads, such as an MDX import.",
    "untitled_heading": "A heading with no text.",
    "data_uri": "A picture or other file, written out in base64.",
    "page_marker": "A converter's mark of a page break.",
    "page_furniture": "A page's running header, footer or number.",
    "continued_table_header": "A table's header, printed again after a page break.",
    "table_padding": "Dashes that only padded a split table's header.",
    "markup": "A block of nothing but markup, such as link definitions.",
}
