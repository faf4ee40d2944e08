"""An OpenAI-compatible endpoint as the judge. The official client retries and times out."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from wakeduel.core.errors import WakeduelError, import_extra, printable, quoted
from wakeduel.files.answers import Prompt
from wakeduel.judging.calls import Judge, Reply, digest
from wakeduel.judging.rubric import messages, read_verdict

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"

_CHARACTERS_A_TOKEN, _TOKENS_A_REPLY = 4, 200
_UNFINISHED = {"length": "cut off", "content_filter": "refused"}
# A request that is refused for its own texts. Any other refusal would meet every call.
_UNFIT = {
    "too long": re.compile(r"context.(length|size|window)|too long", re.IGNORECASE),
    "refused": re.compile(r"content.(filter|policy)|invalid_prompt", re.IGNORECASE),
}
_FIXES = {
    400: "Check --model and --param.",
    401: f"Set {KEY_VARIABLE} to a valid key.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check --model, and --base-url, which usually ends in /v1.",
    429: "Check your quota, or lower --workers.",
}
# Shorter ones are placeholders such as "none", which are words of the replies too.
_SHORTEST_SECRET = 8


class Endpoint:
    def __init__(
        self,
        model: str,
        base_url: str | None,
        rubric: str,
        parameters: Mapping[str, Any],
        timeout: float,
        retries: int,
    ) -> None:
        self._openai = import_extra("openai", "judge", "Calling a model as the judge")
        self._model, self._rubric, self._parameters = model, rubric, dict(parameters)
        try:
            json.dumps([model, self._parameters], allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            raise WakeduelError("--model and --param take plain text and finite numbers.") from None
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        base_url = os.environ.get(URL_VARIABLE) or None if base_url is None else base_url
        if not (self._key.isascii() and self._key.isprintable()):
            raise WakeduelError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        if base_url is not None:
            _check_url(base_url)
        elif not self._key:
            raise WakeduelError(f"Set {KEY_VARIABLE}, or give --base-url for a server of your own.")
        self._client = self._openai.OpenAI(
            api_key=self._key or "none", base_url=base_url, timeout=timeout, max_retries=retries
        )
        url = urlsplit(str(self._client.base_url))
        self._place = url.netloc.rpartition("@")[2] + url.path.rstrip("/")

    def as_judge(self) -> Judge:
        wording = messages(self._rubric, "", "", "")
        fingerprint = digest(self._place, self._model, wording, self._parameters)
        return Judge(self._model, fingerprint, self._ask)

    def tokens_a_call(self, prompts: Sequence[Prompt], models: Sequence[str]) -> float:
        """A rough mean over all possible calls, with the reply."""
        calls = characters = 0
        for prompt in prompts:
            lengths = [len(prompt.answers[x]) for x in models if x in prompt.answers]
            calls += (pairs := len(lengths) * (len(lengths) - 1))
            characters += pairs * len(prompt.text) + 2 * (len(lengths) - 1) * sum(lengths)
        wording = sum(len(x["content"]) for x in messages(self._rubric, "", "", ""))
        return (wording + characters / calls) / _CHARACTERS_A_TOKEN + _TOKENS_A_REPLY

    def _ask(self, *texts: str) -> Reply:
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=messages(self._rubric, *texts),
                extra_body=self._parameters,
            )
        except self._openai.APIStatusError as error:
            status, said = error.status_code, self._discreet(_said(error.body))
            for problem, pattern in _UNFIT.items():
                if status in (400, 413, 422) and pattern.search(f"{error.code} {said}"):
                    return Reply("skip", said, problem)
            # A server that refuses a key tends to quote a part of it.
            said = "the key was refused" if status == 401 else printable(said[:300].rstrip("."))
            failure = f"answered {status}: {said}. {_FIXES.get(status, 'Try again later.')}"
        except self._openai.APITimeoutError:
            failure = "did not answer in time. Raise --timeout, or lower --workers."
        except self._openai.APIError:
            failure = "cannot be reached. Check --base-url, and that the server is running."
        else:
            return self._read(response.text, texts)
        # Raised out here, so that it holds no reference to the request and its key.
        raise WakeduelError(f"The judge {quoted(self._model)} at {self._place} {failure}")

    def _read(self, body: str, texts: Sequence[str]) -> Reply:
        try:
            completion = json.loads(body)
            choice = completion["choices"][0]
            refusal = choice["message"].get("refusal")
            text = self._discreet(refusal or choice["message"].get("content") or "")
            tokens = int((completion.get("usage") or {}).get("total_tokens") or 0)
            problem = "refused" if refusal else _UNFINISHED.get(choice.get("finish_reason"))
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply("skip", self._discreet(body), "garbled")
        if problem or (outcome := read_verdict(text, *texts)) == "skip":
            return Reply("skip", text, problem or ("unclear" if text.strip() else "empty"), tokens)
        return Reply(outcome, text, "", tokens)

    def _discreet(self, text: str) -> str:
        secret = self._key if len(self._key) >= _SHORTEST_SECRET else "***"
        return text.replace(secret, "***")


def _said(body: object) -> str:
    return str(body.get("message", body) if isinstance(body, dict) else body or "no reason given")


def _check_url(text: str) -> None:
    try:
        url = urlsplit(text)
        is_sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not text.isprintable():
        raise WakeduelError("--base-url must be a URL such as http://localhost:8080/v1.")
