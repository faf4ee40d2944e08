"""What a chat server's response means: a verdict, the lack of one, or an error.

Servers that call themselves OpenAI-compatible differ most in how they fail. The wordings here are
those of OpenAI, Azure, OpenRouter, vLLM, llama.cpp and Ollama.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wakeduel.files.thoughts import spoken
from wakeduel.judging.calls import FAILED, REFUSED, Reply
from wakeduel.judging.rubric import read_verdict

TOO_LONG = "too long"

_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_UNFINISHED = {"length": "cut off", "model_length": "cut off", "content_filter": REFUSED}

_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|request too large|"
    r"(prompt|input|string|message|request)s?\b[^.]{0,20}too long|string_above_max_length",
    re.IGNORECASE,
)
_FLAGGED = re.compile(r"content.(filter|policy|management)|invalid_prompt|flagged|moderation", re.I)
_NO_QUOTA = re.compile(r"insufficient.(quota|credit|balance)|current quota|per.day", re.I)
_BAD_SETTING = re.compile(r"unsupported|unrecognized|not a valid model", re.I)

# Tokenizers split words, numbers and marks apart first, so each of these is a token or more.
_IDEOGRAPHS, _MARKS = "\u3040-\u9fff\uac00-\ud7af", r"!-&(-/:-@\[-`{-~"
_PIECE = re.compile(
    rf"[{_IDEOGRAPHS}]{{1,3}}|\d{{1,3}}|[^\s\d{_MARKS}{_IDEOGRAPHS}]{{1,16}}|[{_MARKS}]\s"
)
_SURE_SHARE, _SMALLEST_CONTEXT = 0.9, 512
_MOST_CHARACTERS_A_TOKEN = 5


class ServerError(NamedTuple):
    status: int
    said: str
    #: All of it, with its codes.
    whole: str
    #: In seconds, where the server says when to come back.
    wait: float | None

    @property
    def unfit(self) -> str | None:
        """The cause, where the request was turned down for its own texts."""
        if self.status == 413 or _LONG.search(self.whole):
            return TOO_LONG
        return (
            REFUSED if self.status in (400, 403, 422, 451) and _FLAGGED.search(self.whole) else None
        )

    @property
    def is_out_of_quota(self) -> bool:
        if "insufficient_quota" in self.whole:
            return True
        # Some servers speak of a quota for each minute too, but then say how long to wait.
        lasts = self.wait is None and "retry in" not in self.whole.lower()
        return lasts and (
            self.status == 402 or (self.status == 429 and bool(_NO_QUOTA.search(self.said)))
        )

    @property
    def meets_every_call(self) -> bool:
        is_setting = self.status in (400, 422) and _BAD_SETTING.search(self.said)
        return self.status < 400 or self.status in (401, 404, 405, 407) or bool(is_setting)

    @property
    def is_passing(self) -> bool:
        return self.status in (402, 408, 409, 429) or self.status >= 500


def read_error(status: int, headers: Mapping[str, str], body: str) -> ServerError | None:
    """An error may come under status 200 too, if the server had begun to reply."""
    parsed = _parsed(body)
    choice = next(iter(x), None) if isinstance(x := parsed.get("choices"), list) else None
    error = parsed.get("error") or (choice.get("error") if isinstance(choice, dict) else None)
    if status // 100 == 2 and not error and parsed.get("object") != "error":
        return None
    details = error if isinstance(error, dict) else parsed
    if status // 100 == 2:
        code = str(details.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    said = details.get("message") or error or details.get("detail") or body or "no reason given"
    wait = re.fullmatch(r"\d+(\.\d+)?", headers.get("retry-after", ""))
    whole = json.dumps(details) if details and not isinstance(error, str) else str(said)
    return ServerError(status, str(said), whole, float(wait[0]) if wait else None)


def read_completion(body: str, texts: Sequence[str]) -> Reply:
    completion = _parsed(body)
    try:
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        if isinstance(content, list):
            refusal = refusal or "".join(part.get("refusal", "") for part in content)
        text = spoken(refusal or content or "")
        finish = (choice.get("finish_reason") or "").lower()
        tokens, read = (int(usage.get(x) or 0) for x in ("total_tokens", "prompt_tokens"))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return Reply("skip", body, "garbled")
    reply = Reply("skip", text, "", tokens, str(completion.get("model") or "")[:200])
    if refusal:
        return reply._replace(problem=REFUSED)
    if was_cut(read, "\n".join(texts)):
        advice = f"The server read only {read:,} tokens of the request. Give it a larger context."
        return reply._replace(reasoning=advice, problem=TOO_LONG)
    if finish == "error":
        return reply._replace(reasoning="The server broke off its reply.", problem=FAILED)
    if finish not in _FINISHED:
        return reply._replace(problem=_UNFINISHED.get(finish, "unfinished"))
    if (outcome := read_verdict(text, *texts)) == "skip":
        return reply._replace(problem="unclear" if text.strip() else "empty")
    return reply._replace(outcome=outcome)


def was_cut(tokens_read: int, text: str) -> bool:
    """Whether the server dropped a part of the text to fit its context, as Ollama does."""
    least = _SURE_SHARE * (pieces := len(_PIECE.findall(text)))
    if 0 < tokens_read < least and least > _SMALLEST_CONTEXT:
        return True
    # A smaller cut shows where the count is just that of a full context, or of half of one.
    is_round = any(abs(tokens_read - 2**power) <= 2 for power in range(10, 21))
    return is_round and max(pieces, len(text) / _MOST_CHARACTERS_A_TOKEN) > tokens_read


def _parsed(body: str) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}
