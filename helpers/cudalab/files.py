"""Find kernel files, and read them however they were saved."""

import codecs
import os
import re
from pathlib import Path

from ptxsim.errors import plain
from ptxsim.source import MAX_SOURCE_BYTES, code_only

HERE = Path(__file__).resolve().parent
# The course as shipped: a checkout's top folder, or the copy inside an installed wheel.
COURSE = HERE.parents[1] if (HERE.parents[1] / "start.py").exists() else HERE / "course"

_MARKED = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_LEGACY = ("cp949", "cp932", "euc_jp", "gb18030", "cp1252")


def _tidy(text: str) -> str:
    text = re.sub("[\u00a0\u2000-\u200a\u202f\u3000]", " ", re.sub("\r\n?", "\n", text))
    return re.sub("[\ufeff\u200b-\u200d\u2060\x1a]", "", text)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return _tidy(data.decode(encoding))
    except UnicodeDecodeError:
        return None


def _doubt(text: str) -> tuple[bool, bool, bool]:
    """Signs of a wrong guess, worst first.

    The second byte of some Japanese characters is a backslash. Read wrongly at the end of a
    comment, it would turn the next line into comment too.
    """
    swallows_a_line = re.search(r"[^\x00-\x7f]\\\n", text)
    return (
        not code_only(text).isascii(),
        bool(swallows_a_line),
        not re.search("[\u3041-\u30ff]", text),
    )


def decode(data: bytes, name: str) -> str:
    encoding = next((each for each, marks in _MARKED.items() if data.startswith(marks)), "utf-8")
    if encoding == "utf-8" and b"\0" in data:  # UTF-16 with no mark
        encoding = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    text = _attempt(data, encoding)
    if text is None and encoding == "utf-8":
        text = min(
            filter(None, (_attempt(data, each) for each in _LEGACY)), key=_doubt, default=None
        )
    if text is None or "\0" in text:
        raise plain(
            ValueError(f"{name} is not text in any encoding that we know. Save it as UTF-8.")
        )
    return text


def read_kernel(name: str | os.PathLike[str]) -> str:
    """The text of a `.cu` file, read afresh from this folder or from the nearest `kernels/`."""
    folders = [Path(), Path("kernels"), Path("..", "kernels")]
    if not any(folder.is_dir() for folder in folders[1:]):
        folders.append(COURSE / "kernels")
    path = next((folder / name for folder in folders if (folder / name).is_file()), None)
    if path is None:
        where = ", ".join(str(folder.resolve()) for folder in folders if folder.is_dir())
        raise plain(FileNotFoundError(f"there is no file {os.fspath(name)!r} in {where}"))
    if (size := path.stat().st_size) > MAX_SOURCE_BYTES:
        raise plain(ValueError(f"{path} has {size:,} bytes; the limit is {MAX_SOURCE_BYTES:,}"))
    return decode(path.read_bytes(), str(path))


def shipped_kernel(name: str) -> str:
    """The course's own copy of a kernel file, whatever the current folder holds."""
    return read_kernel(COURSE / "kernels" / name)
