"""A PDF's pages without its title, author, producer, dates and attachments."""

from typing import BinaryIO

from wakeduel.core.errors import import_extra
from wakeduel.files.metadata.pictures import bare_picture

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
            if isinstance(part, pikepdf.Stream) and part.get("/Filter") == "/DCTDecode":
                jpeg = bare_picture(part.read_raw_bytes())
                part.write(jpeg, filter=part.Filter, decode_parms=part.get("/DecodeParms"))
        if "/ID" in pdf.trailer:
            del pdf.trailer["/ID"]
        pdf.save(target, deterministic_id=True)
