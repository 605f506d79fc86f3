"""A chunk in the making, the text that it will embed, and the size of that text."""
