"""Sixty-four bytes as one value inside kernels.

These are LLVM's generic vector operations, so the same code becomes AVX-512, AVX2 or NEON. Only the
product of bytes names an instruction, where the processor has it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

LANES = 64
HAS_BYTE_PRODUCTS = "+avx512vnni" in cpu_target.target_context.codegen().magic_tuple()[2]

_BYTE, _INDEX = ir.IntType(8), ir.IntType(32)
_BYTES = ir.VectorType(_BYTE, LANES)
_WORDS = ir.VectorType(ir.IntType(16), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), LANES // 2)
_SUMS = ir.VectorType(_INDEX, LANES // 4)
_FLOATS = ir.VectorType(ir.FloatType(), _SUMS.count)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _BYTES)


register_model(_Lanes)(_LanesModel)
_lanes = _Lanes()


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{args[0].type.count}i{args[0].type.element.width}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), args)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), _BYTES.as_pointer())


def _load(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return _lanes(array, offset), build


def _store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.none(array, offset, value), build


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # To read, to keep, as data.

    return types.none(array, offset), build


def _repeat(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        byte = context.cast(builder, args[0], signature.args[0], types.uint8)
        first = builder.insert_element(_BYTES(None), byte, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _lanes(value), build


def _repeat_four(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), _INDEX.as_pointer())
        first = builder.insert_element(_SUMS(None), builder.load(address, align=1), _INDEX(0))
        return builder.bitcast(builder.shuffle_vector(first, first, _SUMS(None)), _BYTES)

    return _lanes(array, offset), build


def _store_scaled(_: Any, array: Any, offset: Any, sums: Any, scales: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = builder.sitofp(builder.bitcast(args[2], _SUMS), _FLOATS)
        value = builder.fmul(value, builder.bitcast(args[3], _FLOATS))
        for beyond, limit in ("<", _FLOATS(None)), (">", _FLOATS([255.0] * _SUMS.count)):
            value = builder.select(builder.fcmp_ordered(beyond, value, limit), limit, value)
        # Adding 2²³ rounds to the nearest whole number, and leaves that in the lowest byte.
        whole = builder.bitcast(builder.fadd(value, _FLOATS([2.0**23] * _SUMS.count)), _SUMS)
        levels = builder.trunc(whole, ir.VectorType(_BYTE, _SUMS.count))
        address = _address(context, builder, signature, args)
        builder.store(levels, builder.bitcast(address, levels.type.as_pointer()), align=1)

    return types.none(array, offset, sums, scales), build


def _largest(_: Any, value: Any) -> Any:
    return types.uint8(value), lambda _c, builder, _s, args: _call(
        builder, "vector.reduce.umax", _BYTE, *args
    )


def _above(_: Any, a: Any, b: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.icmp_unsigned(">", *args), ir.IntType(LANES))

    return types.int64(a, b), build


def _count(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda _context, builder, _signature, args: builder.ctpop(*args)


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return _lanes(a, b), lambda _context, builder, _signature, args: build(builder, *args)

    return intrinsic(typed)


def _squared_length(builder: Any, dx: Any, dy: Any) -> Any:
    x, y = builder.zext(dx, _WORDS), builder.zext(dy, _WORDS)
    total = _call(builder, "uadd.sat", _WORDS, builder.mul(x, x), builder.mul(y, y))
    scaled = builder.lshr(total, _WORDS([6] * LANES))
    return builder.trunc(_call(builder, "umin", _WORDS, scaled, _WORDS([255] * LANES)), _BYTES)


def _add_products(_: Any, sums: Any, signed: Any, unsigned: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if HAS_BYTE_PRODUCTS:
            signature = ir.FunctionType(_SUMS, [_SUMS] * 3)
            dot = cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.avx512.vpdpbusd.512")
            return builder.bitcast(
                builder.call(dot, [builder.bitcast(args[i], _SUMS) for i in (0, 2, 1)]), _BYTES
            )
        result, a, b = builder.bitcast(args[0], _SUMS), *(builder.bitcast(arg, _PAIRS) for arg in args[1:])
        eight, wide = _PAIRS([8] * _PAIRS.count), ir.VectorType(_INDEX, _PAIRS.count)
        # Shifts widen the even and odd bytes without a shuffle; LLVM knows the rest as one instruction.
        for x, y in (builder.shl(a, eight), builder.shl(b, eight)), (a, b):
            x, y = builder.ashr(x, eight), builder.lshr(y, eight)
            terms = builder.mul(builder.sext(x, wide), builder.sext(y, wide))
            halves = (
                builder.shuffle_vector(terms, terms, _SUMS(list(range(i, wide.count, 2)))) for i in (0, 1)
            )
            result = builder.add(result, builder.add(*halves))
        return builder.bitcast(result, _BYTES)

    return _lanes(sums, signed, unsigned), build


def _total(_: Any, sums: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.add", _INDEX, builder.bitcast(args[0], _SUMS))

    return types.int32(sums), build


add_products: Any = intrinsic(_add_products)
"""`add_products(sums, signed, unsigned)`, where `sums` holds 32-bit parts of a sum, which `total` adds up."""
total: Any = intrinsic(_total)
load: Any = intrinsic(_load)
"""`load(array, offset)`: the bytes at a flat offset into a contiguous array. Bounds are not checked."""
store: Any = intrinsic(_store)
prefetch: Any = intrinsic(_prefetch)
"""Starts to bring what `load` would read into the cache. An offset out of bounds does no harm."""
repeat: Any = intrinsic(_repeat)
repeat_four: Any = intrinsic(_repeat_four)
"""`repeat_four(array, offset)`: the four bytes there, sixteen times."""
store_scaled: Any = intrinsic(_store_scaled)
"""`store_scaled(array, offset, sums, scales)`: sixteen bytes, each a 32-bit sum times a float, clipped."""
largest: Any = intrinsic(_largest)
above: Any = intrinsic(_above)
"""A bit for each lane, from the lowest: whether a > b."""
count: Any = intrinsic(_count)
"""How many of 64 bits are set."""
unless = _binary(
    lambda builder, a, b: builder.select(builder.icmp_unsigned("==", a, _BYTES(None)), b, _BYTES(None))
)
"""b where a is zero, and zero elsewhere"""
add = _binary(lambda builder, a, b: builder.add(a, b))
minimum = _binary(lambda builder, a, b: _call(builder, "umin", _BYTES, a, b))
maximum = _binary(lambda builder, a, b: _call(builder, "umax", _BYTES, a, b))
reduce_by = _binary(lambda builder, a, b: _call(builder, "usub.sat", _BYTES, a, b))
"""max(a - b, 0)"""
squared_length = _binary(_squared_length)
"""min((a² + b²) // 64, 255)"""
