"""One company's history, its parts fetched side by side so that no host waits on another's spacing."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from storage.market.live import bars, industry, notices, readings, statements
from storage.market.live.fetcher import Fetcher, Got
from storage.market.live.listings import Listing, registered_name
from storage.market.live.need import Need
from storage.market.live.returns import with_changes
from storage.market.records import Company, Notice
from storage.market.source import Bar, History, Reading
from storage.text import Text, joined

# More than `history` ever submits, so that no part waits for a thread.
THREADS = 16
SECTIONS = {"bank": "银行", "broker": "非银金融", "insurer": "非银金融"}


def _failures(**parts: Got[Any] | Sequence[Got[Any]]) -> dict[str, Text]:
    causes = {
        name: [got.failure for got in ([part] if isinstance(part, Got) else part) if got.failure]
        for name, part in parts.items()
    }
    return {name: joined(found) for name, found in causes.items() if found}


def _daily(fetcher: Fetcher, listing: Listing, need: Need, market: bars.Market) -> Got[list[Bar]]:
    def behind(found: list[Bar]) -> int:
        return 0 if listing.delisted else max(0, (market.due - found[-1].date).days)

    got = fetcher.first(bars.bar_feeds(listing.code, need), need.after, behind)
    traded, last = bars.trading(market.calendar), need.last_bar
    return replace(got, value=[bar for bar in got.value or () if bar.date <= last and traded(bar.date)])


def prices(fetcher: Fetcher, company: Company, listing: Listing, need: Need) -> History:
    market = bars.market(fetcher, need)
    daily = _daily(fetcher, listing, need, market)
    factors = fetcher.first([bars.factor_feed(company.code)], need.after)
    dividends: Got[list[readings.Dividend]] = Got([])
    if factors.failure:
        dividends = fetcher.first([readings.dividend_feed(company.code)], need.after)
    changed = with_changes(company.code, daily.value or [], factors, dividends)
    return History(
        company,
        bars=changed.value or (),
        bars_source=daily.source,
        benchmark=list((market.benchmark.value or {}).items()),
        benchmark_source=market.benchmark.source,
        unavailable=_failures(bars=daily, benchmark=market.benchmark, pct_change=changed),
    )


def history(
    fetcher: Fetcher, pool: Executor, company: Company, listed: Mapping[str, Listing], need: Need
) -> History:
    stock, cutoff = company.code, need.cutoff
    listing = listed.get(stock) or Listing(stock, company.name)
    market = pool.submit(bars.market, fetcher, need)
    daily = pool.submit(lambda: _daily(fetcher, listing, need, market.result()))
    factors = pool.submit(fetcher.first, [bars.factor_feed(stock)], need.after)
    valued = pool.submit(bars.valuation, fetcher, stock, need)
    dividends = pool.submit(fetcher.first, [readings.dividend_feed(stock)], need.after)
    macro = pool.submit(
        lambda: [fetcher.first([feed], need.within(hours=6)) for feed in readings.MACRO.values()]
    )
    ratios = pool.submit(fetcher.first, [statements.ratios_feed(stock)], need.after)
    sheets = pool.submit(
        lambda: [
            statements.statement(fetcher, listing, sheet, ratios.result(), need)
            for sheet in statements.SHEETS
        ]
    )
    groups = pool.submit(industry.classes, fetcher, need)
    peers = pool.submit(
        lambda: industry.peer_medians(fetcher, stock, groups.result(), listed, need, market.result().due)
    )
    filings = pool.submit(notices.filings, fetcher, stock, need)
    texts = pool.submit(lambda: notices.with_texts(fetcher, filings.result().value or ()))
    name = company.name
    news: Got[list[Notice]]
    if cutoff.present:
        news = fetcher.first([notices.news_feed(company)], need.after)
    else:
        reason = Text(
            zh="新闻只有当前的，没有历史记录", en="the source has only current news, and no archive"
        )
        news = Got(None, failure=reason)
        name = registered_name(fetcher, stock, listing.name, need)
        name = name or notices.signed_name(fetcher, company, filings.result(), need)

    reports = [got.value for got in (*sheets.result(), ratios.result()) if got.value]
    group = (groups.result().value or {}).get(stock, "")
    kind = next((report.kind for report in reports if report.kind), None) or industry.kind_of(group)
    found = [statement for report in reports for statement in report.statements]
    if kind != "general":
        # A bank's or a broker's borrowings are under other headings, so this sum would be only a part.
        found = [replace(s, values={k: v for k, v in s.values.items() if k != "debt"}) for s in found]
    changed = with_changes(stock, daily.result().value or [], factors.result(), dividends.result())
    paid = [
        Reading(
            "dividend_per_share",
            str(dividend.period),
            dividend.cash,
            dividend.published,
            dividends.result().source,
        )
        for dividend in dividends.result().value or ()
        if dividend.cash
    ]
    others = [reading for got in (*macro.result(), peers.result()) for reading in got.value or ()]
    return History(
        Company(
            code=stock,
            name=name,
            kind=kind,
            industry=industry.name_of(group) or SECTIONS.get(kind, listing.industry),
        ),
        name_dated=True,
        statements=sorted(found, key=lambda statement: (statement.period_end, statement.published)),
        bars=_valued(changed.value or [], valued.result().value, market.result()),
        bars_source=daily.result().source,
        valuation_source=valued.result().source,
        announcements=texts.result().value or (),
        news=news.value or (),
        readings=sorted([*paid, *others], key=lambda reading: reading.published),
        benchmark=list((market.result().benchmark.value or {}).items()),
        benchmark_source=market.result().benchmark.source,
        unavailable=_failures(
            statements=sheets.result(),
            roe=ratios.result(),
            bars=daily.result(),
            pct_change=changed,
            valuation=valued.result(),
            benchmark=market.result().benchmark,
            announcements=filings.result(),
            announcement_text=texts.result(),
            news=news,
            dividends=dividends.result(),
            industry=groups.result(),
            peers=peers.result(),
            macro=macro.result(),
        ),
    )


def _valued(daily: list[Bar], valuation: bars.Valuation | None, market: bars.Market) -> list[Bar]:
    if valuation is None:
        return daily
    pe, pb, cap = valuation
    daily = daily or [Bar(when) for when in filter(bars.trading(market.calendar), sorted({*pe, *pb}))]
    return [
        bar._replace(pe_ttm=pe.get(bar.date), pb=pb.get(bar.date), market_cap=cap.get(bar.date))
        for bar in daily
    ]
