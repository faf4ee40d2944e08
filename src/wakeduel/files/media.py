"""The files other than text that a browser can show, and whether one is what it claims to be."""

import re
import warnings
from typing import BinaryIO, Literal, NamedTuple
from xml.etree import ElementTree

Kind = Literal["text", "image", "audio", "video", "pdf"]


class Medium(NamedTuple):
    kind: Kind
    type: str


MEDIA = {
    ".avif": Medium("image", "image/avif"),
    ".gif": Medium("image", "image/gif"),
    ".jpeg": Medium("image", "image/jpeg"),
    ".jpg": Medium("image", "image/jpeg"),
    ".png": Medium("image", "image/png"),
    ".svg": Medium("image", "image/svg+xml"),
    ".webp": Medium("image", "image/webp"),
    ".flac": Medium("audio", "audio/flac"),
    ".m4a": Medium("audio", "audio/mp4"),
    ".mp3": Medium("audio", "audio/mpeg"),
    ".ogg": Medium("audio", "audio/ogg"),
    ".opus": Medium("audio", "audio/ogg"),
    ".wav": Medium("audio", "audio/wav"),
    ".mov": Medium("video", "video/quicktime"),
    ".mp4": Medium("video", "video/mp4"),
    ".webm": Medium("video", "video/webm"),
    ".pdf": Medium("pdf", "application/pdf"),
}
# Browsers go by a recording's first bytes, so any of these will do under any extension.
_RECORDING = re.compile(
    rb"fLaC|ID3|OggS|RIFF|RF64|\x1aE\xdf\xa3|\0*\xff[\xe0-\xff]|....(ftyp|moov|mdat|wide|free)",
    re.DOTALL,
)
_PICTURES = ("AVIF", "GIF", "JPEG", "MPO", "PNG", "WEBP", "BMP", "ICO")


def is_intact(file: BinaryIO, suffix: str) -> bool:
    """Images are decoded. Of other files, only the start is looked at."""
    if suffix == ".svg":
        try:
            return ElementTree.parse(file).getroot().tag == "{http://www.w3.org/2000/svg}svg"
        except (ElementTree.ParseError, LookupError, ValueError):
            return False
    if MEDIA[suffix].kind == "image":
        return _decodes(file)
    start = file.read(1024)
    return b"%PDF-" in start if suffix == ".pdf" else bool(_RECORDING.match(start))


def _decodes(file: BinaryIO) -> bool:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file)
            if image.format == "PNG":
                image.verify()  # by its checksums, which is far quicker
            else:
                image.draft(None, (1, 1))
                image.load()
    except Exception:  # each decoder has errors of its own
        return False
    return image.format in _PICTURES
