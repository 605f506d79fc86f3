"""The markup within running text. Titles and the stripping stage both read it here."""
