import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from crumbsplit import Chunker, OptionError
from crumbsplit.tokens.models import model_file, model_prompts
from tests.helpers import MODEL

ROBERTA = "FacebookAI/roberta-base"


def folder_with(path, **configs):
    shutil.copy(model_file(MODEL, "tokenizer.json"), path)
    for name, config in configs.items():
        (path / f"{name}.json").write_text(json.dumps(config))
    return str(path)


@pytest.mark.parametrize(
    ("sentences", "tokenizer", "config", "window"),
    [
        (128, 512, {"max_position_embeddings": 512}, 128),
        (None, 1e30, {"max_position_embeddings": 512}, 512),
        (-1, -1, {"max_position_embeddings": 512}, 512),
        (None, 300, {"max_position_embeddings": -1}, 300),
        (None, 1e30, {"max_position_embeddings": 514, "model_type": "roberta"}, 512),
        (None, 514, {"max_position_embeddings": 514, "model_type": "mpnet"}, 512),
        (None, None, {"max_position_embeddings": 8194, "model_type": "xlm-roberta"}, 8192),
        (None, None, {"max_position_embeddings": 514, "model_type": "bert"}, 514),
    ],
)
def test_the_window_of_a_folder(tmp_path, sentences, tokenizer, config, window):
    model = folder_with(
        tmp_path,
        sentence_bert_config={"max_seq_length": sentences},
        tokenizer_config={"model_max_length": tokenizer},
        config=config,
    )
    assert Chunker.for_model(model).options.max_size == window


@pytest.mark.parametrize("configs", [{}, {"config": {"max_position_embeddings": -1}}])
def test_a_model_that_states_no_window_needs_max_tokens(tmp_path, configs):
    model = folder_with(tmp_path, **configs)
    with pytest.raises(OptionError, match="give max_tokens"):
        Chunker.for_model(model)
    assert Chunker.for_model(model, max_tokens=64).options.max_size == 64


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(OptionError, match=r"config\.json' is not a JSON object"):
        Chunker.for_model(folder_with(tmp_path))


@pytest.mark.parametrize(
    ("config", "prompts"),
    [
        ({"prompts": {}}, ("", "")),
        ({"prompts": {"query": "q: ", "document": "d: ", "passage": "p: "}}, ("q: ", "d: ")),
        ({"prompts": {"query": "", "document": "", "passage": "p: "}}, ("", "p: ")),
        ({"prompts": {"query": "q: ", "sts": "s: "}}, ("q: ", "")),
        ({"prompts": {"sts": "s: "}, "default_prompt_name": "sts"}, ("s: ", "s: ")),
    ],
)
def test_prompts(tmp_path, config, prompts):
    assert model_prompts(folder_with(tmp_path, config_sentence_transformers=config)) == prompts


@pytest.mark.parametrize("given", [{}, {"prefix": "passage: "}, {"prefix": ""}])
def test_chunks_leave_room_for_the_document_prompt(tmp_path, given):
    prompt = "Represent this document for search: "
    model = folder_with(tmp_path, config_sentence_transformers={"prompts": {"document": prompt}})
    chunker, prefix = (
        Chunker.for_model(model, 40, target_size=40, **given),
        given.get("prefix", prompt),
    )
    texts = [chunk.text for chunk in chunker.split("kiln " * 300).chunks]
    assert 37 <= max(chunker.options.length_function(prefix + text) for text in texts) <= 40
    assert all(text.startswith("kiln") for text in texts)


def output_of(code, cache, **settings):
    """In a new process, since the Hub's client reads its settings once."""
    command = [sys.executable, "-c", f"import crumbsplit, huggingface_hub as hub; {code}"]
    environment = os.environ | {"HF_HUB_CACHE": str(cache), **settings}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def options_of(model, cache, **settings):
    return output_of(f"print(crumbsplit.Chunker.for_model({model!r}).options)", cache, **settings)


def download(cache, *names):
    output_of(f"[hub.hf_hub_download({MODEL!r}, name) for name in {names}]", cache)


class Forbidden(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(403)

    do_GET = do_HEAD


@pytest.fixture
def failing_hub():
    with HTTPServer(("127.0.0.1", 0), Forbidden) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_failed_download_is_not_a_missing_file(tmp_path, failing_hub):
    download(tmp_path, "tokenizer.json", "tokenizer_config.json", "config.json")
    for settings in ({"HF_HUB_OFFLINE": "1"}, {"HF_ENDPOINT": failing_hub}):
        output = options_of(MODEL, tmp_path, **settings)
        assert "OptionError: Cannot download sentence_bert_config.json" in output

    download(tmp_path, "sentence_bert_config.json")
    output = options_of(MODEL, tmp_path, HF_ENDPOINT=failing_hub)
    assert "OptionError: Cannot download config_sentence_transformers.json" in output
    output = options_of(MODEL, tmp_path, HF_HUB_OFFLINE="1")
    assert "max_size=256" in output and "has prompts: assuming none" in output


def test_a_model_that_lacks_files_works_offline_after_one_run(tmp_path):
    assert "max_size=512" in options_of(ROBERTA, tmp_path)
    output = options_of(ROBERTA, tmp_path, HF_HUB_OFFLINE="1")
    assert "max_size=512" in output and "assuming" not in output


def test_a_snapshot_works_offline(tmp_path):
    output_of(f"hub.snapshot_download({ROBERTA!r}, allow_patterns='*.json')", tmp_path)
    assert "max_size=512" in options_of(ROBERTA, tmp_path, HF_HUB_OFFLINE="1")
