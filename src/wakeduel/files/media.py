"""The files other than text that a browser can show, and what a voter gets of each."""

import io
import warnings
from typing import BinaryIO, Literal, NamedTuple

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
_TRIAL_PACKETS = 20


def write_bare(source: BinaryIO, suffix: str, target: BinaryIO) -> None:
    """Without its metadata. A damaged file raises whatever its library does."""
    from wakeduel.files.metadata import pdf, pictures, recordings, svg

    if MEDIA[suffix].kind == "image":
        target.write((svg.bare_svg if suffix == ".svg" else pictures.bare_picture)(source.read()))
    elif suffix == ".pdf":
        pdf.copy_pdf(source, target)
    else:
        recordings.copy_recording(source, target)


def try_showing(source: BinaryIO, suffix: str) -> str:
    """Raises as `write_bare` does. Returns the words that stay in it, which an SVG has."""
    from wakeduel.files.metadata.recordings import copy_recording

    bare = io.BytesIO()
    if MEDIA[suffix].kind in ("audio", "video"):
        copy_recording(source, bare, _TRIAL_PACKETS)
        return ""
    write_bare(source, suffix, bare)
    if suffix == ".svg":
        return bare.getvalue().decode()
    if MEDIA[suffix].kind == "image":
        _decode(bare)
    return ""


def _decode(file: BinaryIO) -> None:
    from PIL import Image

    with warnings.catch_warnings(action="ignore"):
        image = Image.open(file, formats=("AVIF", "GIF", "JPEG", "PNG", "WEBP"))
        if image.format == "PNG":
            image.verify()  # by its checksums, which is far quicker
        else:
            image.draft(None, (1, 1))
            image.load()
