"""What NVTX's C headers do for a program: they have the tool fill in a table of functions, and call through it."""

import ctypes
import functools
import struct
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

from . import _collector

Payload = int | float

_VERSION = 3
_CALLBACKS_TABLE = 1
_DOMAIN_MODULE = 5
_DOMAIN_FUNCTIONS = 16
_ARGB = _ASCII = 1
_UNSIGNED, _SIGNED, _DOUBLE = 1, 2, 3

_GetFunctionTable = CFUNCTYPE(c_int, c_int, POINTER(c_void_p), POINTER(c_uint))


class _Callbacks(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("get_function_table", _GetFunctionTable))


class Attributes(ctypes.Structure):
    """nvtxEventAttributes_t."""

    _fields_ = (
        ("version", ctypes.c_uint16),
        ("size", ctypes.c_uint16),
        ("category", ctypes.c_uint32),
        ("color_type", ctypes.c_int32),
        ("color", ctypes.c_uint32),
        ("payload_type", ctypes.c_int32),
        ("reserved", ctypes.c_int32),
        ("payload", c_uint64),
        ("message_type", ctypes.c_int32),
        ("message", c_char_p),
    )


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace").replace(b"\0", b"\\0")


def _payload_fields(payload: Payload) -> tuple[int, int]:
    if isinstance(payload, int) and -(2**63) <= payload < 2**64:
        return (_SIGNED if payload < 0 else _UNSIGNED), payload
    return _DOUBLE, struct.unpack("Q", struct.pack("d", payload))[0]


class Nvtx:
    def __init__(self, functions: "ctypes.Array[c_void_p]") -> None:
        def function(index: int, result: Any, *arguments: Any) -> Any:
            # These return at once, so they keep the interpreter's lock: giving it up would let other threads cut in.
            return ctypes.PYFUNCTYPE(result, *arguments)(functions[index] or 0)

        event = (c_void_p, POINTER(Attributes))
        self.mark = function(1, None, *event)
        self.start = function(2, c_uint64, *event)
        self.end = function(3, None, c_void_p, c_uint64)
        self.push = function(4, c_int, *event)
        self.pop = function(5, c_int, c_void_p)
        self._name_category = function(8, None, c_void_p, ctypes.c_uint32, c_char_p)
        self._create_domain = function(12, c_void_p, c_char_p)
        self._domains: dict[str | None, int | None] = {None: None}
        self._categories: dict[tuple[int | None, str], int] = {}

    def domain(self, name: str | None) -> int | None:
        if name is not None and name not in self._domains:
            self._domains[name] = self._create_domain(_encoded(name))
        return self._domains[name]

    def _category(self, domain: int | None, name: str) -> int:
        first_named = 1 << 30  # clear of the numbers that programs choose
        if (domain, name) not in self._categories:
            number = self._categories.setdefault((domain, name), first_named + len(self._categories))
            self._name_category(domain, number, _encoded(name))
        return self._categories[domain, name]

    def event(
        self, name: str, domain: str | None, color: int | None, category: int | str | None, payload: Payload | None
    ) -> tuple[int | None, Attributes]:
        """The arguments for `mark`, `start` and `push`."""
        handle = self.domain(domain)
        attributes = Attributes(_VERSION, ctypes.sizeof(Attributes), message_type=_ASCII, message=_encoded(str(name)))
        if color is not None:
            opaque = 0xFF000000
            attributes.color_type, attributes.color = _ARGB, color if color & opaque else color | opaque
        if category is not None:
            attributes.category = self._category(handle, category) if isinstance(category, str) else category
        if payload is not None:
            attributes.payload_type, attributes.payload = _payload_fields(payload)
        return handle, attributes


@functools.cache
def connect() -> Nvtx | None:
    """None unless this process's ranges are being recorded."""
    library = _collector.load(_collector.NVTX_VARIABLE)
    if library is None:
        return None
    functions = (c_void_p * _DOMAIN_FUNCTIONS)()
    first = ctypes.addressof(functions)
    slots = (c_void_p * _DOMAIN_FUNCTIONS)(*range(first, first + ctypes.sizeof(functions), ctypes.sizeof(c_void_p)))

    def get_function_table(module: int, table: Any, size: Any) -> int:
        table[0], size[0] = ctypes.addressof(slots), _DOMAIN_FUNCTIONS
        return module == _DOMAIN_MODULE

    callbacks = _Callbacks(ctypes.sizeof(_Callbacks), _GetFunctionTable(get_function_table))
    get_export_table = CFUNCTYPE(c_void_p, c_uint)(
        lambda table: ctypes.addressof(callbacks) if table == _CALLBACKS_TABLE else None
    )
    return Nvtx(functions) if library.InitializeInjectionNvtx2(get_export_table) else None
