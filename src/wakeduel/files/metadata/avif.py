"""An AVIF picture's metadata, overwritten where it lies, because the file's offsets must hold."""

import struct
from collections.abc import Iterator

#: Boxes that hold boxes, and how many bytes come before the first.
_PARENTS = {b"meta": 4, b"iprp": 0, b"ipco": 0, b"moov": 0, b"trak": 0, b"mdia": 0}
_TOP_LEVEL = (b"ftyp", b"meta", b"moov", b"mdat", b"moof")
_DESCRIPTIONS = (b"udta", b"uuid", b"free", b"skip", b"xml ", b"udes", b"altt", b"crtt", b"mdft")
#: The items that draw: a picture, a grid or an overlay of them, and a gain map.
_PICTURES = (b"av01", b"grid", b"iovl", b"iden", b"tmap", b"sato")


def bare_avif(data: bytes) -> bytes:
    picture = bytearray(data)
    _blank_boxes(picture, 0, len(picture))
    return bytes(picture)


def _boxes(data: bytearray, at: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Each one's kind, its start, the start of its body, and its end."""
    while at + 8 <= end:
        size, kind = struct.unpack_from(">I4s", data, at)
        body = at + 8
        if size == 1:
            size, body = int.from_bytes(data[body : body + 8]), body + 8
        stop = min(at + size, end) if size else end
        if stop < body:
            raise ValueError("a box is shorter than its header")
        yield kind, at, body, stop
        at = stop


def _blank(data: bytearray, start: int, end: int) -> None:
    data[start:end] = bytes(len(data[start:end]))


def _blank_boxes(data: bytearray, first: int, last: int) -> None:
    for kind, start, body, end in _boxes(data, first, last):
        if kind in _DESCRIPTIONS or (first == 0 and kind not in _TOP_LEVEL):
            data[start + 4 : start + 8] = b"free"
            _blank(data, body, end)
        elif kind == b"hdlr":  # it ends with a name
            _blank(data, body + 24, end)
        elif kind in _PARENTS:
            _blank_boxes(data, body + _PARENTS[kind], end)
        if kind == b"meta":
            _blank_items(data, {box[0]: box[2:] for box in _boxes(data, body + 4, end)})


def _blank_items(data: bytearray, boxes: dict[bytes, tuple[int, int]]) -> None:
    if b"iinf" not in boxes:
        return
    start, end = boxes[b"iinf"]
    others = set()
    for _, _, body, stop in _boxes(data, start + (8 if data[start] else 6), end):
        after_id = body + (6 if data[body] == 2 else 8)
        _blank(data, after_id + 6, stop)  # its name
        if data[after_id + 2 : after_id + 6] not in _PICTURES:
            data[after_id + 2 : after_id + 6] = b"none"  # a decoder passes over an unknown kind
            others.add(int.from_bytes(data[body + 4 : after_id]))
    for item, is_inline, offset, length in _extents(data, boxes[b"iloc"][0]):
        if item in others:
            offset += boxes[b"idat"][0] if is_inline else 0
            _blank(data, offset, offset + length)


def _extents(data: bytearray, at: int) -> Iterator[tuple[int, bool, int, int]]:
    """From the box `iloc`: an item, whether it lies in the box `idat`, an offset and a length."""

    def take(size: int) -> int:
        nonlocal at
        if (at := at + size) > len(data):
            raise ValueError("the list of items is cut off")
        return int.from_bytes(data[at - size : at])

    version = take(4) >> 24
    (offset_size, length_size), (base_size, index_size) = divmod(take(1), 16), divmod(take(1), 16)
    id_size = 2 if version < 2 else 4
    for _ in range(take(id_size)):
        item, is_inline = take(id_size), version > 0 and take(2) & 15 == 1
        take(2)
        base = take(base_size)
        for _ in range(take(2)):
            take(index_size if version else 0)
            yield item, is_inline, base + take(offset_size), take(length_size)
