"""`wakeduel judge`: the best model from a file of answers, by a language model's verdicts."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from wakeduel.cli.standings import AvailableFlag, WithinFlag, check_outputs
from wakeduel.cli.terminal import JsonFlag, agrees, notify, show, show_json, status_line
from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.core.names import named

if TYPE_CHECKING:
    from wakeduel.judging.loop import Run
    from wakeduel.judging.result import Judgement

Value = TypeVar("Value")


def _judge_flag(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="The judge", **details)


def judge(
    answers: Annotated[
        list[str],
        typer.Argument(
            metavar="ANSWERS...",
            help="A table of prompt, model and answer; a file for each model; or a folder.",
        ),
    ],
    models: Annotated[
        list[str], _judge_flag("--model", metavar="NAME", help="The model that judges.")
    ],
    base_urls: Annotated[
        list[str] | None,
        _judge_flag("--base-url", metavar="URL", help="Any OpenAI-compatible API."),
    ] = None,
    api_key_env: Annotated[
        str | None,
        _judge_flag(
            metavar="NAME",
            help="The variable that holds the key for --base-url. "
            "OPENAI_API_KEY goes only to OpenAI and to OPENAI_BASE_URL.",
        ),
    ] = None,
    rubrics: Annotated[
        list[Path] | None,
        _judge_flag("--rubric", metavar="FILE", help="Your own criteria, as plain text."),
    ] = None,
    param: Annotated[
        list[str] | None,
        _judge_flag(metavar="NAME=VALUE", help="Sent with each request, as in temperature=0."),
    ] = None,
    workers: Annotated[int, _judge_flag(metavar="N", help="Calls at a time.")] = 4,
    timeout: Annotated[
        float, _judge_flag(metavar="SECONDS", min=0.01, max=86_400, help="For one attempt.")
    ] = 300,
    retries: Annotated[int, _judge_flag(metavar="N", min=0, help="Further attempts.")] = 4,
    same_judge: Annotated[
        bool, _judge_flag("--same-judge", help="Count verdicts together, whichever model replies.")
    ] = False,
    budget: Annotated[
        int | None, typer.Option(metavar="CALLS", help="The most calls that this run may make.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Spend without asking.")] = False,
    within: WithinFlag = 0.0,
    available: AvailableFlag = None,
    rank: Annotated[
        bool, typer.Option("--rank", help="Spend the budget on the whole order, not on the best.")
    ] = False,
    store: Annotated[
        str, typer.Option("--store", metavar="STORE", help="Keeps the verdicts: a file or a URL.")
    ] = "verdicts.db",
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat the same draws.")] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook, or a key in JSON.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a text file, such as cp1251.")
    ] = None,
    as_json: JsonFlag = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save one page, with the categories and every verdict."),
    ] = None,
) -> None:
    """Find the best model from its answers, with a fraction of a judge's calls.

    It stops once the winner on these prompts is decided. After Ctrl-C, or with
    a new model in the file, the same command pays only for what is missing.

    \b
    Examples:
      wakeduel judge answers.jsonl --model gpt-4.1-mini
      wakeduel judge outputs/ --model qwen3 --base-url http://localhost:8080/v1
      wakeduel judge outputs/ --model gpt-4.1-mini --budget 500 --html out.html
    """
    from wakeduel.files.answers import read_answers
    from wakeduel.files.reading import Reading
    from wakeduel.judging.address import Address
    from wakeduel.judging.endpoint import Endpoint
    from wakeduel.judging.loop import Run

    model, rubric = _only("--model", models) or "", _only("--rubric", rubrics)
    address = Address(_only("--base-url", base_urls), api_key_env)
    for source in (*answers, store, str(rubric or store)):
        check_outputs(source, csv=None, plot=None, html=html)
    endpoint = Endpoint(model, address, _rubric(rubric), _parameters(param), timeout, retries)
    read = read_answers(answers, Reading(sheet=sheet, encoding=encoding))
    for note in read.notes:
        notify(note)
    run = Run(read, endpoint.as_judge(same_judge), available, within, budget, workers, rank)
    with run.opened(store, seed, notify):
        if calls := run.most_calls:
            tokens = float(f"{calls * endpoint.tokens_a_call(read.prompts, run.models):.2g}")
            notify(
                f"At most {counted(calls, 'call')} to {model}: about {tokens:,.0f} tokens in all."
            )
            if not yes and budget is None:
                _confirm()
        result = _finish(run)
    _show(result, as_json, rank)
    if html:
        from wakeduel.files.output import write_text
        from wakeduel.reports.standings.verdicts import as_page

        verdicts = result.to_dict(verdicts=True)["verdicts"]
        title = f"Verdicts of {named(model)}"
        write_text(html, as_page(result.board, str(result), verdicts, read.prompts, title))
        notify(f"Saved {html}")


def _only(flag: str, given: list[Value] | None) -> Value | None:
    if len(values := list(dict.fromkeys(given or ()))) > 1:
        raise WakeduelError(
            f"{flag} is given {len(values)} times, but a run has one judge. Give it once."
            + " To choose among the models that compete, use --available." * (flag == "--model")
        )
    return values[0] if values else None


def _rubric(path: Path | None) -> str:
    from wakeduel.files.formats.text import numbered_lines
    from wakeduel.judging.rubric import DEFAULT_RUBRIC

    if path is None:
        return DEFAULT_RUBRIC
    if " " in str(path) and not os.path.exists(path):  # noqa: PTH110 (a long text is no path)
        raise WakeduelError("--rubric takes a file, and there is none such. Put the text in one.")
    if not (text := "\n".join(line for _, line in numbered_lines(path)).strip()):
        raise WakeduelError(f"The rubric {path} is empty. Say in it what makes an answer better.")
    return text


def _parameters(given: list[str] | None) -> dict[str, Any]:
    parameters = {}
    for text in given or ():
        name, _, value = text.partition("=")
        if not value or name in ("", "model", "messages", "stream"):
            raise WakeduelError(f"--param takes a setting such as top_p=0.9, not {quoted(text)}.")
        _only(f"--param {name}", [x for x in given or () if x.startswith(f"{name}=")])
        try:
            parameters[name] = json.loads(value, parse_constant=str)
        except ValueError:
            parameters[name] = value
    return parameters


def _confirm() -> None:
    try:
        agreed = agrees("Go ahead?")
    except typer.Abort:
        notify("")
        agreed = False
    if not agreed:
        raise WakeduelError("Nothing was spent. To go ahead unasked, give --yes or --budget.")


def _finish(run: "Run") -> "Judgement":
    def progress() -> str:
        leader, rivals = run.contest.standing()
        spent = f"{counted(run.meter.calls, 'call')}, {counted(run.meter.tokens, 'token')}"
        return f"{named(leader, 30)} leads, {counted(len(rivals), 'rival')} left; {spent}"

    try:
        with status_line("Judging") as update:
            return run.finish(lambda: update(progress()))
    except (KeyboardInterrupt, WakeduelError):
        if kept := sum(x.reply.outcome != "skip" for x in list(run.verdicts.values())):
            notify(f"Kept {counted(kept, 'call')}. The same command goes on.")
        raise


def _show(result: "Judgement", as_json: bool, whole_order: bool) -> None:
    from wakeduel.reports.standings.table import TerminalTable, footnotes

    if as_json:
        show_json(result.to_dict())
    else:
        if result.board.rows:
            show(TerminalTable(result.board.rows))
            show("The votes are model-labelled, and the intervals are clustered by prompt.")
            for note in footnotes(result.board):
                if note.startswith("*"):
                    show(note)
            if len(result.board.rows) > 2 and not whole_order:
                show("The order below the top is rough: --rank spends calls on it.")
            show("")
        show(str(result))
    for warning in result.board.warnings:
        notify("Warning:", warning)
    notify(f"The verdicts are in {result.store}, in the arena {result.arena}.")
