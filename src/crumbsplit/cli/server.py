"""The MCP server of `crumbsplit mcp`. Needs the extra `mcp`."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from crumbsplit import __version__
from crumbsplit.errors import CrumbsplitError
from crumbsplit.markdown.source import storable
from crumbsplit.search import tools

_PROGRESS_SECONDS = 2.0


def mcp_server(
    place: Path,
    prepare: Callable[[], None],
    search: Callable[[str, str | None], object],
    read: Callable[[str], object],
) -> MCPServer:
    worker = ThreadPoolExecutor(1)  # calls take turns, and leave the server free to see input end

    @asynccontextmanager
    async def lifespan(_: MCPServer) -> AsyncIterator[None]:
        worker.submit(prepare)  # if this fails, so does the first call, which tells the client
        yield

    async def answer(context: Context, action: Callable[[], object]) -> str:
        reply, waited = asyncio.wrap_future(worker.submit(action)), 0.0
        try:
            while not (await asyncio.wait([reply], timeout=_PROGRESS_SECONDS))[0]:
                waited += _PROGRESS_SECONDS
                await context.report_progress(waited, message=f"Indexing {place}")
            return storable(str(reply.result()))  # a file's name may not be valid Unicode
        except CrumbsplitError as error:  # of any other error, the client gets no message
            raise ToolError(str(error)) from error
        finally:
            reply.cancel()

    async def search_docs(context: Context, question: str, path: str | None = None) -> str:
        return await answer(context, lambda: search(question, path))

    async def read_docs(context: Context, address: str) -> str:
        return await answer(context, lambda: read(address))

    server = MCPServer(
        "crumbsplit",
        version=__version__,
        instructions=f"Searches and reads the documents in {place.resolve()}. For a question "
        "about them, call search_docs first, and then read_docs if you need more of a section.",
        lifespan=lifespan,
        log_level="ERROR",
    )
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool, description in ((search_docs, tools.SEARCH), (read_docs, tools.READ)):
        server.add_tool(tool, description=description, annotations=hints, structured_output=False)
    return server
