"""A LlamaIndex postprocessor that passes on no passage twice."""

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle
from pydantic import ConfigDict, Field

from crumbsplit.sync.distinct import ALSO_IN, fold
from crumbsplit.sync.sources import SourceKey


class DistinctPostprocessor(BaseNodePostprocessor):
    """Keeps the first `k` hits that differ in content or breadcrumbs, or all of them.

    It sees only what was retrieved, so set `similarity_top_k` to several times `k`. Each hit's
    `also_in` lists the other sources in which the search found it.
    """

    model_config = ConfigDict(extra="forbid")

    k: int | None = Field(default=None, ge=1)
    source_key: SourceKey = None

    @classmethod
    def class_name(cls) -> str:
        return "DistinctPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        distinct = fold([(hit.get_content(), hit.node) for hit in nodes], self.source_key)
        return [_with_also_in(nodes[rank], others) for rank, others in distinct[: self.k]]


def _with_also_in(hit: NodeWithScore, others: list[str]) -> NodeWithScore:
    node = hit.node.model_copy()
    node.metadata = node.metadata | {ALSO_IN: others}
    node.excluded_embed_metadata_keys = [*node.excluded_embed_metadata_keys, ALSO_IN]
    node.excluded_llm_metadata_keys = [*node.excluded_llm_metadata_keys, ALSO_IN]
    return NodeWithScore(node=node, score=hit.score)
