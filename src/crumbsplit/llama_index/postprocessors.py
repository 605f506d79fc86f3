"""LlamaIndex postprocessors: hits without copies, and cited passages."""

from collections.abc import Callable
from typing import Any

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import (
    BaseNode,
    MetadataMode,
    NodeRelationship,
    NodeWithScore,
    QueryBundle,
    TextNode,
)
from pydantic import BaseModel, ConfigDict, Field

from crumbsplit.adapters.inputs import SourceKey
from crumbsplit.passages.hits import (
    ALSO_IN,
    CITATION,
    PARTIAL,
    Hit,
    LinkFunction,
    Passage,
    distinct,
    hit_of,
)
from crumbsplit.passages.scoring import Reranker, scores_of_order
from crumbsplit.passages.selection import DEFAULT_BUDGET, DEFAULT_FLOOR, choose, rank


class _Postprocessor(BaseNodePostprocessor):
    model_config = ConfigDict(extra="forbid")

    source_key: SourceKey = None

    # The base class's own pair drops a lambda from the live object, and says nothing.
    __getstate__ = BaseModel.__getstate__
    __setstate__ = BaseModel.__setstate__


class DistinctPostprocessor(_Postprocessor):
    """Keeps the first `k` hits that differ in content or breadcrumbs, or all of them.

    It sees only what was retrieved, so set `similarity_top_k` to several times `k`. Each hit's
    `also_in` lists the other sources in which the search found it.
    """

    k: int | None = Field(default=None, ge=1)

    @classmethod
    def class_name(cls) -> str:
        return "DistinctPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return [
            NodeWithScore(
                node=_copy(nodes[at].node, nodes[at].metadata | {ALSO_IN: others}, ALSO_IN),
                score=nodes[at].score,
            )
            for at, others in distinct(_hits(nodes, self.source_key))[: self.k]
        ]


class PassagePostprocessor(_Postprocessor):
    """Turns many hits into a few cited passages that fit a budget, best first.

    It sees only what was retrieved, so set `similarity_top_k` to about 100.

    Attributes:
        budget: A hard limit on the passages' text and the metadata that the model sees.
        floor: Hits under this share of the best score are left out. 0 fills the budget.
        reranker: A postprocessor, or a function from a question and texts to scores.
        length_function: Measures that text. Without it, the budget is in characters.
        link: Turns a source into the address that a passage's `citation` starts with.
        source_key: As for `SyncedIndex`.
    """

    budget: int = Field(default=DEFAULT_BUDGET, ge=1)
    floor: float = Field(default=DEFAULT_FLOOR, ge=0, le=1)
    reranker: BaseNodePostprocessor | Reranker | None = None
    length_function: Callable[[str], int] | None = None
    link: LinkFunction | None = None

    @classmethod
    def class_name(cls) -> str:
        return "PassagePostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        length, question = (
            self.length_function or len,
            query_bundle.query_str if query_bundle else "",
        )
        passages = choose(
            question,
            rank(question, _hits(nodes, self.source_key), scoring(self.reranker)),
            self.budget,
            self.floor,
            lambda passage: length(_node(passage, nodes).get_content(MetadataMode.LLM)),
            self.link,
        )
        return [NodeWithScore(node=_node(one, nodes), score=one.score) for one in passages]


def scoring(reranker: BaseNodePostprocessor | Reranker | None) -> Reranker | None:
    if not isinstance(reranker, BaseNodePostprocessor):
        return reranker

    def scores(question: str, texts: list[str]) -> list[float]:
        nodes = [NodeWithScore(node=TextNode(id_=str(at), text=t)) for at, t in enumerate(texts)]
        best = reranker.postprocess_nodes(nodes, QueryBundle(question))
        return scores_of_order([int(one.node_id) for one in best], len(texts))

    return scores


def _hits(nodes: list[NodeWithScore], source_key: SourceKey) -> list[Hit]:
    return [hit_of(hit.get_content(), hit.node, source_key) for hit in nodes]


def _copy(original: BaseNode, metadata: dict[str, Any], *hidden: str) -> BaseNode:
    node = original.model_copy()
    node.metadata = metadata
    node.excluded_embed_metadata_keys = [*node.excluded_embed_metadata_keys, *hidden]
    node.excluded_llm_metadata_keys = [*node.excluded_llm_metadata_keys, *hidden]
    return node


def _node(passage: Passage, hits: list[NodeWithScore]) -> BaseNode:
    node = _copy(hits[passage.best].node, passage.metadata, ALSO_IN, CITATION)
    if len(passage.ranks) > 1 or PARTIAL in passage.metadata:
        first, last = hits[passage.ranks[0]].node, hits[passage.ranks[-1]].node
        node.set_content(passage.text)
        node.embedding = None
        node.relationships = dict(node.relationships)
        for side, end in ((NodeRelationship.PREVIOUS, first), (NodeRelationship.NEXT, last)):
            node.relationships.pop(side, None)
            if side in end.relationships:
                node.relationships[side] = end.relationships[side]
        if isinstance(node, TextNode):
            node.start_char_idx = getattr(first, "start_char_idx", None)
            node.end_char_idx = getattr(last, "end_char_idx", None)
    return node
