import os
import random
import re
import shutil
from typing import get_args

import pytest
from playwright.sync_api import expect, sync_playwright

from crumbsplit import Chunker
from crumbsplit.chunk import FlushReason, RemovalReason
from crumbsplit.report.layout import MEANINGS
from tests.helpers import DATA, EXAMPLES, blocks, fence, prose, read, records, run, table

HOSTILE = '</mark><script>document.title = "x"</script><img src="http://127.0.0.1:9/a"> {{ 7*7 }}'


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    pages = []

    def show(text, *flags, scheme="light"):
        (tmp_path / "<i>.md").write_text(text)
        assert run("view", "<i>.md", "-o", "page.html", *flags, cwd=tmp_path).returncode == 0
        pages.append(page := browser.new_page(color_scheme=scheme))
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        assert requests == [page.url]
        return page

    yield show
    for page in pages:
        page.close()


def test_chunks_are_marked_and_removals_link_to_the_copy_that_stayed(show):
    page = show(read(EXAMPLES / "crawled-ferry.md"))
    assert page.locator(".row").count() == 4
    assert page.locator(".limit").all_inner_texts() == ["min 800", "target 1500", "max 2500"]
    about = page.locator(".row.table .about").text_content()
    assert all(
        fact in about for fact in ("Island ferry › Timetable", "characters", "flush: protected")
    )
    page.locator("del:has-text('Buy tickets') + .why a").click()
    expect(page.locator(".row:target mark")).to_contain_text("Buy tickets")


def test_the_whole_source_is_shown_once_when_frames_repeat(show):
    text = blocks("# A", table(900), fence(50), prose(700))
    page = show(text, "--max-size=200", "--oversized=split")
    assert " ".join(page.locator(".source").all_text_contents()).split() == text.split()


def test_document_text_stays_text(show):
    page = show(blocks(f"# `{HOSTILE}`", HOSTILE, "## B", HOSTILE))
    assert page.locator("main script, img, i").count() == 0 and page.title() == "Chunks of <i>.md"
    assert page.locator("mark").first.text_content() == HOSTILE
    page.get_by_label("Search").fill(HOSTILE)
    assert page.locator("mark").first.is_visible() and page.locator("img").count() == 0
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), "
        "{text: 'document.title = 1'}))"
    )
    assert page.title() == "Chunks of <i>.md"


def shown(page):
    return page.locator(".row:visible .crumbs").all_text_contents()


def test_search_and_filters_narrow_the_chunks_together(show):
    parts = [
        "# Long",
        prose(300),
        "# Note",
        "<!-- aside -->",
        "A (small)\nKiln.",
        "# Code",
        fence(40),
    ]
    page = show(blocks(*parts), "--max-size=400")
    search = page.get_by_label("Search")
    for text, names in (
        ("KILN", "Long Note"),
        ("(small) kiln", "Note"),
        ("kiln  small", "Note"),
        ('"small) kiln"', "Note"),
        ('"kiln small"', ""),
        ("flush", ""),
        ("codes?", "Code"),
        ("“small kiln”", "Note"),
        ("aside", "Note"),
        ("mall", ""),
    ):
        search.fill(text)
        assert shown(page) == [f"<i> › {name}" for name in names.split()]
        assert page.evaluate("CSS.highlights.get('found').size") >= len(names.split())
    search.fill("kiln")
    page.get_by_label("tiny (1)").check()
    assert shown(page) == ["<i> › Note"] and page.locator("output").text_content() == "1 shown"
    page.get_by_label("oversized (1)").check()
    search.clear()
    assert shown(page) == ["<i> › Note", "<i> › Code"]
    page.get_by_label("tiny").uncheck()
    assert shown(page) == ["<i> › Code"]
    page.get_by_label("oversized").uncheck()
    page.get_by_label("Type").select_option("text")
    assert shown(page) == ["<i> › Long", "<i> › Note"]
    page.get_by_label("Removal reason").select_option("comment")
    assert shown(page) == ["<i> › Note"]


def test_corpus_dedup_drops_what_split_drops_and_links_to_the_survivor(show, tmp_path):
    (tmp_path / "0.md").write_text(blocks("# Second", prose(300)))
    flags = ["0.md", "--dedup-scope=corpus"]
    page = show(blocks("# Second", prose(300), "## Own", "Text."), *flags)
    kept = records(run("split", "<i>.md", *flags, cwd=tmp_path).stdout)
    assert page.locator("h1").text_content() == "2 chunks from 2 files"
    assert sorted(page.locator("mark").all_text_contents()) == sorted(
        record["content_only"] for record in kept
    )
    page.get_by_label("Removal reason").select_option("duplicate_chunk")
    assert shown(page) == ["Second"]
    page.get_by_role("link", name="1 of 0.md").click()
    expect(page.locator(".row:target:visible")).to_contain_text("copies dropped: 1")


@pytest.fixture
def site(browser, tmp_path):
    """Four long pages in one folder, all with the same footer."""
    folder = tmp_path / "shared" / "site"
    folder.mkdir(parents=True)
    for name in "abcd":
        parts = [blocks(f"## {name}{n}", prose(900, f"{name}{n}")) for n in range(8)]
        own = "A zebra." if name in "bd" else "A mule."
        text = blocks(*parts, f"## Last of {name}", own, "## Legal", "We use cookies.")
        (folder / f"{name}.md").write_bytes(text.replace("\n", "\r\n").encode())
    assert run("view", folder, "--drop-boilerplate", "-o", tmp_path / "site.html").returncode == 0
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto((tmp_path / "site.html").as_uri())
    yield page
    page.close()


def listed(page):
    return page.locator("[name=file] option:not([hidden])").all_text_contents()


def test_the_file_list_follows_the_search_which_ignores_the_shared_folder(site):
    assert site.locator("h2").all_text_contents() == ["a.md", "b.md", "c.md", "d.md"]
    expect(site.locator("header")).to_contain_text("shared/site/")
    assert listed(site) == ["a.md (10 chunks)", *(f"{name}.md (9 chunks)" for name in "bcd")]
    site.get_by_label("Search").fill("zebra")
    assert listed(site) == ["b.md (1 shown of 9 chunks)", "d.md (1 shown of 9 chunks)"]
    site.get_by_label("Search").fill("zebra d.md")
    assert shown(site)[0] == "d › Last of d"
    site.get_by_label("Search").fill("shared/site")
    assert listed(site) == shown(site) == []


def test_on_a_phone_the_bar_stays_at_hand_and_works_by_keyboard(site):
    files, search = site.get_by_label("File", exact=True), site.get_by_label("Search")
    site.evaluate("document.getElementById('d3-4').scrollIntoView()")
    expect(files).to_have_value("d3")
    for control in (files, search, site.get_by_label("tiny")):
        expect(control).to_be_in_viewport(ratio=1)
    site.keyboard.press("/")
    expect(search).to_be_focused()
    for key in ("Tab", "Shift+Tab", "Enter"):
        site.keyboard.press(key)
    expect(site.locator("#d3-4")).to_be_focused()
    for key in ("/", "Tab", "ArrowDown"):
        site.keyboard.press(key)
    expect(site.locator("#d4 h2")).to_be_in_viewport()
    for _ in range(5):
        site.keyboard.press("Tab")
    expect(site.locator("#d4-1")).to_be_focused()
    assert search.input_value() == "" and site.evaluate("document.body.scrollWidth") <= 360


def test_boilerplate_links_to_its_copy_and_neither_that_nor_back_loses_the_filters(site):
    expect(site.locator("header")).to_contain_text("boilerplate dropped: 6 block(s)")
    site.get_by_label("Search").fill("zebra")
    links = site.get_by_role("link", name="kept in 10 of a.md")
    assert links.count() == 4
    links.last.click()
    expect(site.locator(".row:target mark")).to_have_text("We use cookies.")
    expect(site.locator(".row:target mark")).to_be_in_viewport()
    expect(site.get_by_label("File", exact=True)).to_have_value("d1")
    assert shown(site) == ["b › Last of b", "d › Last of d", "a › Legal"]
    site.go_back()
    expect(links.last).to_be_in_viewport()
    assert shown(site) == ["b › Last of b", "d › Last of d"]
    site.go_forward()
    expect(site.locator(".row:target")).to_be_visible()
    site.get_by_label("Search").fill("zebra d.md")
    assert "a › Legal" not in shown(site)


def test_search_finds_and_marks_removed_text_after_the_copy_that_stays(show, tmp_path):
    (tmp_path / "0.md").write_text(blocks("# One", "<!-- Glaze the pots. -->", "Other."))
    (tmp_path / "1.md").write_text(blocks("# Two", "Glaze the pots."))
    page = show(blocks("# Two", "Glaze the pots."), "0.md", "1.md", "--dedup-scope=corpus")
    for query in ("glaze pots", '"glaze the pots"'):
        page.get_by_label("Search").fill(query)
        assert sorted(shown(page)) == ["One", "Two", "Two"]
        expect(page.locator(".row:visible").first.locator("mark")).to_have_text("Glaze the pots.")
    marked = "[...CSS.highlights.get('found')].map((one) => one.startContainer.parentNode.tagName)"
    assert page.evaluate(marked) == ["MARK", "DEL", "DEL"]


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("KILN_NAME", "`KILN_NAME`"),
        ("what is kiln_name?", r"KILN\_NAME"),
        ("--kiln-name", "`--kiln-name=a`"),
        ("--name", "`--name`"),
        ("kiln.name", "`kiln.name()`"),
    ],
)
def test_an_identifier_comes_before_its_words(show, query, written):
    near = "Run kiln name, KILN_NAMES, MYKILN_NAME or --kiln-names."
    page = show(blocks("# Kiln name", near, "# Flags", f"Set {written}.", "# Other", "Text."))
    page.get_by_label("Search").fill(query)
    assert shown(page)[0] == "<i> › Flags"


def go_to(page, row):
    page.evaluate("(row) => document.querySelector(row).scrollIntoView()", row)
    return gap_to_bar(page, row)


def follow_link(page, row):
    """Returns where the row stood."""
    link = page.locator(f"{row} a").last
    link.scroll_into_view_if_needed()
    gap = gap_to_bar(page, row)
    link.click()
    assert abs(gap_to_bar(page, ".row:target")) < 2
    return gap


def test_back_retraces_two_links_to_the_same_copy(site):
    gaps = {row: follow_link(site, row) for row in ("#d2-9", "#d4-9")}
    for row in reversed(gaps):
        site.go_back()
        assert abs(gap_to_bar(site, row) - gaps[row]) < 2
        expect(site.get_by_label("File", exact=True)).to_have_value(row[1:3])


@pytest.mark.parametrize(("before", "after"), [("zebra", ""), ("zebra", "mule")])
def test_back_returns_to_the_link_though_the_filters_have_changed(site, before, after):
    site.get_by_label("Search").fill(before)
    gap = follow_link(site, "#d2-9")
    site.get_by_label("Search").fill(after)
    site.go_back()
    expect(site.locator("#d2-9 a").last).to_be_in_viewport()
    if not after:  # a filtered page may be too short to put the row where it was
        assert abs(gap_to_bar(site, "#d2-9") - gap) < 2


def test_forward_and_reload_return_to_where_the_reader_scrolled(site):
    follow_link(site, "#d4-9")
    gap = go_to(site, "#d3-4")
    site.wait_for_function("() => history.state?.id === 'd3-4'")
    site.go_back()
    site.go_forward()
    assert abs(gap_to_bar(site, "#d3-4") - gap) < 2
    site.reload()
    assert abs(gap_to_bar(site, "#d3-4") - gap) < 2


@pytest.mark.parametrize("how", ["at once", "by letters"])
def test_clearing_a_search_without_matches_returns_to_where_it_began(site, how):
    search, gap = site.get_by_label("Search"), go_to(site, "#d3-4")
    site.keyboard.press("/")
    site.keyboard.type("zebraqq")  # on the way, "zebra" has matches
    expect(site.locator("output")).to_have_text("Nothing matches")
    if how == "at once":
        search.clear()
    while search.input_value():
        site.keyboard.press("Backspace")
    assert abs(gap_to_bar(site, "#d3-4") - gap) < 2


def test_clearing_a_search_with_matches_stays_on_the_first(site):
    go_to(site, "#d3-4")
    site.get_by_label("Search").fill("zebra")
    site.get_by_label("Search").clear()
    expect(site.locator("#d2-9")).to_be_in_viewport()


@pytest.mark.parametrize("place", ["#d3-4", "#d2"])
def test_an_address_opened_afresh_lands_below_the_bar(site, place):
    address = site.url + place
    site.goto("about:blank")
    site.goto(address)
    assert abs(gap_to_bar(site, place)) < 2


@pytest.fixture(scope="module")
def large_report(tmp_path_factory):
    folder, page = (
        DATA / "retrieval-docs" / "etcd-v3.6" / "docs",
        tmp_path_factory.mktemp("r") / "a.html",
    )
    if not folder.is_dir():
        pytest.skip("needs etcd's documentation in CRUMBSPLIT_DATA")
    flags = ["--preset=retrieval", "--dedup-scope=corpus", "-o", page]
    assert run("view", folder, *flags).returncode == 0
    return page.as_uri()


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def large(browser, large_report, request):
    page = browser.new_page(viewport={"width": request.param, "height": 720})
    page.goto(large_report)
    yield page
    page.close()


at_one_width = pytest.mark.parametrize("large", [1280], indirect=True, ids=["desktop"])


def gap_to_bar(page, selector):
    """Once the page has settled."""
    return page.evaluate(
        """async (selector) => {
            for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
            const top = document.querySelector(selector).getBoundingClientRect().top;
            return top - document.querySelector("form").offsetHeight;
        }""",
        selector,
    )


@at_one_width
def test_a_question_finds_its_section_first_and_marks_whole_words(large):
    for question in ("how do I defragment etcd", "How do I defragment etcd?"):
        large.get_by_label("Search").fill(question)
        assert shown(large)[0].endswith("Maintenance › Defragmentation")
    marked = large.evaluate(
        """[...CSS.highlights.get("found")].map(({ startContainer, startOffset, endOffset }) =>
            ` ${startContainer.data} `.slice(startOffset, endOffset + 2))"""
    )
    assert marked and all(
        re.fullmatch(r"(?i)[\W_](defragment|etcd)[^\W_]*[\W_]", m) for m in marked
    )


def test_each_jump_and_arrow_key_lands_on_its_file(large):
    files = large.get_by_label("File", exact=True)
    count = large.locator("article").count()
    for number in [count, *random.Random(0).sample(range(1, count), 24), 40]:
        files.select_option(f"d{number}")
        assert abs(gap_to_bar(large, f"#d{number}")) < 2 and files.input_value() == f"d{number}"
    files.focus()
    for number in range(39, 24, -1):
        large.keyboard.press("ArrowUp")
        assert abs(gap_to_bar(large, f"#d{number}")) < 2 and files.input_value() == f"d{number}"
    large.keyboard.press("/")
    expect(files).to_be_focused()


def test_back_from_the_kept_copy_returns_to_the_same_place(large):
    link = large.locator(".row a").last
    row = "#" + link.evaluate("link => link.closest('.row').id")
    link.scroll_into_view_if_needed()
    before = gap_to_bar(large, row)
    link.click()
    assert abs(gap_to_bar(large, ".row:target")) < 2
    large.go_back()
    assert abs(gap_to_bar(large, row) - before) < 2


@pytest.mark.parametrize("how", ["at once", "by letters", "filter"])
def test_clearing_stays_on_the_chunk(large, how):
    search, kind = large.get_by_label("Search"), large.get_by_label("Type")
    kind.select_option("code") if how == "filter" else search.fill("quota")
    row = "#" + large.locator(".row:visible").nth(3).get_attribute("id")
    large.mouse.wheel(0, gap_to_bar(large, row) + 5)
    expect(large.locator(row)).to_be_in_viewport()
    before = gap_to_bar(large, row)
    if how == "by letters":
        for _ in "quota":
            search.press("Backspace")
    else:
        kind.select_option("") if how == "filter" else search.clear()
    assert abs(gap_to_bar(large, row) - before) < 2 and not large.locator(".out").count()


@at_one_width
def test_counts_say_what_they_count_and_no_link_leads_to_its_own_chunk(large):
    assert all(
        "chunk" in one for one in large.locator("option:not([value=''])").all_text_contents()
    )
    listed = sum(
        map(int, re.findall(r"\((\d+) chunk", large.locator("[name=file]").text_content()))
    )
    assert large.locator("h1").text_content().startswith(f"{listed:,} chunks")
    for facts in large.locator(".tiny .facts:not(.repeats)").all_text_contents():
        assert int(re.search(r"with (\d+) characters of content", facts)[1]) < 100
    wrong = """(links) => links.filter((link) => {
        const target = document.querySelector(link.hash);
        return target.matches(".dropped") || target.contains(link);
    }).length"""
    assert large.locator(".row a").evaluate_all(wrong) == 0


def test_with_two_equal_files_every_link_leads_to_a_chunk_that_stays(show, tmp_path):
    text = blocks("# A", prose(200), prose(200), "## B", "Other.")
    (tmp_path / "0.md").write_text(text)
    page = show(text, "0.md", "--dedup-scope=corpus")
    links = page.locator(".why a")
    assert [link.get_attribute("href") for link in links.all()] == ["#d2-1", "#d2-1"]
    assert links.count() == 2 and page.locator("#d2-1:not(.dropped)").count() == 1
    alone = show(blocks("# A", prose(200), prose(200)))
    assert alone.locator(".why").text_content() == "repeated section · kept in this chunk"


def test_the_labels_on_the_page_are_explained(show):
    flushes = {f"flush: {reason}" for reason in get_args(FlushReason)}
    assert set(MEANINGS) == {"oversized", "tiny", *flushes, *get_args(RemovalReason)}
    page = show("<!-- aside -->\n\nText.")
    page.get_by_text("What the labels mean").click()
    assert page.locator("dt:visible").all_text_contents()[-2:] == ["flush: end", "comment"]
    assert page.locator(".why").get_attribute("title") == MEANINGS["comment"]


def test_a_description_is_marked_and_a_piece_names_the_parent_that_it_repeats(show):
    items = "".join(f"\n  - {prose(80, str(n))}" for n in range(4))
    text = f"---\ndescription: How to fire.\ntags: [a]\n---\n\n- Parent{items}"
    page = show(text, "--preset=retrieval", "--max-size=250")
    assert page.locator("mark").first.text_content() == "How to fire."
    assert page.locator("del").count() == 2
    assert page.locator("mark", has_text="Parent").count() == 1
    assert page.locator(".row").last.locator(".repeats").text_content() == "repeats - Parent"


def test_the_preset_shows_the_text_to_embed_and_the_anchor(show):
    source = "Read [the **guide**](https://example.org/guide)."
    sizes = ["--min-size=320", "--target-size=1000", "--max-size=1000"]
    page = show(blocks("# Kiln", "## First steps", source), "--preset=retrieval", *sizes)
    assert page.locator("mark").text_content() == source
    assert page.locator(".embedded").text_content() == "Kiln > First steps\n\nRead the guide."
    assert page.locator(".limit").all_inner_texts() == ["min 320", "max 1000"]
    assert page.locator(".anchor").text_content() == "#first-steps"
    page.get_by_label("Search").fill("read the guide")
    assert page.locator(".row").is_visible()


def test_dark_mode_is_dark(show):
    colours = [
        show("Text.", scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        for scheme in ("light", "dark")
    ]
    assert colours == ["rgb(255, 255, 255)", "rgb(20, 24, 29)"]


def test_a_megabyte_can_be_read_to_its_end(show):
    page = show(blocks(*(f"## Part {n}\n\n{prose(1000, str(n))}" for n in range(1000))))
    page.locator("#d1-1000").scroll_into_view_if_needed()
    expect(page.locator("#d1-1000 .crumbs")).to_have_text("<i> › Part 999")


def test_a_result_shows_itself_in_a_notebook(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_content(
        Chunker().split(blocks("# A", HOSTILE, "# B", HOSTILE, "# C", "End."))._repr_html_()
    )
    frame = page.frame_locator("iframe")
    for _ in range(2):  # the second click writes to the history, which a sandbox could refuse
        frame.locator(".why a").click()
    expect(frame.locator(".row:target mark")).to_have_text(HOSTILE)
    frame.get_by_label("Search").fill("no such words")
    expect(frame.locator("output")).to_have_text("Nothing matches")
    assert page.frames[1].evaluate("origin") == "null" and not errors
