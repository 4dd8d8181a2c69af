"""A company's price, quarterly results and valuation, as plotly figures in plain dicts."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from statistics import quantiles

from storage.market.amounts import format_value, scale_for
from storage.market.metrics import label
from storage.market.trend import Trend, Valuation
from storage.text import Lang
from whiteboard.views.charts import DOWN, MAIN, MUTED, UP, Figure
from whiteboard.views.wording import words_of

_DATES = {"type": "date", "tickformat": "%Y-%m", "hoverformat": "%Y-%m-%d", "showgrid": False, "nticks": 5}


def stock_charts(trend: Trend, lang: Lang, *, named: bool) -> Iterator[Figure]:
    """A series that the source lacks gets no chart."""
    words = words_of("html", lang)
    name = f"{trend.name} · " if named else ""
    if len(trend.prices) > 1:
        yield _figure(name + words["price"].format(len(trend.prices)), *_price(trend))
    if values := [value for series in trend.quarters.values() for value in series.values()]:
        scale, unit = scale_for(max(map(abs, values)), lang)
        yield _figure(name + words["quarters"].format(unit), *_quarters(trend.quarters, scale, lang))
    if valuation := trend.valuation:
        share = format_value(valuation.percentile, "percent", lang)
        title = words["valuation"].format(metric=label(valuation.metric, lang), share=share)
        yield _figure(name + title, *_valuation(valuation, lang))


def _figure(title: str, traces: list[Figure], layout: Figure) -> Figure:
    shared = {
        "title": {"text": title},
        "margin": {"t": 8, "r": 8, "b": 24, "l": 8},
        "yaxis": {"automargin": True, "hoverformat": ".2f", "nticks": 6},
        "hovermode": "x unified",
        "showlegend": False,
    }
    return {"data": traces, "layout": shared | layout}


def _price(trend: Trend) -> tuple[list[Figure], Figure]:
    days, opens, highs, lows, closes = zip(*trend.prices, strict=True)
    line = {"color": UP if closes[-1] >= closes[0] else DOWN, "width": 1.5}
    trace: Figure = {"type": "scatter", "y": closes, "line": line}
    if None not in (*opens, *highs, *lows):
        trace = {
            "type": "candlestick",
            "open": opens,
            "high": highs,
            "low": lows,
            "close": closes,
            "increasing": {"line": {"color": UP, "width": 1}, "fillcolor": "rgba(0,0,0,0)"},
            "decreasing": {"line": {"color": DOWN, "width": 1}, "fillcolor": DOWN},
        }
    closed = {days[0] + timedelta(days=n) for n in range((days[-1] - days[0]).days)} - set(days)
    axis = {
        "rangebreaks": [{"values": sorted(map(str, closed))}],
        "rangeslider": {"visible": False},
        **_DATES,
    }
    return [trace | {"x": list(map(str, days)), "name": ""}], {"xaxis": axis}


def _quarters(
    quarters: Mapping[str, Mapping[str, float]], scale: float, lang: Lang
) -> tuple[list[Figure], Figure]:
    traces = [
        {
            "type": "bar",
            "name": label(metric, lang),
            "x": list(series),
            "y": [value / scale for value in series.values()],
            "marker": {"color": colour},
        }
        for (metric, series), colour in zip(quarters.items(), (MUTED, MAIN), strict=True)
    ]
    # A quarter that is missing leaves a gap, and a few bars do not swell to fill the chart.
    known = [int(period[:4]) * 4 + int(period[-1]) - 1 for series in quarters.values() for period in series]
    periods = [f"{n // 4}Q{n % 4 + 1}" for n in range(min(*known, max(known) - 7), max(known) + 1)]
    # The latest quarter and the same one of earlier years, which is what it is compared with.
    axis = {"type": "category", "categoryarray": periods, "tickvals": periods[::-4], "tickangle": 0}
    return traces, {
        "xaxis": axis | {"showgrid": False, "range": [-0.5, len(periods) - 0.5]},
        "margin": {"t": 8, "r": 14, "b": 24, "l": 8},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }


def _valuation(valuation: Valuation, lang: Lang) -> tuple[list[Figure], Figure]:
    days, values = [str(day) for day, _ in valuation.days], [value for _, value in valuation.days]
    deciles = quantiles(values, n=10)
    bands = [
        {
            "type": "line",
            "xref": "paper",
            "x0": 0,
            "x1": 1,
            "y0": level,
            "y1": level,
            "layer": "below",
            "line": {"color": MUTED, "dash": "dot", "width": 1},
            "label": {"text": f" {share}%", "textposition": "end", "xanchor": "left", "yanchor": "middle"},
        }
        for share, level in ((20, deciles[1]), (50, deciles[4]), (80, deciles[7]))
    ]
    line = {"type": "scatter", "x": days, "y": values, "name": label(valuation.metric, lang)}
    latest = {"type": "scatter", "mode": "markers", "x": days[-1:], "y": values[-1:], "hoverinfo": "skip"}
    traces: list[Figure] = [
        line | {"line": {"color": MAIN, "width": 1.5}},
        latest | {"marker": {"color": MAIN, "size": 7}, "cliponaxis": False},
    ]
    return traces, {
        "xaxis": {"range": [days[0], days[-1]], **_DATES},
        "shapes": bands,
        "margin": {"t": 8, "r": 36, "b": 24, "l": 8},
    }
