"""The words that people use in headers and cells, and how to compare them."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from wakeduel.core.errors import quoted

_PADDING = re.compile(r"\A[\s\u200b\ufeff]+|(?<![\s\u200b\ufeff])[\s\u200b\ufeff]+\Z")
_LONGEST_WORD = 200
_SPACED = re.compile(r"-?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
# 1,234 and 1.234 are a thousand to some, and just over one to others.
TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def trimmed(text: str) -> str:
    return text.strip() if text.isascii() else _PADDING.sub("", text)


def folded(text: str) -> str:
    """A value without regard to case, padding, or a whole number's needless '.0'."""
    text = " ".join(unicodedata.normalize("NFC", trimmed(text)).casefold().split())
    return re.sub(r"\A([-+]?\d+)[.,]0+\Z", r"\1", text)


def key(text: str) -> str:
    """Only the letters and digits, so that 'Model A', 'modelA' and 'MODEL_A' are one."""
    return _key(text[:_LONGEST_WORD])


@functools.lru_cache(1 << 15)
def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def number(text: str, *, grouped: bool = False) -> float:
    """NaN where it is missing, and infinity where it is no number. `grouped` settles '1,234'."""
    text = unicodedata.normalize("NFKC", text.replace("½", ".5"))
    text = " ".join(text.split()).casefold().replace("−", "-").removeprefix("'")
    if text in MISSING:
        return math.nan
    text = text.removesuffix("%")
    if _SPACED.fullmatch(text):
        text = re.sub("[ '’]", "", text)
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{point}\d+)?", text) and (
            grouped or not TWO_WAYS.fullmatch(text)
        ):
            text = text.replace(group, "")
            break
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.inf
    return value if math.isfinite(value) and "_" not in text else math.inf


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


class Sides(NamedTuple):
    """Two marks that tell a pair of columns apart, as in home_team and away_team."""

    left: str
    right: str
    #: "place" if the marks only number the sides, "result" if they say who won, else the role.
    kind: str


_MARKS = {
    "result": "winner/loser winners/losers winner/looser winning/losing win/lose victor/loser "
    "victor/vanquished winner/defeated chosen/rejected chosen/notchosen chosen/unchosen "
    "selected/rejected selected/notselected selected/unselected preferred/rejected "
    "preferred/other preferred/notpreferred preferred/nonpreferred preferred/dispreferred "
    "better/worse won/lost w/l",
    "place": "left/right first/second one/two a/b 1/2 0/1 x/y i/j l/r",
    "venue": "home/away home/visitor home/visitors home/visiting home/road home/guest host/guest "
    "host/visitor local/visitor h/a",
    "chess": "white/black w/b",
    "corner": "red/blue r/b",
    "opponent": "team/opponent player/opponent model/opponent item/opponent name/opponent team/opp "
    "for/against candidate/baseline model/baseline",
}
SIDES = [Sides._make([*x.split("/"), kind]) for kind in _MARKS for x in words(_MARKS[kind])]
#: What stands for a third contestant, by the mark of the second.
THIRD_MARKS = {
    "right": words("middle mid center centre"),
    **{x[0]: x[1:] for x in map(words, ("second third", "two three", "b c", "2 3 4", "1 2"))},
    **{x[0]: x[1:] for x in map(words, ("y z", "j k", "r m c", "blue green yellow"))},
}
#: How an outcome may spell the left and the right side of columns of each kind.
SIDE_SPELLINGS = {
    "venue": (words("home h host local"), words("away a visitor visitors v road guest")),
    "chess": (words("white w"), words("black b")),
    "corner": (words("red r"), words("blue b")),
}

# What is left of a pair's headers without the marks.
THING = (
    "(model|item|team|player|option|choice|candidate|system|fighter|competitor|contestant|"
    "participant|alternative|agent|bot|engine|generator|method|variant|idea|product|entity|club|"
    "side|llm|policy|stimulus|object|script|condition|neutral|tie)s?"
)
NAME_STEM = re.compile(f"(states)?({THING})?(full)?name")  # FastChat: states[1].model_name
THING_STEM = re.compile(f"({THING})?")
TEXT_STEM = re.compile(f"({THING})?(text|title|label)|image|photo|file|filename")
ID_STEM = re.compile(f"({THING})?(id|idx|index|code|key|uuid|no|number)")
SCORE_STEM = re.compile(f"({THING})?(final|ft)?(scores?|goals?|points|pts|runs|sets|g)(ft|final)?")
ONE_HOT_STEM = re.compile(f"(is)?({THING})?(winner|won|chosen|preferred|selected)({THING})?")
TALLY_STEM = re.compile(f"(n|num)?({THING})?(wins?|votes|counts?|wincount)({THING})?")
#: These may be part of an item, as a codec's level is.
SETTING_STEM = re.compile(
    ".*(level|version|temp(erature)?|size|rate|quality|setting|config|preset|param(eter)?s?|dose|"
    "checkpoint|step|epoch)"
)
#: These tell of one answer or one match, and are no part of an item.
MEASURE_STEM = re.compile(
    ".*(conv|response|answer|output|text|content|message|completion|url|path|len|token|word|char|"
    "turn|elo|rating|rank|seed|score|time|latency|cost|price|odds|prob|meta|id$).*"
)

# Single columns.
WINNER = re.compile(f"winner({THING})?(name|id|side)?|(winning|chosen|preferred){THING}(name|id)?")
OUTCOME = re.compile(
    "outcome|results?|vote|choice|preference|preferred|verdict|decision|judge?ment|chosen|"
    "selected|selection|better|victor|ftr|fulltimeresult|res|wl|whowon"
)
WEAK_OUTCOME = re.compile(
    "label|answer|response|type|votetype|score|ft|finalscore|win|won|pick|y|target|loser|"
    "is(a|b|left|right|first|second)(selected|chosen|preferred)|"
    "(?!.*(worse|worst|least|less(good|prefer)|(not|non|dis)prefer|dislike))"
    "(favou?rite|which.*(prefer|better|best|like).*|preferred.*|.*prefer|.*(winner|outcome|result|"
    "preference|verdict|judge?ment|choice|vote|label|win|.wins|won|better))"
)
#: As after a merge of two frames, or with a column for each judge.
NUMBERED_OUTCOME = re.compile(rf"(winner|label|{OUTCOME.pattern})([xy]|\d\d?)")
OUTCOME_COLUMNS = (WINNER, OUTCOME, WEAK_OUTCOME, NUMBERED_OUTCOME)
#: Columns that say when and by whom, and so not who won.
BOOKKEEPING = re.compile(
    "(?!.*(better|best|winn|chosen|prefer|select|accept|pick))"
    r"(|unnamed\d+|index|row|n|no|num|round|trial|turn|set|game|block|.*(id|date|time|stamp|edat)|"
    "judge|rater|voter|user|worker|annotator|subject|participant|question|prompt|category|task|session|"
    "(note|comment|remark)s?)"
)
#: A column of sides that answers some other question than who won.
OTHER_QUESTION = re.compile(
    ".*(wors[et]|least|less|(not|non|dis)prefer|dislike|los[et]|reject|first|last|order|position|"
    "shown|swap|flip|start|serve|toss|correct|expected|gold|truth|group|condition).*|side|home"
)
#: A weak outcome that is as likely as a pair of scores to be what the user means.
JUDGEMENT = re.compile(
    "(?!.*(toss|half|ht|series|predicted))"
    "(which.*|.*(winner|prefer(ence)?|verdict|judge?ment|choice|vote|label))"
)
WINS_AND_LOSSES = words(
    "wins/losses win/loss won/lost w/l nwins/nlosses nwins/nwinsbase numwins/numlosses "
    "wincount/losscount"
)
TIES = re.compile(
    "(n|num|is|winner|votes|count|wins)?"
    "((ties?|tied|draws?|drawn)(bothbad)?|both(bad|good|equal)|neither|equal)(count|votes)?"
)
COUNT = re.compile("counts?|times|freq|frequency|(n|num)?votes|votecount")
DOUBTFUL_COUNT = re.compile("n|weights?")
# What grouping calls its count, and what may be one, in a table that holds nothing else.
GROUP_SIZE = re.compile("len|size|0|(n|num)(battles|games|matches|comparisons|duels|wins)")
DOUBTFUL_GROUP_SIZE = re.compile("total|wins|battles|games|matches|comparisons|duels")
VOTE_ID = re.compile("vote(id|uuid)")
VALID = re.compile("(is)?valid(vote)?")
INVALID = re.compile("(is)?(invalid|retracted|deleted|spam|excluded|void|voided|cancell?ed)")
# These two count only where the column holds nothing but yes and no.
KEPT = re.compile("(is)?(played|included?)")
DROPPED = re.compile("(is)?(skip(ped)?|exclude|postponed|abandoned)")
WITHDRAWN_AT = re.compile("(retracted|deleted|invalidated)at")
STATUS = re.compile("(vote|match|game|fixture|assignment|submission|review)?(status|validity)")
BLIND = re.compile("(is)?(anony(mous)?|blind(ed)?)(vote|battle)?")
#: Qualtrics' own columns that tell a preview: by id, by label, and in its legacy export.
SURVEY_STATUS = re.compile("status|responsetype|v7|distributionchannel")
SURVEY_LABEL = re.compile(f"responseid|v1|startdate|{SURVEY_STATUS.pattern}")


def usual(*names: str) -> list[re.Pattern[str]]:
    """Crowd platforms put a word in front: Input.prompt, ASSIGNMENT:worker_id, data.query."""
    return [re.compile(f"(input|assignment|data|meta|metadata)?({name})") for name in names]


_PERSON = "(voter|worker|annotator|rater|judge|labell?er|evaluator|reviewer|assessor|respondent)"
ID = "(id|uid|uuid|idx|index|no|number|hash|key)"
# The likeliest names come first.
VOTERS = usual(
    f"voter{ID}",
    "voter",
    f"{_PERSON}{ID}|prolific(p?id)",
    f"(user|participant|subject){ID}",
    f"{_PERSON}(name|email|model)?|completedby(id)?|votedby",
    "user(name)?|participant",
    "ip",
)
PROMPT_IDS = usual(f"prompt{ID}", f"(question|instruction|query|problem){ID}|qid")
PROMPT_TEXTS = usual("prompt(text)?", "(question|instruction|query|userprompt)(text)?")
TIMES = usual(
    "votedat|vote(time|date|timestamp)",
    "(unix)?(timestamp|tstamp|datetime)(utc|ms|us)?|ts|unixtime",
    "time(utc)?",
    "(created|submitted|completed|recorded|played)(at|on|date|time)?|submit(time|date)",
    "(match|game|utc|event|tourney)?date(utc)?|day",
    "(end|start)(date|time)|started(at)?",
)
SEGMENTS = usual("segment")

# Cells.
MISSING = frozenset(("", *words(r"na n/a #n/a <na> nan null none nil - – — ? * \n")))
#: In a table of counts, these say that there were none; the rest, that nobody knows.
NOUGHT = frozenset(("", *words("nil - – —")))
TOTAL = re.compile("all|(grand)?totals?|sum")
SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|SPILL|DIV/0)!)")
TRUE = frozenset(words("true t yes y 1 x ✓ valid wahr vrai verdadero"))
FALSE = frozenset(words("false f no n 0 invalid falsch faux falso"))
YES_OR_NO = TRUE | FALSE | MISSING
BAD_STATUS = re.compile(
    "invalid|rejected|retracted|deleted|spam|excluded|void(ed)?|cancell?ed|"
    "postponed|abandoned|scheduled|notstarted|(offline)?survey(preview|test)(spam)?|importedspam"
)
#: What FastChat logs between the votes.
EVENT = re.compile("chat|share|flag|upvote|downvote|regenerate|clear(history)?")
TIE_VALUE = re.compile(
    "(winner|its?a|(about)?the|about)?(tie|tied|draw|drawn|equal|same|even|both|neither|nopreference)"
    "(are)?(equally)?(both)?(bad|good|inconsistent)?(vote)?"
)
#: A tie, which could also be an item.
TIE_NAME = re.compile("tie|draw")
#: Beside a winner and a loser, only these say that there was no vote after all.
NO_VOTE = re.compile("skip(ped)?|abstain(ed)?|noresult|novote|postponed|cancell?ed|void|invalid")
SKIP_VALUE = re.compile(
    "skip(ped)?|abstain(ed)?|pass|i?(cant|cannot)decide|i?dontknow|unsure|notsure|unknown|noresult|novote|abandoned|"
    "postponed|cancell?ed|void|invalid|error|pending|tbd"
)
#: A side, with the words that may stand around it: 'Model A is better', 'leftvote'.
SIDE_PHRASE = re.compile(
    "(?:winner|prefers?|preferred|is)?"
    f"(?:{THING}|response|answer|output|assistant|image|text)?(?P<side>.+?)(?:{THING})?"
    "(?P<verb>wins?|won|vote|preferred|chosen|selected|(?:is)?(?:much|slightly)?better)?"
)


#: How well a pair of columns serves as the items: lower is better.
NAMES, TEXTS, IDS, UNKNOWN = range(4)

_BY_PLACE = Sides("", "", "place")


class Pair(NamedTuple):
    """Two columns that say the same of each side."""

    left: str
    right: str
    sides: Sides = _BY_PLACE
    stem: str = ""

    @property
    def columns(self) -> tuple[str, str]:
        return self.left, self.right

    @property
    def is_result(self) -> bool:
        return self.sides.kind == "result"

    @property
    def fitness(self) -> int | None:
        """As the items; None where the columns hold something else."""
        if NAME_STEM.fullmatch(self.stem) or THING_STEM.fullmatch(self.stem):
            # Preference data sets keep whole answers under a bare 'chosen' and 'rejected'.
            return TEXTS if (self.sides.left, self.stem) == ("chosen", "") else NAMES
        if TEXT_STEM.fullmatch(self.stem):
            return TEXTS
        if ID_STEM.fullmatch(self.stem):
            return IDS
        return None if self.is_score or self.is_tally or self.sides.left == "w" else UNKNOWN

    @property
    def is_score(self) -> bool:
        return bool(SCORE_STEM.fullmatch(self.stem))

    @property
    def is_tally(self) -> bool:
        return not self.is_result and (self.is_mark or bool(TALLY_STEM.fullmatch(self.stem)))

    @property
    def is_mark(self) -> bool:
        return bool(ONE_HOT_STEM.fullmatch(self.stem))

    def option(self, *choices: str) -> dict[str, str]:
        """The flags that name these columns: as the items, unless `choices` says otherwise."""
        usual = ("winner", "loser") if self.is_result else ("left", "right")
        return dict(zip(choices or usual, self.columns, strict=True))

    def __str__(self) -> str:
        return f"{quoted(self.left)} and {quoted(self.right)}"


def mirrors(word: str) -> Iterator[tuple[Sides, str, str]]:
    """Each way to read `word` as a left column: the marks, the right column, and the stem."""
    for sides in SIDES if len(word) < 60 else ():
        start = word.find(sides.left)
        while start >= 0:
            before, after = word[:start], word[start + len(sides.left) :]
            yield sides, before + sides.right + after, before + after
            start = word.find(sides.left, start + 1)
