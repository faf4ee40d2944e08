"""A PDF's pages without its title, author, producer, dates and attachments."""

from typing import Any, BinaryIO

from wakeduel.core.errors import import_extra
from wakeduel.files.metadata.pictures import bare_picture

_JPEG = "/DCTDecode"
_ABOUT = {"/Metadata", "/PieceInfo", "/AF", "/EF", "/PTEX.FileName", "/PTEX.InfoDict"}


def copy_pdf(source: BinaryIO, target: BinaryIO) -> None:
    pikepdf = import_extra("pikepdf", "server", "Showing a PDF")
    with pikepdf.open(source) as pdf:
        del pdf.docinfo
        pdf.attachments.clear()
        for part in pdf.objects:
            if isinstance(part, pikepdf.Dictionary | pikepdf.Stream):
                for key in part.keys() & _ABOUT:
                    del part[key]
            if isinstance(part, pikepdf.Stream) and _listed(part, "/Filter")[-1:] == [_JPEG]:
                _strip_photo(part)
        if "/ID" in pdf.trailer:
            del pdf.trailer["/ID"]
        pdf.save(target, deterministic_id=True)


def _listed(stream: Any, key: str) -> list[Any]:
    """A stream has one filter, or a list of them, and the same goes for their parameters."""
    return list(stream[key].wrap_in_array()) if key in stream else []


def _strip_photo(stream: Any) -> None:
    """A JPEG may be wrapped in other filters, as ReportLab's are in ASCII85."""
    *wrappers, last = _listed(stream, "/Filter")
    parameters = _listed(stream, "/DecodeParms") or [None] * (len(wrappers) + 1)
    stream.Filter, stream.DecodeParms = wrappers, parameters[:-1]
    stream.write(bare_picture(stream.read_bytes()), filter=last, decode_parms=parameters[-1])
