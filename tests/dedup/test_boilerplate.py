"""What a site's pages share goes, and what tells them apart stays."""

import pytest

from crumbsplit.corpus import split_corpus
from tests.helpers import blocks, prose

PAGES = range(10)
TERMS = "\n".join(f"- Every order has benefit number {n} at no charge" for n in range(9))
MENU = "\n".join(f"- [Department number {n}](/shop/{n})" for n in range(9))
NOTICE = prose(150, "licence")


@pytest.fixture
def site(tmp_path):
    def embedded(page, name="p{}.md"):
        """The embedded text of each page. `page` gets its number and its own paragraph."""
        paths = [tmp_path / name.format(number) for number in PAGES]
        for number, path in enumerate(paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(blocks(*page(number, prose(99, f"item{number}"))), "utf-8", newline="")
        chunks = list(split_corpus(tmp_path, drop_boilerplate=True))
        return [blocks(*(c.text for c in chunks if c.source == str(path))) for path in paths]

    return embedded


def holders(texts, part):
    return [number for number, text in enumerate(texts) if part in text]


@pytest.mark.parametrize(
    "fact",
    [
        "- Price: $4{}",
        "- {} left",
        "- [Download the data sheet](/sheets/p{}.pdf)",
        "- [Data sheet {0}](/sheets/{0})",
        "- [Price: $4{}](#buy)",
        "- ![Wiring](wiring{}.png)",
        '- <a href="/buy/{}">Buy</a>',
    ],
)
@pytest.mark.parametrize("common", ["", TERMS, MENU], ids=["alone", "list", "menu"])
def test_a_line_of_a_pages_own_stays_among_common_ones(site, common, fact):
    texts = site(lambda n, own: (f"# Item {n}", own, f"{common}\n{fact.format(n)}"))
    assert all(fact.format(number) in texts[number] for number in PAGES)


@pytest.mark.parametrize("link", ["[Download the data sheet][Sheet]", "Download the [sheet]."])
def test_a_reference_link_stays_if_each_page_defines_it_its_own_way(site, link):
    texts = site(lambda n, own: (link, f"# Item {n}", own, f"[sheet]: /{n}.pdf"))
    assert holders(texts, link) == list(PAGES)
    texts = site(lambda n, own: (link, f"# Item {n}", own, "[sheet]: /all.pdf"))
    assert holders(texts, link) == [0]


def test_one_relative_link_in_different_folders_leads_to_different_files(site):
    texts = site(lambda n, own: (own, "[Data sheet](sheet.pdf)"), "item{}/index.md")
    assert holders(texts, "sheet.pdf") == list(PAGES)


def test_a_value_that_most_pages_share_stays_if_any_has_another(site):
    texts = site(lambda n, own: (own, f"{TERMS}\n- Voltage: {110 if n == 7 else 230}"))
    assert len(holders(texts, "Voltage: 230")) == 9


@pytest.mark.parametrize("warning", ["Contains nuts.", "[Recalled](/recall)", "![Vegan](v.png)"])
def test_what_only_some_pages_say_stays(site, warning):
    texts = site(lambda n, own: (own, warning * (n < 7)))
    assert holders(texts, warning) == list(range(7))


@pytest.mark.parametrize(
    "page",
    [
        lambda n, own: (own, NOTICE, f"Then bake for {n} hours."),
        lambda n, own: (own, f"Can I return item {n}?", NOTICE),
        lambda n, own: (own, f"Before you use item {n}, note this:", NOTICE),
        lambda n, own: (own, f"## Returning item {n}", NOTICE),
        lambda n, own: (f"# Item {n}", NOTICE, "## More", own),
        lambda n, own: (f"{NOTICE} Never mix it with:", f"- acid {n}", own),
    ],
    ids=["step", "answer", "led into", "whole section", "first section", "lead-in"],
)
def test_common_text_stays_where_the_pages_own_needs_it(site, page):
    assert holders(site(page), NOTICE) == list(PAGES)


@pytest.mark.parametrize(
    "page",
    [
        lambda n, own: (MENU, f"# Item {n}", own, NOTICE),
        lambda n, own: (f"# Item {n}", NOTICE, own, MENU),
        lambda n, own: (f"# Item {n}", own, MENU, own.upper(), "## Legal", NOTICE),
        lambda n, own: (f"{MENU}\n- [Top](p{n}.html)\n- [Part {n}](#part)", own, NOTICE),
    ],
    ids=["edges", "under the title", "amid the text", "links to itself"],
)
def test_menus_and_notices_stay_in_the_first_page_only(site, page):
    texts = site(page)
    assert holders(texts, "Department number 3") == holders(texts, NOTICE) == [0]
    assert all(f"item{number} was" in texts[number] for number in PAGES)


def test_a_submenu_stays_in_the_first_page_that_has_it(site):
    texts = site(lambda n, own: (f"{MENU}\n  - [Aisle {n // 5}](/aisle/{n // 5})", own))
    assert holders(texts, "Aisle") == [0, 5]


def test_a_common_link_stays_once_though_the_first_page_links_elsewhere(site):
    texts = site(lambda n, own: (own, f"Read [the terms](/terms/{min(n, 1)})."))
    assert holders(texts, "/terms/") == [0, 1]


@pytest.mark.parametrize(("pages", "left"), [(5, [0]), (4, [0, 1, 2, 3])])
def test_a_menu_goes_once_half_of_the_pages_have_it(site, pages, left):
    assert holders(site(lambda n, own: (MENU * (n < pages), own)), "Department number 3") == left


def test_a_short_footer_goes_and_a_common_heading_stays_over_a_pages_own_text(site):
    texts = site(
        lambda n, own: ("# Shop", NOTICE, "## Details", own, "Bye.", "All rights reserved.")
    )
    assert holders(texts, "All rights") == holders(texts, NOTICE) == [0]
    assert holders(texts, "Shop > Details") == list(PAGES)


def test_two_pages_are_too_few_to_tell_boilerplate_by(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.md").write_text(blocks(prose(99, name), NOTICE), "utf-8", newline="")
    assert [NOTICE in c.text for c in split_corpus(tmp_path, drop_boilerplate=True)] == [True] * 2


def test_a_menu_need_not_link_the_current_page(site):
    def page(number, own):
        name = f"Department number {number}"
        return MENU.replace(f"[{name}](/shop/{number})", name), own

    assert holders(site(page), "Department number 3") == [0]
