"""Verifies the messages between a client's session and its transport."""

from __future__ import annotations

from contextvars import Context
from dataclasses import replace

import anyio
from mcp.shared._stream_protocols import ReadStream, WriteStream
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse, jsonrpc_message_adapter
from typing_extensions import Self

from .._call import CURRENT, Call
from .._gateway import Gateway, without_blocking
from ._wire import error_in

Incoming = ReadStream[SessionMessage | Exception]
Outgoing = WriteStream[SessionMessage]


def checked(gateway: Gateway, read: Incoming, write: Outgoing) -> tuple[Incoming, Outgoing]:
    writer = _Writer(gateway, write)
    return _Reader(read, writer), writer


def _encode(item: SessionMessage) -> bytes:
    return item.message.model_dump_json(by_alias=True, exclude_unset=True).encode()


def _decode(message: bytes | str) -> SessionMessage:
    return SessionMessage(jsonrpc_message_adapter.validate_json(message, by_name=False))


class _Writer:
    def __init__(self, gateway: Gateway, stream: Outgoing) -> None:
        # Only a gateway that Python still refers to is closed at exit.
        self.gateway, self.connection, self.stream = gateway, gateway.get().connection(), stream
        self.callers: dict[object, Call] = {}
        """The call that was current when each open request was sent, by the request's id."""

    async def send(self, item: SessionMessage, /) -> None:
        message, caller = item.message, CURRENT.get()
        if isinstance(message, JSONRPCRequest) and message.method == "tools/call" and caller:
            params = message.params or {}
            meta = (params.get("_meta") or {}) | await caller._as_parent()
            item = replace(item, message=message.model_copy(update={"params": params | {"_meta": meta}}))
        elif isinstance(message, JSONRPCNotification) and message.method == "notifications/cancelled":
            self.callers.pop((message.params or {}).get("requestId"), None)
        text = _encode(item)
        onward, refusal, _ = await without_blocking(self.connection.client_sent(text))
        if refusal:
            raise error_in(refusal)
        if isinstance(message, JSONRPCRequest) and caller:
            self.callers[message.id] = caller
        if onward:
            await self.stream.send(item if onward == text else replace(item, message=_decode(onward).message))

    async def aclose(self) -> None:
        await self.stream.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class _Reader:
    def __init__(self, stream: Incoming, writer: _Writer) -> None:
        self.connection, self.stream, self.writer = writer.connection, stream, writer

    @property
    def last_context(self) -> Context | None:
        """The SDK runs a message's handler in the context of its sender."""
        return getattr(self.stream, "last_context", None)

    async def receive(self) -> SessionMessage | Exception:
        while True:
            item = await self.stream.receive()
            if isinstance(item, Exception):
                return item
            text = _encode(item)
            onward, back, accepted = await without_blocking(self.connection.server_sent(text))
            is_reply = isinstance(item.message, JSONRPCResponse | JSONRPCError)
            if is_reply and (caller := self.writer.callers.pop(getattr(item.message, "id", None), None)):
                for receipt_id in accepted:
                    caller.add_child(receipt_id)
            if back:
                await self.writer.stream.send(_decode(back))
            if onward:
                return item if onward == text else _decode(onward)

    async def aclose(self) -> None:
        self.connection.close()
        await self.stream.aclose()

    def __aiter__(self) -> _Reader:
        return self

    async def __anext__(self) -> SessionMessage | Exception:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
