import asyncio
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import quote

import pytest
from langchain_core.documents import Document
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core import VectorStoreIndex
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever, VectorIndexRetriever
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

from crumbsplit import CrumbsplitError, LimitError, OptionError, langchain, llama_index
from crumbsplit.langchain import SemanticBufferSplitter
from crumbsplit.search import Library
from crumbsplit.sync import SyncError
from tests.helpers import blocks, fence, prose, table
from tests.sync.rigs import LangChainRig, page

STEPS = [f"### Step {n}\n\n{prose(300, f'valve{n}')}" for n in range(1, 7)]
UPGRADE = blocks(
    "---\ntitle: Upgrade\nowner: hidden-owner\n---",
    "Read this first.",
    "## Procedure",
    "Follow [the list](list.md). <!-- hidden-inline -->",
    "<!-- hidden-block -->",
    *STEPS,
    "## Rollback",
    "Restore the backup. Type `<!-- kept -->` there.",
    "```html\n<!-- sample -->\n```",
    "<details>\n<summary>More</summary>\n\n<!-- hidden-nested -->\nCall us.\n</details>",
)
FILES = {"ops/upgrade.md": UPGRADE, "pets.md": page("dogs", "cats", "parrots")}
SPLITTERS = {
    "citations": SemanticBufferSplitter(preset="retrieval", max_size=200, add_citations=True),
    "preset": SemanticBufferSplitter(preset="retrieval", max_size=200),
    "swap": SemanticBufferSplitter(200, 40),
    "langchain": RecursiveCharacterTextSplitter(chunk_size=200, chunk_overlap=40),
}


def library_of(folder, files, splitter=None, **options):
    rig = LangChainRig(folder)
    documents = rig.documents(files) if isinstance(files, dict) else files
    rig.index.sync(documents, rig.store, splitter)
    return Library(rig.ledger, **options)


def citations(found):
    return [one.metadata["citation"] for one in found.passages]


def read_all(library, address, budget):
    parts = [library.read(address, budget=budget)]
    while parts[-1].next:
        parts.append(library.read(parts[-1].next, budget=budget))
    return parts


def test_both_frameworks_rows_are_searched_and_read(rig):
    rig.sync(FILES)
    library = Library(rig.ledger)
    found = library.search("Restoring backups?")  # by their stems
    assert citations(found) == ["ops/upgrade.md#rollback"] and found.missing_words == []
    assert library.read(citations(found)[0]).text.startswith("## Rollback\n\nRestore the backup.")


@pytest.mark.parametrize("name", SPLITTERS)
def test_any_splitters_rows_are_cited_joined_and_measured(tmp_path, name):
    library = library_of(tmp_path, FILES, SPLITTERS[name])
    (whole,) = library.search("valve3", floor=0).passages
    assert whole.metadata["citation"] == "ops/upgrade.md#step-3"
    assert " ".join(whole.text.split()).count(prose(300, "valve3")) == 1
    assert whole.metadata["not_shown"] == 0
    found = library.search("valve3", budget=330, more=0)
    assert 50 < found.passages[0].metadata["not_shown"] < 250 and len(str(found)) <= 330
    assert f"{found.passages[0].metadata['not_shown']} more characters)" in str(found)


def test_more_lists_the_next_sections_within_the_budget(tmp_path):
    library = library_of(tmp_path, FILES)
    found = library.search("checked valve2", budget=1000, more=3)
    assert citations(found) == ["ops/upgrade.md#step-2"] and len(found.more) == 3
    for section in found.more:
        assert section.path.startswith("Upgrade > Procedure > Step") and section.address in str(
            found
        )
        assert len(library.read(section.address).text) == section.size
    assert all(len(str(library.search("checked", budget=n))) <= n for n in range(150, 3000, 97))


def test_missing_words_tell_that_the_documents_have_no_answer(tmp_path):
    library = library_of(tmp_path, FILES | {"zh.md": "甲板上可以带狗。"})
    found = library.search("Kubernetes backups, 可以带狗吗 价格")
    assert found.missing_words == ["Kubernetes", "价格"] and "no document: Kubernetes" in str(found)
    assert str(library.search("zebra")).startswith("Nothing found.")


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("สุนัข", "นำสุนัขขึ้นเรือได้"),
        ("带狗", "甲板上可以带狗。"),
        ("firing API", "The \ufb01ring ＡＰＩ."),
        ("temperature", "Set the tem\u00adpera\u200bture."),
        ("ÉCOLE", "Une e\u0301cole."),
        ("istanbul", "In İstanbul."),
        ("window title", "Call setWindowTitle."),
        ("max_size", "Give `max_size`."),
        ('lid" OR NEAR(a b) text: ^x* -y §', "Open the lid."),
    ],
)
def test_words_match_in_any_form_and_a_question_is_text(tmp_path, question, text):
    library = library_of(tmp_path, {"a.md": text, "pets.md": FILES["pets.md"]})
    assert citations(library.search(question)) == ["a.md"]


def test_a_stores_hit_counts_only_as_a_row_of_the_ledger(tmp_path):
    library = library_of(tmp_path, FILES)
    cats = "pets > On cats\n\nThe cats was checked today."
    hits = [("Not in the ledger.", {}), (cats, {"source": "x"})]
    found = library.search("felines", hits=hits, only_hits=False)
    assert citations(found) == ["pets.md#on-cats"] and found.passages[0].score == 1
    assert library.search("cats", hits=hits, only_hits=False).passages[0].score == pytest.approx(
        2.3
    )


def test_a_reranker_is_asked_once(tmp_path):
    def reranker(question, texts):
        asked.append(question)
        return ["parrots" in text for text in texts]

    asked = []
    library = library_of(
        tmp_path, {f"{w}.md": page(w) for w in ("cats", "parrots")}, reranker=reranker
    )
    assert citations(library.search("today", budget=120, more=0)) == ["parrots.md#on-parrots"]
    assert asked == ["today"]


def test_read_gives_the_text_as_written_without_what_is_hidden(tmp_path):
    repeats = blocks("## One", prose(400), "## Two", prose(400))
    library = library_of(tmp_path, FILES | {"twice.md": repeats})
    text = library.read("ops/upgrade.md", budget=9000).text
    assert "hidden" not in text and "title:" not in text and "\n\n\n" not in text
    assert all(kept in text for kept in ("(list.md)", "`<!-- kept -->`", "<!-- sample -->", "Call"))
    part = library.read("ops/upgrade.md#procedure")
    assert part.text.endswith(STEPS[-1]) and (part.next, part.subsections) == (None, [])
    assert library.read("twice.md").text == repeats.strip()


def test_a_long_section_ends_at_a_subsection_and_names_the_rest(tmp_path):
    part = library_of(tmp_path, FILES).read("ops/upgrade.md#procedure", budget=1200)
    assert part.text.endswith(STEPS[1]) and part.citation == "ops/upgrade.md#procedure"
    assert [one.address[-6:] for one in part.subsections] == [f"step-{n}" for n in (3, 4, 5, 6)]
    assert part.next in str(part) and part.subsections[0].address in str(part)


@pytest.mark.parametrize("budget", [200, 333, 1000, 5000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_reading_on_gives_all_once_and_keeps_to_the_budget(tmp_path, budget, line_end):
    text = blocks("# A", *STEPS, table(1500), "## B", fence(60), "x" * 900, prose(1200))
    library = library_of(tmp_path, {"a.md": "\ufeff" + text.replace("\n", line_end)})
    parts = read_all(library, "a.md", budget)
    assert "".join("".join(part.text for part in parts).split()) == "".join(text.split())
    assert all(len(str(part)) <= budget and part.text for part in parts)


@pytest.mark.parametrize(
    "source", ["C#/first steps.md", "[slug]/[id].md", "https://example.org/a?v=2#top", "100%.md"]
)
@pytest.mark.parametrize(
    "link", [None, lambda source: f"https://docs.example/{quote(source[:-3])}/"]
)
def test_each_citation_can_be_read_with_or_without_link(tmp_path, source, link):
    library = library_of(tmp_path, {source: page("ash", "elm")}, link=link)
    addresses = citations(library.search("elm")) + citations(Library(library.ledger).search("elm"))
    for address in [*addresses, f" [{addresses[0]}]"]:
        assert library.read(address).text == "# On elm\n\nThe elm was checked today."
    assert library.read(source).text.startswith("# On ash")


def test_the_splitters_anchors_and_pages_are_the_addresses(tmp_path):
    pages = [
        Document(f"The {word} page.", metadata={"source": "a.pdf", "page": at, "total_pages": 2})
        for at, word in enumerate(["first", "second"])
    ]
    others = {"b.pdf": "It starts here.\fThe third is here.", "c.md": "## A & B\n\nFourth."}
    pages += [Document(text, metadata={"source": name}) for name, text in others.items()]
    library = library_of(tmp_path, pages, SemanticBufferSplitter(anchors="mkdocs", max_size=24))
    for word, address in (
        ("second", "a.pdf#page=2"),
        ("third", "b.pdf#page=2"),
        ("fourth", "c.md#a-b"),
    ):
        assert citations(library.search(word)) == [address]
        assert word in library.read(address).text.lower()


def test_two_sections_with_one_anchor_have_two_addresses(tmp_path):
    notes = [
        Document(f"## Summary\n\nOn {word}.", metadata={"source": "n"}) for word in ("ash", "elm")
    ]
    library = library_of(tmp_path, notes)
    for word in ("ash", "elm"):
        assert library.read(citations(library.search(word))[0]).text == f"## Summary\n\nOn {word}."


def test_an_edit_above_an_unchanged_row_moves_its_place(tmp_path):
    rig = LangChainRig(tmp_path)
    rig.sync({"a.md": page("bark", "elm")})
    assert rig.sync({"a.md": page("ash", "clay", "elm")}).rows_unchanged == 1
    assert citations(Library(rig.ledger).search("elm")) == ["a.md#on-elm"]


def test_an_unknown_address_names_the_nearest_and_opens_no_file(tmp_path):
    library = library_of(tmp_path, FILES)
    with pytest.raises(CrumbsplitError, match=r"nearest are: ops/upgrade\.md#rollback"):
        library.read("ops/upgrade.md#roll-back")
    with pytest.raises(CrumbsplitError, match=r"nearest are: ops/upgrade\.md"):
        library.read("upgrade.md#rollback")
    for address in (__file__, "", "#", "\ud800", "a" * 10**6):
        with pytest.raises(CrumbsplitError, match="nothing to read"):
            library.read(address)


def test_bad_input_is_named(tmp_path):
    library = library_of(tmp_path, FILES)
    with pytest.raises(CrumbsplitError, match="question is blank"):
        library.search(" \n")
    with pytest.raises(LimitError, match="limit is 20,000"):
        library.search("word " * 10**6)
    with pytest.raises(OptionError, match="budget"):
        library.read("ops/upgrade.md", budget=50)
    with pytest.raises(OptionError, match="no operators"):
        Library(library.ledger, where={"year": {"$gt": 2020}})
    with pytest.raises(SyncError, match="no namespace 'other'"):
        Library(library.ledger, namespace="other").search("dogs")
    with pytest.raises(SyncError, match="no ledger at"):
        Library(tmp_path / "missing.db").search("dogs")


def test_threads_share_a_library_and_it_pickles(tmp_path):
    library = pickle.loads(pickle.dumps(library_of(tmp_path, FILES)))
    with ThreadPoolExecutor(4) as threads:
        assert len({str(found) for found in threads.map(library.search, ["dogs"] * 12)}) == 1


def test_in_a_large_ledger_common_words_are_passed_over_but_can_be_found(tmp_path, monkeypatch):
    monkeypatch.setattr("crumbsplit.sync.ledger.keywords._MOST_SCORED", 5)
    library = library_of(tmp_path, {"a.md": page(*(f"tree{n}" for n in range(40)))})
    assert citations(library.search("When was the tree7 checked?")) == ["a.md#on-tree7"]
    assert library.search("checked today").passages


@pytest.mark.parametrize("seed", range(30))
def test_nothing_shows_what_where_hides(tmp_path, seed):
    """Each document's words and headings hold its number, and some share a source or a text."""
    rng, values = random.Random(seed), ["a", "b", 1, True, 2.0, None]
    documents = []
    for n in range(12):
        metadata = {"source": f"file{n - n % 2}x.md", "team": rng.choice([*values, values[:2], []])}
        metadata |= {"level": rng.choice(values)} if rng.random() < 0.8 else {}
        text = blocks(f"# Head{n}x", f"Common word{n}x.", "## Shared", prose(250), f"End{n}x.")
        documents.append(Document(text, metadata=metadata))
    where = {"team": rng.sample(values, 3)} | rng.choice([{}, {"level": rng.sample(values, 4)}])
    rig = LangChainRig(tmp_path)
    rig.index.sync(documents, rig.store, rng.choice(list(SPLITTERS.values())))
    other = [Document("# Head99x\n\nCommon word99x.", metadata=one.metadata) for one in documents]
    rig.new_index(namespace="other").sync(other, rig.store)

    def passes(metadata):
        held = {k: v if isinstance(v, list) else [v] for k, v in metadata.items()}
        return all(set(map(repr, held.get(k, []))) & set(map(repr, where[k])) for k in where)

    visible = {n for n, one in enumerate(documents) if passes(one.metadata)}
    library, said = Library(rig.ledger, where=where), []
    hits = [(row["text"], row["metadata"]) for row in rig.store.store.values()]
    for n in [*range(12), 99]:
        ask = partial(library.search, hits=rng.choice([hits, []]), only_hits=False, budget=900)
        found = ask(f"common kiln word{n}x")
        assert (f"word{n}x" in found.missing_words) == (n not in visible)
        assert (f"word{n}x" in str(found.passages)) == (n in visible)
        said.append(repr((found.passages, found.more)))
        file = f"file{n - n % 2}x.md"
        narrowed, phrase = ask(f"common kiln word{n}x", path=file), ask(f'"common word{n}x"')
        assert (f"word{n}x" in str(narrowed.passages)) == (n in visible)
        assert set(re.findall(r"file\d+x\.md", repr(narrowed))) <= {file}
        assert (f"word{n}x" in str(phrase.passages)) == (n in visible)
        # What is hidden looks like what does not exist, and adds to no count.
        if not visible & {n, n ^ 1}:
            assert narrowed == ask(f"common kiln word{n}x", path="nowhere")
        assert found.unread == narrowed.unread == [] and "no document:" not in str(found)
        copies = ask("kiln", path="file*")
        said += [repr((one.passages, one.more)) for one in (narrowed, phrase, copies)]
        said.append(str(copies).replace("kiln", ""))
        for address in (
            f"file{n}x.md",
            f"file{n - n % 2}x.md#head{n}x",
            f"file{n}x.md#shared",
            "file",
        ):
            try:
                said.append(repr(library.read(address)))
            except CrumbsplitError as error:
                said.append(str(error).replace(address, "", 1))
    numbers = {int(n) for n in re.findall(r"(?i)(?:head|word|end)(\d+)x", " ".join(said))}
    files = {int(n) for n in re.findall(r"file(\d+)x", " ".join(said))}
    assert (numbers, files) == (visible, {n - n % 2 for n in visible})


def langchain_searches(rig, library, team):
    """Each way to filter the store, as a function from a question to texts and metadata."""
    from langchain_classic.retrievers import EnsembleRetriever

    is_memory = type(rig) is LangChainRig
    only = {
        "k": 100,
        "filter": (lambda r: r.metadata["team"] == team) if is_memory else {"team": team},
    }
    inner, free = rig.store.as_retriever(search_kwargs=only), rig.store.as_retriever()
    by_call = free.configurable_fields(search_kwargs=ConfigurableField("search"))
    config = {"configurable": {"search": only}}

    def without_ids(hits):
        return [Document(hit.page_content, metadata=hit.metadata | {"rank": 1}) for hit in hits]

    def search(retriever, config=None):
        hybrid = langchain.LibraryRetriever(library=library, retriever=retriever, floor=0)

        def ask(question, is_async):
            found = (
                hybrid.ainvoke(question, config) if is_async else hybrid.invoke(question, config)
            )
            return [
                (p.page_content, p.metadata) for p in (asyncio.run(found) if is_async else found)
            ]

        return ask

    return [
        search(inner),
        search(inner | RunnableLambda(without_ids)),
        search(inner.with_fallbacks([inner])),
        search(free.bind(**only)),
        search(by_call.with_config(config)),
        search(by_call, config),
        search(EnsembleRetriever(retrievers=[inner, inner.with_retry()])),
        search(
            RunnableLambda(lambda q, config: free.invoke(q, **config["configurable"]["search"])),
            config,
        ),
    ]


def llama_index_searches(rig, library, team):
    is_memory = isinstance(rig.store, VectorStoreIndex)
    index = (
        rig.store if is_memory else VectorStoreIndex.from_vector_store(rig.store, rig.embedder())
    )
    filters = MetadataFilters(filters=[MetadataFilter(key="team", value=team)])
    inner = index.as_retriever(similarity_top_k=100, filters=filters)
    fusion = QueryFusionRetriever(
        [inner, inner], MockLLM(), similarity_top_k=100, num_queries=1, use_async=False
    )
    retrievers, nodes = [inner, fusion], [hit.node for hit in inner.retrieve("all")]
    if rig.package.endswith("qdrant"):  # the store in memory ignores doc_ids
        ids = [node.ref_doc_id for node in nodes]
        retrievers.append(index.as_retriever(similarity_top_k=100, doc_ids=ids))
    ids = [node.node_id for node in nodes]
    retrievers.append(
        VectorIndexRetriever(index, 100, node_ids=ids, callback_manager=index._callback_manager)
    )

    def search(retriever):
        hybrid = llama_index.LibraryRetriever(library, retriever, floor=0)

        def ask(question, is_async):
            is_async &= is_memory  # Qdrant would need a second client
            found = (
                asyncio.run(hybrid.aretrieve(question)) if is_async else hybrid.retrieve(question)
            )
            return [(one.text, one.metadata) for one in found]

        return ask

    return list(map(search, retrievers))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "name", ["langchain-memory", "langchain-chroma", "llama-index-memory", "llama-index-qdrant"]
)
def test_nothing_shows_what_a_stores_filter_hides(open_rig, name, seed):
    """Each document has its number in its words and its name, and all share a text."""
    pytest.importorskip("langchain_classic")
    rng, rig = random.Random(seed), open_rig(name)
    kinds = rng.sample([(team, level) for team in "ab" for level in "12"] * 2, 8)
    documents = [
        rig.document(
            blocks(f"# Head{n}x", f"Common word{n}x.", "# Shared", prose(250)),
            **{"source": f"file{n}x.md", "title": "Kilns", "team": team, "level": level},
        )
        for n, (team, level) in enumerate(kinds)
    ]
    rig.index.sync(documents, rig.store, rig.splitter(max_size=200, context=False))
    searches = langchain_searches if rig.module is langchain else llama_index_searches
    copies = []
    for where, levels in ((None, "12"), ({"level": "1"}, "1")):
        visible = {n for n, (team, level) in enumerate(kinds) if team == "a" and level in levels}
        for search in searches(rig, Library(rig.ledger, where=where), "a"):
            found = search(f"common kiln word{rng.randrange(8)}x", is_async=rng.random() < 0.5)
            assert {int(n) for n in re.findall(r"(\d+)x", repr(found))} == visible
            copies += [name for _, metadata in found for name in metadata["also_in"]]
    assert copies


def rows_of(rig):
    return [(row["text"], row["metadata"]) for row in rig.store.store.values()]


def test_only_hits_tells_of_no_other_row_of_the_same_source(tmp_path):
    rig = LangChainRig(tmp_path)
    ash, elm = prose(150, "ash"), prose(150, "elm")
    text = blocks("## A", ash, prose(150, "oak"), "## B", elm, prose(150, "fir"), "## C", "Yew.")
    rig.index.sync(rig.documents({"a.md": text}), rig.store, SPLITTERS["langchain"])
    hits = [hit for hit in rows_of(rig) if ash in hit[0] or elm in hit[0]]
    library, question = Library(rig.ledger), "ash ash oak fir yew zebra"
    found = library.search(question, hits=hits)
    assert [(one.metadata["citation"], one.metadata["not_shown"]) for one in found.passages] == [
        ("a.md#a", 0)
    ]
    assert [(one.address, one.size) for one in found.more] == [("a.md#b", len(elm + "\n\n"))]
    assert found.missing_words == []
    assert str(library.search(question, hits=[])) == "Nothing found."


def test_only_hits_shows_no_copy_with_other_metadata_and_none_in_doubt(tmp_path):
    rig = LangChainRig(tmp_path)
    extras = [{"team": "hr"}, {}, {"team": "all", "note": None}]
    documents = [Document("Lunch.", metadata={"source": "a"} | extra) for extra in extras]
    rig.index.sync(documents, rig.store, SPLITTERS["langchain"])

    def teams(**metadata):
        found = Library(rig.ledger).search("lunch", hits=[("Lunch.", metadata)])
        return [one.metadata.get("team") for one in found.passages]

    assert teams(source="a", team="all") == ["all"]  # the store has dropped the empty value
    assert teams(source="b", team="all") == teams() == []


def test_what_is_shown_of_one_source_does_not_count_for_another(tmp_path):
    rest = prose(150, "oak")
    files = {
        "a.md": blocks(prose(150, "elm"), rest),
        "b.md": blocks(prose(190, "fir"), prose(190, "yew")),
    }
    found = library_of(tmp_path, files, SPLITTERS["langchain"]).search("elm fir yew", floor=0)
    left = {one.metadata["citation"]: one.metadata["not_shown"] for one in found.passages}
    assert left == {"a.md": len(rest), "b.md": 0}


def test_where_on_a_key_that_the_splitter_adds(tmp_path):
    files = {
        f"{who}.md": f"---\nfor: {who}\n---\n\nPlans of the {who}." for who in ("board", "staff")
    }
    splitter = SemanticBufferSplitter(add_front_matter=True)
    library = library_of(tmp_path, files, splitter, where={"front_matter_for": "staff"})
    assert citations(library.search("plans")) == ["staff.md"] and library.read("staff.md").text
    with pytest.raises(CrumbsplitError, match="nothing to read"):
        library.read("board.md")


def test_a_row_of_joined_pages_must_pass_on_each_of_them(tmp_path):
    texts = {"all": "The public text goes on and", "board": "the layoffs follow."}
    pages = [
        Document(text, metadata={"source": "a.pdf", "page": at, "readers": readers})
        for at, (readers, text) in enumerate(texts.items())
    ]
    splitter = SemanticBufferSplitter(join_pages=True)
    library = library_of(tmp_path, pages, splitter, where={"readers": "all"})
    assert library.search("layoffs public").passages == []
    assert Library(library.ledger, where={"readers": list(texts)}).search("layoffs").passages


def test_a_section_that_a_passage_runs_into_and_leaves_unfinished_is_listed(tmp_path):
    steps = "\n".join(f"{n}. Turn the valve." for n in range(1, 200))
    text = blocks(
        "## Before", "Back up the kiwi.", "## Procedure", "To fix a kiwi, do this.", steps
    )
    found = library_of(tmp_path, {"a.md": text}, SPLITTERS["langchain"]).search("kiwi")
    assert "(runs into a.md#procedure)" in str(found)
    assert (citations(found), found.more[0].address) == (["a.md#before"], "a.md#procedure")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("<!--", "-->"), ("<script>", "</script>"), ("src/{/*.js,lib}", "{a,**/}"), ("`", "`")],
)
def test_marks_in_different_paragraphs_hide_nothing_from_read(tmp_path, opening, closing):
    text = blocks("# A", f"It opens with {opening} here.", "## B", "Zebra.", f"It ends {closing}.")
    assert library_of(tmp_path, {"a.md": text}).read("a.md").text == text.strip()


def test_odd_addresses(tmp_path):
    text = "## A {#a@12}\n\nSee `c\nd` and <!-- hidden --> `e`."
    library = library_of(tmp_path, {"a.md": text})
    assert library.read("./a.md#a@12").text == text.replace("<!-- hidden -->", "")
    with pytest.raises(CrumbsplitError, match=r"nearest are: a.md#a@12, a.md$"):
        library.read("a.md#a@12@9999")


def test_a_small_budget_logs_nothing(tmp_path, caplog):
    library = library_of(tmp_path, {"a.md": UPGRADE})
    assert all(
        library.search("valve1 valve2 valve3", budget=n).passages for n in range(200, 400, 9)
    )
    assert not caplog.records
