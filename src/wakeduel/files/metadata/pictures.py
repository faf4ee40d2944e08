"""A picture with only the parts that draw it. Nothing is compressed again, so no pixel changes.

Each format has a list of what stays, so a kind of metadata that is invented later goes too.
"""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags, Image

from wakeduel.files.metadata.avif import bare_avif

_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
_PNG_COLOURS = (b"cHRM", b"gAMA", b"sBIT", b"sRGB", b"cICP", b"mDCV", b"cLLI")
_WEBP_KEPT = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04
# Within a scan, 0xFF is followed by a zero or by a restart marker.
_JPEG_MARKER = re.compile(rb"\xff([^\0\xd0-\xd7\xff])")
_JPEG_COLOURS = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_EXIF = b"Exif\0\0"
_GIF_KEPT = (b"\x21\xf9", b"\x21\xff\x0bNETSCAPE2.0", b"\x21\xff\x0bANIMEXTS1.0")
_GIF_PROFILE = b"\x21\xff\x0bICCRGBG1012"


def bare_picture(data: bytes) -> bytes:
    """Goes by the first bytes, as browsers do."""
    if data.startswith(b"\x89PNG"):
        return b"".join(_png(data))
    if data.startswith(b"\xff\xd8"):
        return b"".join(_jpeg(data))
    if data.startswith(b"GIF8"):
        return b"".join(_gif(data))
    if data.startswith(b"RIFF"):
        return _webp(data)
    if data[4:8] == b"ftyp":
        return bare_avif(data)
    Image.open(io.BytesIO(data), formats=("BMP", "ICO")).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _orientation(exif: bytes) -> bytes:
    """EXIF that says only which way is up, or nothing if the picture is upright."""
    old, new = Image.Exif(), Image.Exif()
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # as browsers ignore it
        old.load(exif)
        if (turn := old[ExifTags.Base.Orientation]) in range(2, 9):
            new[ExifTags.Base.Orientation] = turn
            return new.tobytes().removeprefix(_EXIF)
    return b""


def _png(data: bytes) -> Iterator[bytes]:
    yield data[:8]
    at, kind = 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", data, at)
        chunk, at = data[at : at + size + 12], at + size + 12
        if kind in _PNG_PIXELS or kind in _PNG_COLOURS:
            yield chunk
        elif kind == b"iCCP":  # it starts with a name
            yield _png_chunk(kind, b"ICC" + chunk[chunk.index(0, 8) : -4])
        elif kind == b"eXIf" and (exif := _orientation(chunk[8:-4])):
            yield _png_chunk(kind, exif)


def _png_chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def _jpeg(data: bytes) -> Iterator[bytes]:
    yield data[:2]
    at, in_scan = 2, False
    while found := _JPEG_MARKER.search(data, at):
        if in_scan:
            yield data[at : found.start()]
        if (kind := found[1][0]) == 0xD9:  # previews and other pictures may follow this end
            yield found[0]
            return
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        in_scan = kind == 0xDA
        if body := _jpeg_segment(kind, data[found.end() + 2 : at]):
            yield found[0] + (len(body) + 2).to_bytes(2) + body
    yield data[at:]


def _jpeg_segment(kind: int, body: bytes) -> bytes:
    if kind < 0xE0 or (kind in _JPEG_COLOURS and body.startswith(_JPEG_COLOURS[kind])):
        return body
    if kind == 0xE0 and body.startswith(b"JFIF\0"):
        return body[:12] + b"\0\0"  # with no thumbnail
    if kind == 0xE1 and body.startswith(_EXIF) and (exif := _orientation(body)):
        return _EXIF + exif
    return b""


def _gif(data: bytes) -> Iterator[bytes]:
    at = 13 + _palette_size(data[10])
    yield data[:at]
    while data[at : at + 1] in (b",", b"!"):
        start, is_frame = at, data[at] == ord(",")
        at += 11 + _palette_size(data[at + 9]) if is_frame else 2
        while data[at]:
            at += data[at] + 1
        at += 1
        if is_frame or data.startswith((*_GIF_KEPT, _GIF_PROFILE), start):
            yield data[start:at]
    yield b";"


def _palette_size(flags: int) -> int:
    return 3 << (flags & 7) + 1 if flags & 0x80 else 0


def _webp(data: bytes) -> bytes:
    at, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    kept, exif = bytearray(b"WEBP"), b""
    while at < end:
        kind, size = struct.unpack_from("<4sI", data, at)
        chunk, at = data[at : at + 8 + size + size % 2], at + 8 + size + size % 2
        if kind in _WEBP_KEPT:
            kept += chunk
        elif kind == b"EXIF":
            exif = _orientation(chunk[8:])
    if kept[4:8] == b"VP8X":
        kept[12] &= ~(_WEBP_HAS_XMP if exif else _WEBP_HAS_XMP | _WEBP_HAS_EXIF)
        if exif:
            kept += struct.pack("<4sI", b"EXIF", len(exif)) + exif + bytes(len(exif) % 2)
    return struct.pack("<4sI", b"RIFF", len(kept)) + kept
