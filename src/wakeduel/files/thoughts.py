"""What a language model said, apart from what it thought on the way there."""

import re

_OPENS, _CLOSES = r"(?:<think(?:ing)?>|\[THINK\])", r"(?:</think(?:ing)?>|\[/THINK\])"
_FLAGS = re.DOTALL | re.IGNORECASE
_FIRST_THOUGHTS = re.compile(rf"(?:\s*{_OPENS}.*?(?:{_CLOSES}|\Z))+\s*", _FLAGS)
# Some chat templates write the opening tag themselves, so that the reply holds only the other.
_UNOPENED = re.compile(rf"(?:(?!{_OPENS}).)*?(?:\n{_CLOSES}|(?<! ){_CLOSES}\n)\s*(?=\S)", _FLAGS)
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
    first = _FIRST_THOUGHTS.match(text) or (
        re.search(_CLOSES, text, _FLAGS) and _UNOPENED.match(text)
    )
    return text[first.end() :] if first else text


def without_thoughts(text: str) -> str:
    """What follows the last of them, wherever that stands."""
    return re.split(_CLOSES, after_thinking(text), flags=_FLAGS)[-1]
