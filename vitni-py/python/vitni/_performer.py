"""Signing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NoReturn, TypedDict

from . import _native
from ._gateway import Gateway, Wait, blocking, run_now, without_blocking
from ._signer import Sign, Signer
from ._verdict import Cost

if TYPE_CHECKING:
    from _typeshed import StrPath
    from typing_extensions import Unpack


class Action(TypedDict, total=False):
    """What a receipt says besides its method. `inputs` is required, and so is `outputs` unless `started` is true."""

    inputs: object
    outputs: object
    cost: Cost
    status: str
    reason: str
    requester_id: str
    token: str
    parent: str | Mapping[str, str] | None
    log_policy: str
    ext: Mapping[str, object]
    started: bool
    finishes: str
    children: Sequence[str]
    corrects: str


class Performer:
    """Whoever carries out actions and signs receipts for them. `key_file` is a private key file's path, or its bytes.

    With a `journal`, every receipt is on disk there before it is handed out. `keep` is a folder in which to keep the
    arguments and results of MCP calls.
    """

    def __init__(
        self, key_file: StrPath | bytes, *, journal: StrPath | None = None, keep: StrPath | None = None
    ) -> None:
        try:
            self._open(_native.Performer(key_file), None, journal, keep)
        finally:
            # Error reporters show the variables of each frame in a traceback.
            del key_file

    @classmethod
    def generate(
        cls,
        performer_id: str,
        *,
        kid: str | None = None,
        algorithm: str = "EdDSA",
        journal: StrPath | None = None,
        keep: StrPath | None = None,
    ) -> Performer:
        """A performer with a new key, for `EdDSA` or `ES256`. The key is lost unless you `save` it."""
        return cls.__new__(cls)._open(_native.Performer.generate(performer_id, kid, algorithm), None, journal, keep)

    @classmethod
    def external(
        cls,
        performer_id: str,
        kid: str,
        public_key: object,
        sign: Sign,
        *,
        journal: StrPath | None = None,
        keep: StrPath | None = None,
    ) -> Performer:
        """A performer whose private key is elsewhere, such as in a key service.

        `sign` may be sync or async. It is given the whole message, and returns a raw or DER signature, which is
        verified before it is used. `public_key` is as for `Keyring.add`.
        """
        if not callable(sign):
            raise TypeError(f"sign is a {type(sign).__name__}, which cannot be called")
        return cls.__new__(cls)._open(_native.Performer.external(performer_id, kid, public_key), sign, journal, keep)

    def _open(
        self, native: _native.Performer, sign: Sign | None, journal: StrPath | None, keep: StrPath | None
    ) -> Performer:
        self._native, self._signer = native, Signer(sign)
        self._is_external, self._has_journal = sign is not None, journal is not None
        self._gateway = Gateway(partial(_native.Gateway.signing, native, self._signer), journal, keep)
        return self

    @property
    def id(self) -> str:
        return self._native.id

    @property
    def kid(self) -> str:
        return self._native.kid

    def save(self, key_file: StrPath, keyring: StrPath) -> None:
        """Writes a new private key file, and adds the public key to a keyring file: both, or neither."""
        self._native.save(key_file, keyring)

    def sign(self, method: str, **action: Unpack[Action]) -> str:
        """Signs a receipt for an action, such as one of `mcp:add` or `local:build`, and returns its compact JWS."""
        native = _read(method, action)
        if self._has_journal:
            return run_now(self._record(native, self._blocking()))
        if not self._is_external:
            return self._native.sign(native)
        self._signer.avoid_this_loop()
        unsigned = self._native.prepare(native)
        return unsigned.finish(self._signer(unsigned.message()))

    async def sign_async(self, method: str, **action: Unpack[Action]) -> str:
        """Like `sign`, but awaits the journal and an async signer."""
        native = _read(method, action)
        if self._has_journal:
            return await self._record(native, self._awaiting())
        if not self._is_external:
            return self._native.sign(native)
        unsigned = self._native.prepare(native)
        return unsigned.finish(await self._signer.sign(unsigned.message()))

    async def _record(self, action: _native.Action, wait: Wait) -> str:
        # A gateway only warns of a receipt that is past a limit, and preparing it here raises the error.
        self._native.prepare(action)
        return await wait((await self._admit(wait)).sign(action))

    async def _admit(self, wait: Wait) -> _native.Connection:
        """A connection for one action, unless receipts cannot be recorded at present."""
        connection = self._gateway.get().exchange({})
        await wait(connection.admit())
        return connection

    def _blocking(self) -> Wait:
        self._signer.avoid_this_loop()
        return blocking

    def _awaiting(self) -> Wait:
        self._signer.use_this_loop()
        return without_blocking

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Performer cannot be pickled, since that would copy its private key; pass its key file's path"
        )

    def __repr__(self) -> str:
        # An error reporter may ask for this after the key could not be read.
        return f"<Performer {self.id!r} with the key {self.kid!r}>" if hasattr(self, "_native") else "<Performer>"


def _read(method: str, action: Action) -> _native.Action:
    keywords = {"method": method, **action}
    # A dict is read several times as fast as a dataclass.
    if isinstance(cost := keywords.get("cost"), Cost):
        keywords["cost"] = vars(cost)
    return _native.Action(keywords)
