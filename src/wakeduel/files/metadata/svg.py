"""A drawing without its comments, titles and editor's notes, also in the pictures within it."""

import base64
import re
from xml.etree import ElementTree

from PIL import UnidentifiedImageError

from wakeduel.files.metadata.pictures import bare_picture

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
# SVG, XLink, XHTML and MathML. Any other namespace is an editor's or a cataloguer's.
_DRAWN = re.compile(r"[^{]|\{http://www\.w3\.org/(2000/svg|1999/(xlink|xhtml)|(XML/)?1998/)")
_UNSEEN = ("metadata", "title", "desc", "script")
_EMBEDDED = re.compile(r"data:([\w/+.-]*)[^,:]*;base64,([\w+/=\s]+)", re.IGNORECASE)
_CSS_COMMENT = re.compile(r"/\*.*?(\*/|\Z)", re.DOTALL)

# An animation names the attribute that it changes by this prefix.
ElementTree.register_namespace("xlink", _XLINK)
ElementTree.register_namespace("", _SVG)


def bare_svg(data: bytes) -> bytes:
    root = ElementTree.fromstring(data)  # which drops comments and the doctype
    if root.tag != f"{{{_SVG}}}svg":
        raise ValueError("it is no SVG")
    styles = list(root.iterfind(".//{*}style"))
    for style in styles:
        style.text = _EMBEDDED.sub(_bare_embedded, _CSS_COMMENT.sub("", style.text or ""))
    selected = set(re.findall(r"\[\s*([\w-]+)", "".join(style.text or "" for style in styles)))
    for element in root.iter():
        _drop_unseen_children(element)
        element.attrib = {
            name: _EMBEDDED.sub(_bare_embedded, value)
            for name, value in element.items()
            if name in selected or (_DRAWN.match(name) and not name.startswith(("data-", "aria-")))
        }
    return ElementTree.tostring(root, "unicode").encode()


def _drop_unseen_children(parent: ElementTree.Element) -> None:
    kept: list[ElementTree.Element] = []
    for child in parent:
        if child.tag[0] == "{" and _DRAWN.match(child.tag) and _local(child) not in _UNSEEN:
            kept.append(child)
        elif kept:  # the words after it stay
            kept[-1].tail = (kept[-1].tail or "") + (child.tail or "")
        else:
            parent.text = (parent.text or "") + (child.tail or "")
    parent[:] = kept


def _local(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _bare_embedded(found: re.Match[str]) -> str:
    """Browsers show a picture whatever type it claims."""
    bare = bare_svg if found[1].lower() == "image/svg+xml" else bare_picture
    try:
        data = base64.b64encode(bare(base64.b64decode(found[2] + "==")))
    except UnidentifiedImageError:
        if found[1].lower().startswith("image/"):
            raise
        return found[0]  # such as a font
    return f"data:{found[1]};base64,{data.decode()}"
