"""A processor instruction that Numba does not offer."""

from typing import Any

import numba
from llvmlite import ir


def _prefetch(typing_context: Any, address: Any) -> Any:
    """Hint to the processor that the memory at an address will soon be read."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), number(0), number(3), number(1)])

    return numba.void(numba.uintp), build


prefetch: Any = numba.extending.intrinsic(_prefetch)
