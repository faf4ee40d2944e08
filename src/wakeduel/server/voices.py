"""How the service's readers give an option: in a request, or in the leaderboard's form."""

from urllib.parse import urlencode

from wakeduel.core.notes import Options

_IN_THE_FORM = {
    "within": "Near tie",
    "cluster": "Clusters",
    "control": "Control for",
    "since": "Since",
    "until": "Until",
    "segment": "Segment",
    "goal": "Goal",
    "by": "By",
}


def in_a_request(options: Options) -> str:
    given = {name: "" if value is None else value for name, value in options.items()}
    return urlencode(given, doseq=True)


def on_the_page(options: Options) -> str:
    """What the form has no field for goes into the page's address."""
    return ", ".join(
        f"“{_IN_THE_FORM[name]}{'' if value is None else f': {value}'}”"
        if name in _IN_THE_FORM
        else f"“{in_a_request(Options({name: value}))}” in the address"
        for name, value in options.items()
    )
