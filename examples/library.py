"""Write the guide's sample folder, `library`: two versions of a Markdown, a PDF and a Word file."""

from pathlib import Path

import docx
import pymupdf

HANDBOOK = "# Kiln handbook\n\n## Safety\n\nNever open a kiln above 100 °C.\n"


def write_prices(path, price):
    pages = {
        "Opening hours": "The studio is open from nine to six, and closed on Mondays.",
        "Prices": f"A stoneware firing costs {price} euros a shelf.",
    }
    with pymupdf.open() as pdf:
        for title, text in pages.items():
            page = pdf.new_page()
            page.insert_text((72, 140), title, fontsize=22)
            page.insert_text((72, 180), text)
        pdf.save(path)


def write_rules(path):
    document = docx.Document()
    document.add_heading("Studio rules", level=1)
    document.add_heading("Guests", level=2)
    document.add_paragraph("Each member may bring one guest, who signs the book by the door.")
    document.save(path)


if __name__ == "__main__":
    for version, price in (("v1", 12), ("v2", 15)):
        folder = Path("library", version)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kiln.md").write_text(HANDBOOK, encoding="utf-8")
        write_prices(folder / "prices.pdf", price)
        write_rules(folder / "rules.docx")
