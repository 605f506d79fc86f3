"""Text that is not Markdown: telling it apart, and reading it as it is written."""
