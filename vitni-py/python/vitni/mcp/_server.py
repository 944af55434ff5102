"""Signs a server's results, as the outermost of its middleware. That sees a request's and a result's own JSON."""

import itertools
from typing import Any, TypeVar

from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.jsonrpc_dispatcher import handler_exception_to_error_data
from mcp_types import INTERNAL_ERROR, ErrorData
from pydantic import BaseModel

from .._arguments import require
from .._call import CURRENT, Call
from .._gateway import logger
from .._performer import Performer
from ._wire import encode, error_in, result_in

S = TypeVar("S")

# The SDK pairs requests and replies by itself, and its clients' own ids are not unique among them.
_request_ids = itertools.count(1)


def sign(server: S, performer: Performer) -> S:
    """Has an `MCPServer`, a low-level `Server` or a `FastMCP` put a receipt on every tool result, and returns it."""
    inner = getattr(server, "_lowlevel_server", None) or getattr(server, "_mcp_server", server)
    middleware = require(inner, Server).middleware
    if any(isinstance(layer, _Signing) for layer in middleware):
        raise ValueError("the server signs already")
    middleware.insert(0, _Signing(require(performer, Performer)))
    return server


class _Signing:
    def __init__(self, performer: Performer) -> None:
        self._performer = performer

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.request_id is None:
            return await call_next(ctx)
        performer, request_id, headers = self._performer, next(_request_ids), getattr(ctx.request, "headers", {})
        wait, exchange = performer._awaiting(), performer._gateway.get().exchange(dict(headers))
        try:
            request = encode(id=request_id, method=ctx.method, params=ctx.params or {})
            _, refusal, call = await wait(exchange.client_sent(request))
            if refusal:
                raise error_in(refusal)
            outcome = await _outcome(ctx, call_next, call and Call(call, performer))
            reply, _, _ = await wait(exchange.server_sent(encode(id=request_id, **outcome)))
            assert reply, "a signer passes on either a reply or an error in its place"
            return result_in(reply)
        finally:
            # If the request was cancelled, this records it as undelivered.
            exchange.close()


async def _outcome(ctx: ServerRequestContext[Any, Any], call_next: CallNext, call: Call | None) -> dict[str, object]:
    """The `result` or the `error` that the handler answers with."""
    token = CURRENT.set(call)
    try:
        outcome: HandlerResult = await call_next(ctx)
    except Exception as error:  # noqa: BLE001
        outcome = handler_exception_to_error_data(error)
        if outcome is None:
            # The SDK's transports word an unexpected exception differently, and a receipt covers one wording.
            logger.exception("the handler for %r raised", ctx.method)
            outcome = ErrorData(code=INTERNAL_ERROR, message="Internal server error")
    finally:
        CURRENT.reset(token)
    if isinstance(outcome, BaseModel):
        members = outcome.model_dump(by_alias=True, mode="json", exclude_none=True)
        return {"error" if isinstance(outcome, ErrorData) else "result": members}
    return {"result": outcome or {}}
