import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit import Chunker
from crumbsplit.sizing import TiktokenLength
from tests import generate, guarantees, properties
from tests.helpers import DATA, ROOT, read

CORPORA = sorted(path.name for path in DATA.glob("corpus/*")) or ["absent"]
SETTINGS = [{}, {"chunk_size": 300, "chunk_overlap": 60}, {"preset": "retrieval"}]
FUZZ_FINDINGS = json.loads(read(ROOT / "tests" / "data" / "fuzz_findings.json"))


@given(generate.markdown, generate.options, st.sampled_from(["\n", "\r\n", "\r"]))
def test_guarantees_hold_on_generated_markdown(text, options, newline):
    guarantees.check_all(text.replace("\n", newline), Chunker(**options))


@given(generate.nesting, generate.options)
def test_guarantees_hold_inside_containers(text, options):
    guarantees.check_all(text, Chunker(**options))


@given(st.text(st.characters()), generate.options)
def test_guarantees_hold_on_any_text(text, options):
    guarantees.check_all(text, Chunker(**options))


@given(st.lists(generate.markdown, max_size=4), generate.options)
def test_guarantees_hold_on_pages(pages, options):
    chunker = Chunker(**options)
    guarantees.check_all("\f".join(pages), chunker, chunker.split_pages(pages))


@given(generate.markdown, st.sampled_from([24, 64, 200]))
def test_guarantees_hold_in_tokens(text, size):
    chunker = Chunker(max_size=size, oversized="split", length_function=TiktokenLength())
    guarantees.check_all(text, chunker)


@given(st.lists(generate.markdown, min_size=2, max_size=3))
def test_output_depends_on_no_other_call_or_thread(texts):
    shared = Chunker(max_size=120)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(shared.split, texts * 2))
    assert results == [Chunker(max_size=120).split(text) for text in texts] * 2


@pytest.mark.parametrize("text", FUZZ_FINDINGS)
@pytest.mark.parametrize("options", [*SETTINGS, {"max_size": 12, "oversized": "split"}])
def test_what_the_fuzzer_found(text, options):
    guarantees.check_all(text, Chunker(**options))
    properties.scanner_is_exact(text)
    properties.dedup_is_sound(text, min_chars=0)


def corpus_texts(data, name="*"):
    texts = [read(path) for path in sorted(data.glob(f"corpus/{name}/docs/**/*.md"))]
    assert texts
    return texts


@pytest.mark.parametrize("corpus", CORPORA)
def test_guarantees_hold_on_real_documents(data, corpus):
    for text in corpus_texts(data, corpus):
        properties.scanner_is_exact(text)
        properties.dedup_is_sound(text)
        for options in SETTINGS:
            guarantees.check_all(text, Chunker(**options))


def test_guarantees_hold_on_the_specifications(data):
    examples = [one for path in data.glob("spec/*.json") for one in json.loads(read(path))]
    assert len(examples) > 600
    for example in examples:
        properties.scanner_is_exact(example["markdown"])
        for options in SETTINGS:
            guarantees.check_all(example["markdown"], Chunker(**options))


@pytest.mark.parametrize("corpus", ["fastapi-mkdocs", "otel-tables"])
def test_guarantees_hold_on_real_documents_at_256_tokens(data, corpus):
    chunker = Chunker(max_size=256, oversized="split", length_function=TiktokenLength())
    for text in corpus_texts(data, corpus):
        guarantees.check_all(text, chunker)


def test_few_chunks_of_real_documents_are_tiny(data):
    sizes = [c.char_count for text in corpus_texts(data) for c in Chunker().split(text).chunks]
    assert sum(size < 200 for size in sizes) <= 0.16 * len(sizes)
