"""The analysts: who they are, what they are called, and who sits on a company's panel."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, ValidationError, field_validator

from storage.errors import BadInput, NotFound, causes_of
from storage.files import read_toml
from storage.frozen import Frozen
from storage.market.records import Company, Kind
from storage.text import Text

SHIPPED = Path(__file__).with_name("roster.toml")
# They run the proceedings, so they never hold a position in them.
OFFICERS = ("planner", "chair", "editor", "devils-advocate")
LONGEST_NAME = 80

Desk = Literal[
    "macro", "strategy", "equity", "industry", "quant", "risk",
    "credit", "accounting", "policy", "esg", "sentiment", "editorial",
]  # fmt: skip
Focus = Literal["growth", "earnings_quality", "balance_sheet", "valuation", "price", "events"]

# Words that say someone is a colleague, without saying which.
TITLES_ZH = (
    "分析师|分析员|研究员|研究组|研究部|负责人|专家|专员|顾问|经理|总监|主管"
    "|团队|小组|部门|同事|同学|老师|那边|组|部|岗|师"
)
TITLES_EN = (
    "analyst|researcher|specialist|expert|manager|mgr|officer|colleague|desk|team|group|department|dept"
    "|folks|people|lead"
)
_FILLER = re.compile(
    rf"{TITLES_ZH}|首席|资深|高级|我们|研究|分析|的|们"
    rf"|\b(?:(?:{TITLES_EN})s?|the|our|an?|of|on|senior|chief|head|research|analysis|agent)\b"
)


class Analyst(Frozen):
    model_config = ConfigDict(extra="forbid")

    id: Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=40)]
    desk: Desk
    name: Text
    aliases: tuple[str, ...] = ()
    method: Text
    # The topics of the signals it argues from, most important first.
    focus: Annotated[tuple[Focus, ...], Field(min_length=1)]
    model: str | None = None
    # It sits on the panel of every company of these kinds, and of these industries.
    panels: tuple[Kind, ...] = ()
    industries: tuple[str, ...] = ()

    @field_validator("name", "method", mode="before")
    @classmethod
    def _one_wording_serves_both_languages(cls, value: object) -> object:
        return {"zh": value, "en": value} if isinstance(value, str) else value

    @field_validator("name", "method")
    @classmethod
    def _is_worded(cls, text: Text) -> Text:
        if not (text.zh.strip() and text.en.strip()):
            raise ValueError("must not be empty")
        return text


class _Named(NamedTuple):
    desk: Desk
    analyst: Analyst | None = None


class Roster:
    def __init__(self, analysts: Iterable[Analyst], desks: Mapping[Desk, Sequence[str]]) -> None:
        self._analysts = {analyst.id: analyst for analyst in analysts}
        self._desks = desks
        self.members = [analyst for analyst in self if analyst.id not in OFFICERS]

    def __iter__(self) -> Iterator[Analyst]:
        return iter(self._analysts.values())

    def __len__(self) -> int:
        return len(self._analysts)

    def __contains__(self, analyst_id: object) -> bool:
        return analyst_id in self._analysts

    def __getitem__(self, analyst_id: str) -> Analyst:
        if analyst_id not in self._analysts:
            raise NotFound(
                f"没有分析师 {analyst_id}。运行 whiteboard analysts 查看名单。",
                f"There is no analyst {analyst_id}. `whiteboard analysts` lists them.",
            )
        return self._analysts[analyst_id]

    def match(self, name: str, company: Company | None = None) -> Analyst | None:
        """Who takes work addressed to `name`. A bare desk gives its analyst best suited to the company."""
        named = self._resolve(name)
        if named is None:
            return None
        if named.analyst in self.members:
            return named.analyst
        if named.desk == "industry":
            # Another sector's method would mislead, so the generalist stands in.
            return (self._specialist(company) if company else None) or self._generalist()
        desk = [analyst for analyst in self.members if analyst.desk == named.desk]
        suited = [analyst for analyst in desk if company and _sits_on(analyst, company)]
        return next(iter(suited or desk), None)

    def desk_of(self, name: str, *, exact: bool = False) -> Desk | None:
        """The desk that `name` belongs to. With `exact`, it holds nothing but known names and titles."""
        if exact and self._known.sub("", _stem(name[:LONGEST_NAME])).strip():
            return None
        named = self._resolve(name)
        return named.desk if named else None

    def panel(self, company: Company) -> list[Analyst]:
        """Who researches this company: its sector's analyst first."""
        lead = self._specialist(company) or self._generalist()
        others = (a for a in self.members if a.desk != "industry" and a != lead and _sits_on(a, company))
        return [lead, *others]

    def _specialist(self, company: Company) -> Analyst | None:
        # Later entries are the operator's, and win.
        sectors = [analyst for analyst in reversed(self.members) if analyst.desk == "industry"]
        # Other classifications word an industry differently: 酿酒行业, 白酒Ⅱ.
        spelt = [self._names[word].analyst for word in self._known.findall(_stem(company.industry))]
        found = [
            *(analyst for analyst in sectors if company.kind in analyst.panels),
            *(analyst for analyst in sectors if company.industry in analyst.industries),
            *(analyst for analyst in spelt if analyst in sectors),
        ]
        return found[0] if found else None

    def _generalist(self) -> Analyst:
        return next((analyst for analyst in self.members if analyst.desk == "equity"), self.members[0])

    def _resolve(self, name: str) -> _Named | None:
        if name in self._analysts:
            return _Named(self[name].desk, self[name])
        if len(name) > LONGEST_NAME:
            return None
        if _plain(name) in self._names:
            return self._names[_plain(name)]
        stem = _stem(name)
        found = [self._names[word] for word in self._known.findall(stem)]
        if not found:
            from rapidfuzz import fuzz, process

            near = process.extractOne(stem, list(self._names), scorer=fuzz.ratio, score_cutoff=82)
            return self._names[near[0]] if near and len(stem) > 3 else None
        # A sector or "equity" only qualifies another desk: 医药政策研究员 works on policy.
        desk = min(found, key=lambda named: (named.desk == "equity", named.desk == "industry")).desk
        return next((named for named in found if named.desk == desk and named.analyst), _Named(desk))

    @cached_property
    def _names(self) -> dict[str, _Named]:
        names: dict[str, _Named] = {}
        for analyst in self:
            for name in (analyst.id, analyst.name.zh, analyst.name.en, *analyst.aliases):
                names[_stem(name)] = names[_plain(name)] = _Named(analyst.desk, analyst)
        for desk, aliases in self._desks.items():
            # "Financial analyst" is a desk's name, but "financial" alone is not.
            names.update({_plain(name): _Named(desk) for name in (desk, *aliases)})
        names.pop("", None)
        return names

    @cached_property
    def spellings(self) -> str:
        """A regular expression for any known name, in lower case, with ASCII word boundaries."""
        words = sorted(self._names, key=len, reverse=True)
        return "|".join(rf"(?a:\b{word}\b)" if word.isascii() else word for word in words)

    @cached_property
    def _known(self) -> re.Pattern[str]:
        return re.compile(self.spellings)


def _sits_on(analyst: Analyst, company: Company) -> bool:
    return company.kind in analyst.panels or company.industry in analyst.industries


def _plain(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _stem(name: str) -> str:
    return " ".join(_FILLER.sub(" ", _plain(name)).split())


def load_roster(override: Path | None = None) -> Roster:
    """The shipped analysts, with the changes in `override` if that file exists."""
    if override is None or not override.exists():
        return _shipped()
    return _build(_changed(read_toml(SHIPPED), override), override)


@cache
def _shipped() -> Roster:
    return _build(read_toml(SHIPPED), SHIPPED)


def _changed(roster: dict[str, Any], path: Path) -> dict[str, Any]:
    changes = read_toml(path)
    entries, analysts = changes.pop("analysts", {}), roster["analysts"]
    if changes or not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise BadInput(f"{path} 只能包含 [analysts.ID] 表。", f"{path} may hold only [analysts.ID] tables.")
    for analyst_id, entry in entries.items():
        where = f"{path} [analysts.{analyst_id}]"
        remove = entry.pop("remove", False)
        if not isinstance(remove, bool):
            raise BadInput(f"{where}：remove 应为 true 或 false。", f"{where}: remove is true or false.")
        if remove and analyst_id in OFFICERS:
            raise BadInput(
                f"{where}：流程需要此角色，不能移除。", f"{where}: sessions need this role; keep it."
            )
        if analyst_id not in analysts and (remove or "desk" not in entry):
            raise BadInput(
                f"{where}：没有这位分析师。请核对 id；新增分析师需要 desk、name、method 和 focus。",
                f"{where}: no such analyst. Check the id; a new one needs desk, name, method and focus.",
            )
        if remove:
            del analysts[analyst_id]
            continue
        current = analysts.setdefault(analyst_id, {})
        for field, value in entry.items():
            both = isinstance(value, dict) and field in ("name", "method") and field in current
            current[field] = {**current[field], **value} if both else value
    if set(analysts) <= set(OFFICERS):
        raise BadInput(f"{path} 移除了所有做研究的分析师。", f"{path} removes every analyst who researches.")
    return roster


def _build(roster: dict[str, Any], path: Path) -> Roster:
    analysts = []
    for analyst_id, entry in roster["analysts"].items():
        try:
            analysts.append(Analyst.model_validate({**entry, "id": analyst_id}))
        except ValidationError as error:
            causes = causes_of(error)
            where = f"{path} [analysts.{analyst_id}]"
            raise BadInput(f"{where} 有误：{causes}", f"{where} is wrong: {causes}") from None
    return Roster(analysts, roster["desks"])
