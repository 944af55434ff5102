"""Finds the streams of each kind of client, so that its messages can be verified.

The SDKs have no public place for that, short of building the transport and its OAuth by hand. Each private name is read
before it is replaced, so an SDK that has changed gives an error and never an unverified result.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from mcp import Client, ClientSession

from .. import _native
from .._arguments import require
from .._gateway import Gateway
from .._verifier import Verifier
from ._streams import Incoming, Outgoing, checked

if TYPE_CHECKING:
    from _typeshed import StrPath

C = TypeVar("C")

_TOO_LATE = "the client has connected already; verify it before that"


def verify(
    client: C,
    verifier: Verifier,
    performer_id: str,
    *,
    journal: StrPath | None = None,
    keep: StrPath | None = None,
    max_age_ms: int | None = None,
    require_log: bool = False,
) -> C:
    """Has a client verify each tool result as the work of `performer_id`, and returns the client.

    `client` has not connected yet. It is a `Client` or `ClientSession` of `mcp`, a `Client` of `fastmcp`, or an
    `MCPServer` of `openai-agents`. A result whose receipt is missing, invalid, for another call or already seen becomes
    an `MCPError`. The receipts that verify go to any `journal`, and their content to any folder `keep`.
    """
    rules = {"performer_id": performer_id, "max_age_ms": max_age_ms, "require_log": require_log}
    make = functools.partial(_native.Gateway.checking, require(verifier, Verifier)._native, rules)
    gateway = Gateway(make, journal, keep)
    fastmcp = sys.modules.get("fastmcp.client.client")
    if isinstance(client, Client):
        _check_client(client, gateway)
    elif isinstance(client, ClientSession):
        _check_dispatcher(client._dispatcher, gateway)
    elif fastmcp and isinstance(client, fastmcp.Client):
        _check_fastmcp(client, gateway)
    elif hasattr(client, "create_streams"):
        _check_stream_factory(client, gateway)
    else:
        raise TypeError(f"expected an MCP client, not a {type(client).__name__}")
    return client


def _check_dispatcher(dispatcher: Any, gateway: Gateway) -> None:
    if dispatcher._running:
        raise ValueError(_TOO_LATE)
    streams = checked(gateway, dispatcher._read_stream, dispatcher._write_stream)
    dispatcher._read_stream, dispatcher._write_stream = streams


def _check_client(client: Client, gateway: Gateway) -> None:
    if client._entered:
        raise ValueError(_TOO_LATE)
    connect = client._connect

    async def connect_checked(stack: AsyncExitStack, _mode: str, raise_exceptions: bool) -> Any:
        # In any other mode, a server in this process would be called with no messages at all.
        dispatcher = await connect(stack, "legacy", raise_exceptions)
        _check_dispatcher(dispatcher, gateway)
        return dispatcher

    client._connect = connect_checked


def _check_fastmcp(client: Any, gateway: Gateway) -> None:
    """Changes the class of the client's transport, since copies of a client and proxies keep that."""
    from fastmcp.client.transports.base import TransportOptions

    if client.is_connected():
        raise ValueError(_TOO_LATE)
    transport = type(client.transport)

    # A transport keeps its session only while it is given the same class.
    @functools.cache
    def checking(session_class: Any) -> Any:
        def __init__(self: ClientSession, *args: Any, **kwargs: Any) -> None:
            session_class.__init__(self, *args, **kwargs)
            _check_dispatcher(self._dispatcher, gateway)

        return type(session_class.__name__, (session_class,), {"__init__": __init__})

    @asynccontextmanager
    async def connect_session(self: Any, *, transport_options: Any = None, **kwargs: Any) -> AsyncIterator[Any]:
        options: Any = transport_options or TransportOptions()
        options = replace(options, session_class=checking(options.session_class))
        async with transport.connect_session(self, transport_options=options, **kwargs) as session:
            if not isinstance(session, options.session_class):
                raise TypeError(f"{transport.__name__} ignores its transport_options, so it cannot be verified")
            yield session

    client.transport.__class__ = type(transport.__name__, (transport,), {"connect_session": connect_session})


def _check_stream_factory(server: Any, gateway: Gateway) -> None:
    if server.session is not None:
        raise ValueError(_TOO_LATE)
    # Over HTTP, a call that is tried again gets its streams from the private method alone.
    name = "_create_streams" if hasattr(server, "_create_streams") else "create_streams"
    create = getattr(server, name)

    @asynccontextmanager
    async def wrap(transport: AbstractAsyncContextManager[Any]) -> AsyncIterator[tuple[Incoming, Outgoing]]:
        async with transport as streams:
            yield checked(gateway, *streams)

    setattr(server, name, lambda *args, **kwargs: wrap(create(*args, **kwargs)))
