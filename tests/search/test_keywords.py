from crumbsplit.search import Library
from crumbsplit.sync.index import Index
from crumbsplit.sync.sources import Document


def test_the_best_of_hundreds_of_matches_comes_first(tmp_path):
    texts = [f"Note {n} names the kiln once, among a great many other words." for n in range(300)]
    texts[150] = "Kiln, kiln, kiln."
    texts += [f"Note {n} is on glaze." for n in range(400)]
    documents = [Document(text, {"source": f"{n}.md"}) for n, text in enumerate(texts)]
    Index(tmp_path / "index.db", None, "none").sync(documents, None)
    assert Library(tmp_path / "index.db").search("kiln").passages[0].metadata["source"] == "150.md"
