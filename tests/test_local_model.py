"""Models that are built here, and laid out as the Hub's cache does: as links to blobs."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from crumbsplit import OptionError
from crumbsplit.local_model import LocalModel
from crumbsplit.tokens.models import model_file, model_prompts
from tests.helpers import MODEL

TABLE = np.random.default_rng(0).random((30522, 4), np.float32)


def build(folder, inputs=("input_ids",), data="model.onnx_data"):
    """Each token's state is its row of `TABLE`, which is saved in a file of its own."""
    blobs, model = folder / "blobs", folder / "snapshot"
    blobs.mkdir()
    (model / "onnx").mkdir(parents=True)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, None]) for name in inputs],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, None, 4])],
        [numpy_helper.from_array(TABLE, "table")],
    )
    saved = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(saved, blobs / "graph", save_as_external_data=True, location=data)
    (model / "onnx/model.onnx").symlink_to(blobs / "graph")
    weights = (blobs / data).rename(blobs / "weights")
    (model / "onnx" / data).symlink_to(weights)
    (model / "tokenizer.json").symlink_to(model_file(MODEL, "tokenizer.json"))
    return model


@pytest.mark.parametrize("data", ["model.onnx_data", "model.onnx.data", "model.onnx_data_1"])
def test_weights_may_lie_in_a_file_of_their_own(tmp_path, data):
    mean = TABLE[[101, 2980, 102]].mean(axis=0)  # [CLS] hot [SEP]
    model = build(tmp_path, ("input_ids", "position_ids"), data)
    assert LocalModel(str(model)).embed_query("hot") == pytest.approx(mean / np.linalg.norm(mean))
    (model / "onnx" / data).unlink()
    with pytest.raises(OptionError, match="lacks its weights"):
        LocalModel(str(model))


def test_a_question_and_a_document_each_get_their_prompt(tmp_path):
    folder = build(tmp_path)
    prompts = {"prompts": {"query": "ask ", "document": "read "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    model = LocalModel(str(folder))
    expected = [model.embed(text, "").tolist() for text in ("ask hot", "read hot")]
    assert [model.embed_query("hot"), *model.embed_documents(["hot"])] == expected


def test_an_input_that_we_do_not_give_is_named(tmp_path):
    with pytest.raises(OptionError, match="needs the input 'task_id'"):
        LocalModel(str(build(tmp_path, ("input_ids", "task_id"))))


def test_a_layer_that_we_do_not_run_is_named(tmp_path):
    model = build(tmp_path)
    layers = [{"type": f"sentence_transformers.models.{kind}"} for kind in ("Pooling", "Dense")]
    (model / "modules.json").write_text(json.dumps(layers))
    with pytest.raises(OptionError, match="has a layer 'Dense'"):
        LocalModel(str(model))


@pytest.mark.parametrize(
    ("name", "prompts"),
    [
        ("e5-small-v2", ("query: ", "passage: ")),
        ("multilingual-e5-large", ("query: ", "passage: ")),
        ("multilingual-e5-large-instruct", ("", "")),
        ("cache5-base", ("", "")),
        ("e5-base/other", ("", "")),
    ],
)
def test_e5_models_get_their_prompts(tmp_path, name, prompts):
    (tmp_path / name).mkdir(parents=True)
    assert model_prompts(str(tmp_path / name)) == prompts
