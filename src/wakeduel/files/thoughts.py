"""What a language model said, apart from what it thought on the way there."""

import re

_OPENS, _CLOSES = r"(?:<think(?:ing)?>|\[THINK\])", r"(?:</think(?:ing)?>|\[/THINK\])"
_THOUGHT = re.compile(rf"{_OPENS}.*?(?:{_CLOSES}|\Z)", re.DOTALL | re.IGNORECASE)
_FIRST_THOUGHTS = re.compile(rf"(?:\s*{_THOUGHT.pattern})+\s*", _THOUGHT.flags)
_TAG = re.compile(rf"{_OPENS}|(?P<closes>{_CLOSES})", re.IGNORECASE)
_THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")
#: The types of a message's parts.
PARTS = ("text", "output_text", *_THINKING_PARTS)


def spoken(content: object) -> str:
    """The text of a message's content, which may be a list of parts."""
    if isinstance(content, list):
        said = (part for part in content if part.get("type") not in _THINKING_PARTS)
        return "".join(part.get("text") or "" for part in said)
    if not isinstance(content, str):
        raise TypeError
    return content


def after_thinking(text: str) -> str:
    """Without the thoughts that open it. Tags further on may be what the text is about."""
    if first := _FIRST_THOUGHTS.match(text):
        return text[first.end() :]
    # Some chat templates write the opening tag themselves, so that the reply holds only the other.
    tag = _TAG.search(text)
    if tag and tag["closes"] and text[tag.start() - 1 : tag.start()] not in ("`", '"', "'", " "):
        return text[tag.end() :].lstrip()
    return text


def without_thoughts(text: str) -> str:
    """Wherever they stand."""
    return re.split(_CLOSES, _THOUGHT.sub("", text), flags=re.IGNORECASE)[-1]
