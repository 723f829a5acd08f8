"""A Numba type for a GROUP × TILE grid of float32 values that stays in vector registers.

The compiler's own vectoriser keeps running totals in memory, at half the speed. These are LLVM's portable
vector operations, so they suit any processor. Arrays are read as flat, without bounds checks.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model

# Rows and queries measured at once: the totals take half of the vector registers or fewer.
TILE = 32 if "+avx512f" in get_host_cpu_features() else 16
GROUP = 4

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), TILE), ir.VectorType(ir.IntType(32), TILE)
_HALVES, _WIDENED = (ir.VectorType(ir.IntType(bits), 2 * TILE) for bits in (16, 32))
_LINES = ir.ArrayType(_FLOATS, GROUP)
_INDEX = ir.IntType(64)
_FUSED = ("contract",)  # a product and a sum may become one instruction


intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


class _Grid(types.Type):  # type: ignore[misc]
    """Numba's name for the type."""

    pass


_grid = _Grid("grid")
register_model(_Grid)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LINES))


def _repeated(code: Any, number: Any) -> Any:
    """A vector with the number in every lane."""
    first = code.insert_element(_FLOATS(ir.Undefined), number, _INDEX(0))
    return code.shuffle_vector(first, first, _INTEGERS(None))


def _lines(context: Any, code: Any, value: Any, kind: Any) -> list[Any]:
    """A number stands for a grid that is full of it."""
    if kind == _grid:
        return [code.extract_value(value, line) for line in range(GROUP)]
    return [_repeated(code, context.cast(code, value, kind, types.float32))] * GROUP


def _join(code: Any, lines: list[Any]) -> Any:
    """The grid of these vectors, one for each query."""
    grid = _LINES(ir.Undefined)
    for place, line in enumerate(lines):
        grid = code.insert_value(grid, line, place)
    return grid


def _operation(emit: Callable[..., Any], join: Callable[..., Any] = _join, result: Any = _grid) -> Any:
    """A function of up to three grids for compiled code, from the instructions for one line."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        grids = [_lines(context, code, *pair) for pair in zip(values, signature.args, strict=True)]
        return join(code, [emit(code, *lines) for lines in zip(*grids, strict=True)])

    typers = (
        lambda _, a: (result(a), generate),
        lambda _, a, b: (result(a, b), generate),
        lambda _, a, b, c: (result(a, b, c), generate),
    )
    return intrinsic(typers[emit.__code__.co_argcount - 2])


def _operator(function: Any, instruction: str) -> None:
    """Makes a Python operator work on grids, as this LLVM instruction."""
    operation = _operation(lambda code, a, b: getattr(code, instruction)(a, b, flags=_FUSED))
    overload(function)(lambda a, b: (lambda a, b: operation(a, b)) if _grid in (a, b) else None)


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
filled = _operation(lambda _, a: a)
larger = _operation(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
smaller = _operation(lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))
absolute = _operation(
    lambda code, a: code.bitcast(code.and_(code.bitcast(a, _INTEGERS), _INTEGERS(2**31 - 1)), _FLOATS)
)
bits_as_number = _operation(lambda code, a: code.sitofp(code.bitcast(a, _INTEGERS), _FLOATS))
number_as_bits = _operation(lambda code, a: code.bitcast(code.fptosi(a, _INTEGERS), _FLOATS))
# A bit for each row of the tile, set if a < b for any query.
rows_below = _operation(
    lambda code, a, b: code.bitcast(code.fcmp_ordered("<", a, b), ir.IntType(TILE)),
    lambda code, masks: code.zext(reduce(code.or_, masks), _INDEX),
    types.int64,
)


def _over_halves(term: Callable[[Any, Any], Any]) -> Any:
    """For a and b whose bits are pairs of int16, adds a term for both gaps to a total whose bits are an int32."""

    def emit(code: Any, total: Any, a: Any, b: Any) -> Any:
        terms = term(code, code.sub(code.bitcast(a, _HALVES), code.bitcast(b, _HALVES)))
        even, odd = (code.shuffle_vector(terms, terms, _INTEGERS([*range(i, 2 * TILE, 2)])) for i in (0, 1))
        return code.bitcast(code.add(code.bitcast(total, _INTEGERS), code.add(even, odd)), _FLOATS)

    return _operation(emit)


def _widened_product(code: Any, a: Any, b: Any) -> Any:
    return code.mul(code.sext(a, _WIDENED), code.sext(b, _WIDENED))


def _sizes(code: Any, gaps: Any) -> Any:
    return code.select(code.icmp_signed("<", gaps, _HALVES(None)), code.sub(_HALVES(None), gaps), gaps)


add_half_squares = _over_halves(lambda code, gaps: _widened_product(code, gaps, gaps))
# Processors multiply and add such pairs in one instruction, and the compiler would optimise a factor of 1 away.
add_half_sizes_thrice = _over_halves(
    lambda code, gaps: _widened_product(code, _sizes(code, gaps), _HALVES(3))
)


def _address(context: Any, code: Any, signature: Any, values: Any, of: Any = None) -> Any:
    """A pointer to an array's element, which is the second argument, perhaps cast to another type."""
    data = context.make_array(signature.args[0])(context, code, values[0]).data
    address = code.gep(data, [values[1]], inbounds=True)
    return code.bitcast(address, of.as_pointer()) if of else address


@intrinsic
def per_row(_: Any, array: Any, start: Any) -> Any:
    """The grid of the TILE values from `start`, the same for every query."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        return _join(code, [code.load(_address(context, code, signature, values, _FLOATS), align=4)] * GROUP)

    return _grid(array, types.int64), generate


@intrinsic
def per_query(_: Any, array: Any, start: Any) -> Any:
    """The grid of the GROUP values from `start`, the same for every row."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        first = _address(context, code, signature, values)
        return _join(code, [_repeated(code, code.load(code.gep(first, [_INDEX(q)]))) for q in range(GROUP)])

    return _grid(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, start: Any, grid: Any) -> Any:
    """Writes the grid to the GROUP × TILE values from `start`."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        code.store(values[2], _address(context, code, signature, values, _LINES), align=4)

    return types.void(array, types.int64, grid), generate


def aligned_empty(*shape: int) -> Any:
    """An empty float32 array that starts on a cache line. Vector loads that straddle lines run at half speed."""
    size = int(np.prod(shape))
    spare = np.empty(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    """How many bits are set."""
    return bits(bits), lambda context, code, signature, values: code.ctpop(values[0])


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda context, code, signature, values: code.cttz(values[0], ir.IntType(1)(0))
