import shutil
import tempfile
from pathlib import Path

import pyarrow.parquet
import pytest

from crumbsplit import Chunker
from crumbsplit.corpus import split_corpus
from tests.helpers import EXAMPLES, ROOT, read, samples


@pytest.fixture(scope="module")
def ray():
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Without this file, Ray asks cloud metadata services where it runs, even with
        # usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        patch.setenv("HOME", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # binds to loopback
        import ray

        ray.init(address="local", num_cpus=2, num_gpus=0, include_dashboard=False, _temp_dir=home)
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        yield ray
        ray.shutdown()


@pytest.mark.parametrize(("scope", "preset"), [("document", None), ("corpus", "retrieval")])
def test_records_equal_the_local_runs_also_as_parquet(ray, tmp_path, scope, preset):
    from crumbsplit.corpus.ray import split_dataset

    (tmp_path / "docs").mkdir()
    for number in range(25):
        for path in EXAMPLES.iterdir():
            text = read(path) + f"\n## Own\n\nVersion {number}.\n"
            (tmp_path / "docs" / f"{number}-{path.name}").write_text(text)
    (tmp_path / "docs" / "blank.md").write_text("\n")
    files = ray.data.read_binary_files(
        str(tmp_path / "docs"), include_paths=True, override_num_blocks=4
    )
    chunker = Chunker(preset=preset)
    chunks = split_dataset(
        files, chunker, dedup_scope=scope, text_column="bytes", source_column="path"
    )
    chunks.write_parquet(str(tmp_path / "out"))

    written = pyarrow.parquet.read_table(tmp_path / "out").to_pylist()
    local = [
        chunk.to_dict() for chunk in split_corpus(tmp_path / "docs", chunker, dedup_scope=scope)
    ]
    assert {record["uuid"]: record for record in written} == {r["uuid"]: r for r in local}
    assert len(written) == len(local) > 30


def test_a_missing_column_is_explained(ray):
    from crumbsplit.corpus.ray import split_dataset

    with pytest.raises(Exception, match="no column 'source': set text_column"):
        split_dataset(ray.data.from_items([{"text": "Text."}])).take_all()


def test_the_manuals_sample(ray, tmp_path):
    (sample,) = (s for s in samples(ROOT / "docs/scale.md", "python") if s.startswith("import ray"))
    docs = shutil.copytree(EXAMPLES, tmp_path / "docs")
    shutil.copy(ROOT / "docs" / "viewer.png", docs)
    sample = sample.replace("examples/docs", str(docs))
    exec(sample.replace('"chunks"', repr(str(tmp_path / "out"))), {})
    assert pyarrow.parquet.read_table(tmp_path / "out").num_rows == len(list(split_corpus(docs)))
