"""Calls into the Go library. ctypes releases the GIL for each of them."""

import ctypes
import functools
import json
import os
import weakref
from collections.abc import Collection, Iterable, Mapping
from ctypes import c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer import _columns, _notes
from mercer._columns import Block
from mercer._frames import Rows, Table
from mercer._notes import MercerError


@functools.cache
def _load() -> tuple[ctypes.CDLL, int]:
    go = ctypes.CDLL(str(Path(__file__).with_name("libmercer.so")))
    signatures: list[tuple[Any, ...]] = [
        (go.MercerStart, c_size_t, [c_size_t, c_void_p, c_void_p, c_int64]),
        (go.MercerWait, c_int64, [c_size_t]),
        (go.MercerRead, c_int64, [c_size_t, c_int64, c_void_p]),
        (go.MercerRow, c_int64, [c_size_t, c_void_p, c_int64, c_void_p, c_int64]),
        (go.MercerFree, None, [c_size_t]),
    ]
    for function, result, arguments in signatures:
        function.restype, function.argtypes = result, arguments
    return go, os.getpid()


def library() -> ctypes.CDLL:
    go, owner = _load()
    if owner != os.getpid():  # Go's threads do not survive a fork, so a call would hang
        raise RuntimeError('mercer cannot run in a fork of a process that has used it; use the start method "spawn"')
    return go


def _free(handle: int) -> None:
    go, owner = _load()
    if owner == os.getpid():
        go.MercerFree(handle)


class Call:
    """A finished request. If it made a model, Go keeps that for as long as the call is referred to."""

    def __init__(
        self,
        op: str,
        on: "Call | None" = None,
        rows: Rows | None = None,
        options: Mapping[str, Any] | None = None,
        files: Iterable[bytes] = (),
        routine: Collection[str] | None = _notes.ROUTINE,
    ) -> None:
        """The options have Go's names. A note is a warning unless its kind is routine; with None, none is."""
        rows = Rows([]) if rows is None else rows
        request = {"op": op, "options": options or {}, "frame": _headers(rows.blocks), "labels": _headers(rows.labels)}
        buffers: list[NDArray[Any]] = [np.frombuffer(_encode(request | rows.how), np.uint8)]
        buffers += [array for block in rows.blocks + rows.labels for array in block.arrays]
        buffers += [np.frombuffer(file, np.uint8) for file in files]
        places = (c_void_p * len(buffers))(*(buffer.ctypes.data for buffer in buffers))
        sizes = (c_int64 * len(buffers))(*(buffer.nbytes for buffer in buffers))
        go = library()
        self.handle: int = go.MercerStart(on.handle if on else 0, places, sizes, len(buffers))
        free = weakref.finalize(self, _free, self.handle)
        try:
            while not (count := go.MercerWait(self.handle)):
                pass  # Python runs its signal handlers here
        except BaseException:
            free()  # before the buffers can go
            raise
        self._count = count
        reply = json.loads(self._read(0).tobytes())
        if "error" in reply:
            raise _exception(reply, rows.reword(reply["error"]))
        self.value: Any = reply["value"]
        self.roles: dict[str, Any] = reply.get("roles", {})
        self._table = reply.get("table")
        self.warnings: list[str] = []
        for note in reply.get("notes", []):
            self.warnings.append(rows.reword(note["text"]))
            if routine is not None and note["kind"] not in routine and not _notes.is_slight(note, len(rows)):
                _notes.warn(self.warnings[-1], note["kind"])

    def _read(self, index: int) -> NDArray[np.uint8]:
        go = library()
        buffer = np.empty(go.MercerRead(self.handle, index, None), np.uint8)
        go.MercerRead(self.handle, index, buffer.ctypes.data)
        return buffer

    def buffers(self) -> list[NDArray[np.uint8]]:
        return [self._read(index) for index in range(1, self._count)]

    def table(self) -> Table:
        """What the operation wrote to its destination."""
        buffers = map(self._read, range(1, self._count))
        rows = next(buffers).view(np.int64)
        columns = {block["names"][0]: _columns.decode(block, next(buffers)) for block in self._table["blocks"] or []}
        return Table(None if self._table["whole"] else rows, columns, self._table["dropped"] or [])

    def predict_row(self, row: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """The short way to one row's values, where the call's model needs nothing else."""
        targets = len(self.roles["targets"])
        values = (ctypes.c_double * targets)()
        return (
            np.frombuffer(values)
            if library().MercerRow(self.handle, values, targets, row.tobytes(), row.size)
            else None
        )

    def file(self) -> bytes:
        """The last buffer."""
        return self._read(self._count - 1).tobytes()


def _headers(blocks: list[Block]) -> list[dict[str, Any]]:
    return [{"names": block.names, "storage": block.storage, "levels": block.levels} for block in blocks]


def _encode(request: Mapping[str, Any]) -> bytes:
    def plain(value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise MercerError(f"{value!r} cannot be an option; give a number, a string or a list")

    try:
        return json.dumps(request, default=plain, allow_nan=False).encode()
    except ValueError as error:
        raise MercerError(f"an option is invalid: {error}") from None


def _exception(reply: Mapping[str, Any], message: str) -> Exception:
    if reply["kind"] == "os":
        return OSError(reply["errno"], message)
    return {"value": MercerError, "memory": MemoryError, "bug": RuntimeError}[reply["kind"]](message)
