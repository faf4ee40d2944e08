"""A recording's sound and pictures in a new container, with no tags, chapters or cover."""

from itertools import islice
from typing import BinaryIO

from wakeduel.core.errors import import_extra

#: FFmpeg's readers, and the writer for each. Others, such as of playlists, open further files.
_WRITERS = {
    "aac": "adts",
    "flac": "flac",
    "matroska": "matroska",
    "mov": "mp4",
    "mp3": "mp3",
    "ogg": "ogg",
    "wav": "wav",
}
_IN_WEBM = ("av1", "opus", "vorbis", "vp8", "vp9")
# The same bytes each time, since a player may get each range from another worker.
_REPEATABLE = {"fflags": "+bitexact", "strict": "experimental"}


def copy_recording(source: BinaryIO, target: BinaryIO, packets: int | None = None) -> None:
    """All of it, or so many `packets`. Nothing is compressed again."""
    av = import_extra("av", "server", "Showing a recording")
    allowed = {"format_whitelist": ",".join(_WRITERS)}
    # Before 19, which dropped this argument, PyAV fails on a tag that is not UTF-8.
    lenient = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    with av.open(source, "r", container_options=allowed, **lenient) as old:
        played = [
            stream
            for stream in (*old.streams.video, *old.streams.audio)
            if not stream.disposition & av.stream.Disposition.attached_pic
        ]
        writer = _WRITERS[old.format.name.partition(",")[0]]
        if old.metadata.get("major_brand") == "qt  ":
            writer = "mov"
        codecs = (stream.codec_context.codec.canonical_name for stream in played)
        if writer == "matroska" and all(codec in _IN_WEBM for codec in codecs):
            writer = "webm"
        with av.open(target, "w", writer, container_options=_REPEATABLE) as new:
            copies = {x.index: new.add_stream_from_template(x, opaque=True) for x in played}
            for stream in played:
                copies[stream.index].disposition = stream.disposition
            for packet in islice(old.demux(played), packets):
                if packet.size:
                    packet.stream = copies[packet.stream.index]
                    new.mux(packet)
