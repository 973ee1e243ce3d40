"""The words for findings about the host's code."""

from ..findings import host as f
from .phrases import Terms, plural


def _never_written(it: f.NeverWritten, terms: Terms) -> str:
    marks = {0.0: "#", 1.0: "."}
    sketch = ("    " + "".join(marks.get(share, "+") for share in row) for row in it.shares)
    heading = (
        f"{it.count:,} of the {it.total:,} cells of {it.array} were never written, "
        f"first {it.array}{list(it.first)} (# written, + partly, . never):"
    )
    if it.is_rim:
        mend = (
            "They are its edges, and hold junk. If the kernel skips them on purpose, start from "
            f"zeros: {terms.zeroed_array}."
        )
    elif it.is_covered:
        mend = "There are enough threads, so check the guard, the index and the row stride."
    else:
        mend = "Is the grid rounded up, with x across the columns? Is the row stride right?"
    if it.filled:
        written = "one that was" if it.filled == 1 else f"{it.filled:,} that were"
        mend += f" If the rest is spare room, copy back only the {written} written."
    return "\n".join([heading, *sketch, mend])


def _wrong_layout(it: f.WrongLayout) -> str:
    sizes = (
        f"the array's records have {plural(it.given.itemsize, 'byte', '')} and the struct "
        f"{it.wanted.itemsize}"
    )
    if it.given.itemsize == it.wanted.itemsize:
        sizes = "the array's fields are not where the struct's members are"
    mend = f"Convert it with .astype(np.dtype({it.wanted}))."
    return f"{it.kernel} declares `{it.declaration}`, but {sizes}: C pads its members. " + (
        mend if it.wanted.names else "Give the dtype a field for each member, at C's offsets."
    )


def describe_on_host(it: f.OnHost, terms: Terms) -> str:
    match it:
        case f.NeverWritten():
            return _never_written(it, terms)
        case f.EventNotAwaited():
            return (
                "The time between two events was asked for before the second was known to be "
                "over. On a GPU that often fails with `device not ready`. Call its "
                ".synchronize() first."
            )
        case f.WrongLayout():
            return _wrong_layout(it)
        case f.WrongDtype() if "bfloat16" in it.declaration:
            return (
                f"{it.declarer} declares `{it.declaration}`, but the array is {it.given}. NumPy "
                "has no bfloat16, so pass the upper half of each float's bits: "
                "(a.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)."
            )
        case f.WrongDtype():
            return (
                f"{it.declarer} declares `{it.declaration}`, but the array is {it.given}. The "
                f"kernel will take its bytes for {it.wanted}. Convert it with "
                f".astype(np.{it.wanted}), or say that you mean this with .view."
            )
        case f.WrongResultDtype():
            return (
                f"The kernel wrote `{it.declaration}`, but the array is {it.given}. "
                f"Make it np.{it.wanted}."
            )
        case f.NotRowMajor():
            return (
                f"{it.kernel} declares `{it.declaration}`, but the array is not row-major: it is "
                "transposed, in Fortran order, or a slice with gaps. The kernel sees only its "
                "memory. Upload np.ascontiguousarray(array)."
            )
        case f.ResultInFortranOrder():
            return (
                f"The array that receives {it.array} is in Fortran (column-major) order, so rows "
                "will arrive as columns. Use np.ascontiguousarray on it."
            )
        case f.OrderIgnored():
            return (
                f"{it.operation} mixes row-major and Fortran (column-major) order. PyCUDA takes "
                "the elements as they lie in memory, so the result is not NumPy's. Upload "
                "np.ascontiguousarray(array), and keep to row-major order."
            )
        case f.ShiftedArgument():
            gap = it.expected_at - it.packed_at
            return (
                f"{it.kernel} expects `{it.declaration}` at byte {it.expected_at} of its "
                f"arguments, but PyCUDA packs it at byte {it.packed_at}, so its values arrive "
                f"shifted. Make it the first parameter, or pass np.zeros({gap}, np.uint8) "
                "before it."
            )
    raise NotImplementedError(it)
