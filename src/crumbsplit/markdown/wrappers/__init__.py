"""Admonitions, tabs, components and conditions: marks that a site puts around blocks."""
