"""Saving what any source holds as a data folder."""

from collections.abc import Sequence
from pathlib import Path

from storage.market.importing import Saved, Transfer, saved
from storage.market.merging import merging
from storage.market.source import History
from storage.text import Text


def export_histories(histories: Sequence[History], origin: str, folder: Path, replace: bool) -> Transfer:
    entries: list[Saved] = []
    failures = []
    with merging(folder, replace) as merge:
        for history in histories:
            code = history.company.code
            merge.company(history.company)
            merge.statements(code, history.statements)
            merge.bars(code, history.bars)
            merge.notices("announcements", code, history.announcements)
            merge.notices("news", code, history.news)
            merge.readings(code, history.readings)
            parts = {
                "statements": [statement.period_end for statement in history.statements],
                "bars": [bar.date for bar in history.bars],
                "announcements": [notice.published for notice in history.announcements],
                "news": [notice.published for notice in history.news],
                "readings": [reading.published for reading in history.readings],
            }
            entries += [saved(origin, code, part, days) for part, days in parts.items() if days]
            failures += [
                Text(
                    zh=f"{code} 的 {part} 未能获取：{cause.zh}",
                    en=f"Could not fetch {part} for {code}: {cause.en}",
                )
                for part, cause in history.unavailable.items()
            ]
            if not any(parts.values()) and not history.unavailable:
                failures.append(
                    Text(zh=f"数据源中没有 {code} 的数据。", en=f"The source holds nothing on {code}.")
                )
        if closes := dict(row for history in histories for row in history.benchmark):
            merge.benchmark(closes.items())
            entries.append(saved(origin, "", "benchmark", list(closes)))
    return Transfer(folder=folder, saved=tuple(entries), values=merge.counts, failures=tuple(failures))
