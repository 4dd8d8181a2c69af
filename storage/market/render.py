"""A pack as the compact text that every prompt carries, and further facts for one question."""

import re
from collections.abc import Iterable, Mapping, Sequence

from storage.market import periods
from storage.market.amounts import digits, format_value, scale_for
from storage.market.events import by_importance
from storage.market.fundamentals import QUARTERS
from storage.market.metrics import METRICS, describe, label
from storage.market.records import Fact, Pack
from storage.text import Lang, Text

LIMIT = 3900
FURTHER_LIMIT = 1500

_KINDS = {"general": "", "bank": "银行", "broker": "券商", "insurer": "保险"}
_QUARTERLY = ("revenue", "revenue_yoy", "net_profit", "net_profit_yoy", "gross_margin", "operating_cash_flow")
_CUMULATIVE = (
    "revenue", "revenue_yoy", "net_profit", "net_profit_yoy", "deducted_net_profit", "gross_margin",
    "net_margin", "roe", "eps", "operating_cash_flow", "cash_conversion", "receivable_days", "inventory_days",
    "net_interest_margin",
)  # fmt: skip
_BALANCES = (
    "receivables", "inventory", "contract_liabilities", "cash", "debt", "goodwill", "total_assets", "equity",
    "debt_ratio", "npl_ratio", "provision_coverage", "core_tier1_ratio", "solvency_ratio",
)  # fmt: skip
_LATEST = (
    "close", "market_cap", "pe_ttm", "pe_percentile", "pb", "pb_percentile", "peer_pe_median",
    "peer_pb_median", "return_20d", "benchmark_return_20d", "return_60d", "benchmark_return_60d",
    "return_250d", "benchmark_return_250d", "dividend_per_share",
)  # fmt: skip
_UNITS = {
    "CNY/share": Text(zh="元", en="yuan"),
    "percent": Text(zh="%", en="%"),
    "x": Text(zh="倍", en="x"),
    "days": Text(zh="天", en="days"),
    "points": Text(zh="点", en="points"),
}


def _one_line(text: str, most: int) -> str:
    """Untrusted text, which must not start a line or a table of its own."""
    text = " ".join("".join(c if c.isprintable() and c != "|" else " " for c in text).split())
    return text if len(text) <= most else text[: most - 1] + "…"


class _Page:
    """Writes facts out, and remembers which it wrote."""

    def __init__(self, pack: Pack, lang: Lang) -> None:
        self.pack, self.lang = pack, lang
        self.facts = {(fact.metric, fact.period): fact for fact in pack.facts}
        self.shown: set[tuple[str, str]] = set()

    def say(self, zh: str, en: str) -> str:
        return zh if self.lang == "zh" else en

    def row(self, metric: str, columns: Sequence[str]) -> str:
        cells = [self.facts.get((metric, column)) for column in columns]
        held = [fact for fact in cells if fact]
        if not held:
            return ""
        self.shown.update((metric, fact.period) for fact in held)
        unit, sizes = held[0].unit, sorted(abs(fact.value) for fact in held)
        if unit in _UNITS:
            scale, name = 1.0, _UNITS[unit][self.lang]
            places = 2 if unit in ("CNY/share", "x") or sizes[-1] < 20 else 1
        else:
            scale, word = scale_for(sizes[-1], self.lang)
            name = self.say(f"{word}元", f"CNY{word}")
            places = 1 if sizes[0] / scale >= 100 else 2
        values = (digits(f.value / scale, places, f.error / scale) if f else "—" for f in cells)
        return f"|{label(metric, self.lang)}({name})|{'|'.join(values)}|"

    def table(self, title: str, metrics: Iterable[str], columns: Sequence[str]) -> list[str]:
        metrics = list(metrics)
        columns = [c for c in columns if any((metric, c) in self.facts for metric in metrics)]
        rows = [row for metric in metrics if (row := self.row(metric, columns))]
        return ["", f"|{title}|{'|'.join(columns)}|", "|-" * (len(columns) + 1) + "|", *rows] if rows else []

    def statements(self) -> list[str]:
        ends = [
            periods.end_of(fact.period)
            for fact in self.pack.facts
            if fact.metric in METRICS and METRICS[fact.metric].kind != "market"
        ]
        if not ends:
            return []
        latest = periods.year_to_date(max(ends))
        quarters = [latest.shifted(back) for back in range(1 - QUARTERS, 1)]
        years = [periods.Period(latest.year - back, 1, 4) for back in (2, 1)]
        spans = sorted({*years, latest.year_earlier, latest}, key=lambda span: (span.last < 4, span.year))
        days = sorted({str(p.end) for p in (latest.year_earlier, years[1], latest.shifted(-1), latest)})

        def fitting(metrics: Sequence[str]) -> list[str]:
            if ("net_profit", latest.name) not in self.facts:
                metrics = [
                    m.replace("net_profit", "total_net_profit") if m[:3] == "net" else m for m in metrics
                ]
            return [m for m in metrics if self.pack.kind == "general" or m != "operating_cash_flow"]

        # A row with only first quarters in it is a year-to-date figure that cannot be split.
        split = [
            m
            for m in fitting(_QUARTERLY)
            if any((m, q.name) in self.facts for q in quarters[-4:] if q.last > 1)
        ]
        return [
            *self.table(self.say("单季", "Single quarter"), split, [q.name for q in quarters]),
            *self.table(
                self.say("年初至今累计", "Year to date"), fitting(_CUMULATIVE), [s.name for s in spans]
            ),
            *self.table(self.say("期末", "Period end"), _BALANCES, days),
        ]

    def market(self) -> list[str]:
        latest = {fact.metric: fact for fact in self.pack.facts}
        by_day: dict[str, list[str]] = {}
        for fact in (latest[metric] for metric in _LATEST if metric in latest):
            self.shown.add((fact.metric, fact.period))
            value = format_value(fact.value, fact.unit, self.lang)
            by_day.setdefault(fact.period, []).append(f"{label(fact.metric, self.lang)} {value}")
        lines = [
            f"{day}{self.say('：', ': ')}{self.say('，', ', ').join(items)}" for day, items in by_day.items()
        ]
        daily = ("close", "pct_change", "turnover_amount")
        days = sorted({fact.period for fact in self.pack.facts if fact.metric in daily})
        lines += self.table(self.say("交易日", "Trading day"), daily, days[-5:])
        # English has no room for these, and leaves them to further facts.
        earlier = [close for day in days[:-5] if (close := self.facts.get(("close", day)))]
        if earlier and self.lang == "zh":
            self.shown.update(("close", fact.period) for fact in earlier)
            closes = (f"{fact.period} {digits(fact.value, 2)}元" for fact in earlier)
            lines += ["", f"此前收盘价：{'，'.join(closes)}"]
        return ["", *lines] if by_day else lines

    def heading(self) -> list[str]:
        pack = self.pack
        kind = self.say(_KINDS[pack.kind], "" if pack.kind == "general" else pack.kind)
        about = " ".join(filter(None, (pack.code, kind, _one_line(pack.industry, 30))))
        name = _one_line(pack.name, 30)
        stale = [gap.text[self.lang] for gap in pack.missing if gap.reason == "stale"]
        lines = [self.say(f"注意：{text}。", f"Stale: {text}.") for text in stale]
        lines.append(
            self.say(f"{name}（{about}），截止 {pack.as_of}。", f"{name} ({about}), as of {pack.as_of}.")
        )
        reported = [
            fact for fact in pack.facts if periods.parse(fact.period) and fact.metric != "dividend_per_share"
        ]
        if reported:
            last = max(reported, key=lambda fact: (periods.end_of(fact.period), fact.published or pack.as_of))
            period = periods.year_to_date(periods.end_of(last.period)).name
            how = (
                self.say("假定公告日", "assumed published")
                if last.assumed
                else self.say("公告日", "published")
            )
            lines[-1] += self.say(
                f"最新财报 {period}，{how} {last.published}。",
                f" Latest report {period}, {how} {last.published}.",
            )
        lines.append(
            self.say(
                "事实编号为 行@列；— 表示缺失或基数不为正。",
                "A fact's id is row@column; — is missing, or has no positive base.",
            )
        )
        return lines

    def gaps(self) -> list[str]:
        texts = [_one_line(gap.text[self.lang], 170) for gap in self.pack.missing if gap.reason != "stale"]
        prefix = self.say("缺少", "No ")
        absent = [text.removeprefix(prefix) for text in texts if text.startswith(prefix)]
        parts = [prefix + self.say("、", ", ").join(absent)] if absent else []
        parts += [text for text in texts if not text.startswith(prefix)]
        return (
            ["", _one_line(self.say("数据缺口：", "Gaps: ") + self.say("；", "; ").join(parts), 600)]
            if parts
            else []
        )

    def core(self) -> str:
        fixed, gaps = [*self.heading(), *self.statements(), *self.market()], self.gaps()
        signals = [
            f"[{'+' if signal.tone == 'positive' else '-'}] {signal.claim[self.lang]}{self.say('。', '. ')}"
            + _one_line(signal.text[self.lang], 260)
            for signal in self.pack.signals
        ]
        notices = [
            f"{n.published} {_one_line(n.title, 50)}" for n in by_importance(self.pack.announcements)[:8]
        ]
        while True:
            lines = list(fixed)
            if signals:
                lines += ["", self.say("信号（代码计算）：", "Signals (computed):"), *signals]
            if notices:
                lines += ["", self.say("公告标题：", "Announcement titles:"), *sorted(notices, reverse=True)]
            text = "\n".join(lines + gaps)
            if len(text) <= LIMIT or not (signals or notices):
                return text
            (notices if len(notices) > 3 or not signals else signals).pop()


def render(pack: Pack, lang: Lang) -> str:
    return _Page(pack, lang).core()


def _relevance(metric: str, question: str) -> int:
    if (known := describe(metric)) is None:
        return 0

    def asked(word: str) -> bool:
        if (word := word.lower()) not in question:
            return False
        return not word.isascii() or bool(re.search(rf"(?<![a-z]){re.escape(word)}", question))

    stem = METRICS.get(metric) or METRICS[metric.rpartition("_")[0]]
    # "open", "high" and "low" are mostly adjectives.
    names = [stem.zh, *(() if metric in ("open", "high", "low") else (stem.en, *stem.headers))]
    return 2 * any(map(asked, names)) + any(map(asked, known.topics))


def left_out(pack: Pack, lang: Lang) -> dict[str, str]:
    """A line for each metric, with the facts that the core pack has no room for."""
    page = _Page(pack, lang)
    page.core()
    series: dict[str, list[Fact]] = {}
    for fact in pack.facts:
        if (fact.metric, fact.period) not in page.shown:
            series.setdefault(fact.metric, []).append(fact)

    def line(metric: str) -> str:
        values = (f"{f.period} {format_value(f.value, f.unit, lang, f.error)}" for f in series[metric][-15:])
        return label(metric, lang) + page.say("：", ": ") + page.say("；", "; ").join(values)

    return {metric: line(metric) for metric in series}


def further_facts(unshown: Mapping[str, str], question: str) -> str:
    """The lines of `left_out` that bear on a question, most relevant first."""
    scores = {metric: _relevance(metric, question.lower()) for metric in unshown}
    lines: list[str] = []
    for metric in sorted(filter(scores.__getitem__, unshown), key=lambda metric: -scores[metric]):
        if sum(map(len, lines)) + len(lines) + len(unshown[metric]) <= FURTHER_LIMIT:
            lines.append(unshown[metric])
    return "\n".join(lines)
