"""A backtest's charts, as plotly figures in plain dicts."""

from collections.abc import Mapping
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from agents.stances import STANCES
from committee.debate.records import CONFIDENCES
from storage.text import Lang
from whiteboard.flows.backtest.records import BacktestResult, Tally
from whiteboard.views.backtest import methods
from whiteboard.views.wording import words_of

Figure = dict[str, Any]

# As on Chinese exchanges, red is up and green is down.
UP, DOWN, MAIN, MUTED = "#c62828", "#2e7d32", "#1f4e79", "#9aa5b1"
# Inside a bar, a label would be lost against one theme's colours.
_LABELLED = {"textposition": "outside", "cliponaxis": False}


def plotly_script() -> Path:
    """plotly.js, in the installed wheel. Finding it imports nothing of plotly."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def backtest_charts(result: BacktestResult, lang: Lang) -> list[Figure]:
    words = words_of("backtest", lang)
    if not result.counts["scored"]:
        return []
    levels = {CONFIDENCES[level][lang]: tally for level, tally in result.by_confidence.items()}
    return [
        _hit_rates(words["methods"], methods(result, lang), words),
        _excess(result, lang),
        _hit_rates(words["by_confidence"], levels, words),
        _patterns(result, words),
        _hit_rates(words["by_date"], {str(day): tally for day, tally in result.by_date.items()}, words),
        _samples(result, lang),
    ]


def _figure(heading: str, traces: list[Figure], axis: Figure | None = None, **layout: object) -> Figure:
    return {
        "data": traces,
        "layout": {
            "title": {"text": heading, "x": 0.02},
            "xaxis": {"type": "category", "automargin": True, "showgrid": False},
            "yaxis": {"tickformat": ".1~%", "hoverformat": ".1%", "automargin": True, **(axis or {})},
            "margin": {"t": 60, "r": 20, "b": 50, "l": 50},
            "showlegend": False,
            **layout,
        },
    }


def _hit_rates(heading: str, tallies: Mapping[str, Tally], words: Mapping[str, str]) -> Figure:
    bounds = [(t.hit_rate or 0, *(t.interval or (t.hit_rate or 0,) * 2)) for t in tallies.values()]
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [f"{name}<br>n={tally.calls}" for name, tally in tallies.items()],
        "y": [tally.hit_rate for tally in tallies.values()],
        "texttemplate": " %{y:.0%}",
        "textposition": "middle right",
        "cliponaxis": False,
        "marker": {"color": MAIN, "size": 11},
        "error_y": {
            "array": [high - rate for rate, _, high in bounds],
            "arrayminus": [rate - low for rate, low, _ in bounds],
            "color": MAIN,
            "visible": any(tally.interval for tally in tallies.values()),
        },
    }
    coin = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": 0.5,
        "y1": 0.5,
        "line": {"color": MUTED, "dash": "dash"},
        "label": {
            "text": words["coin"],
            "textposition": "start",
            "yanchor": "bottom",
            "font": {"color": MUTED},
        },
    }
    figure = _figure(heading, [trace], {"range": [0, 1]}, shapes=[coin])
    figure["layout"]["xaxis"]["range"] = [-0.6, len(tallies) - 0.4]
    return figure


def _excess(result: BacktestResult, lang: Lang) -> Figure:
    means = [excess.mean for excess in result.by_stance.values()]
    trace = {
        "type": "bar",
        "x": [
            f"{STANCES[stance][lang]}<br>n={excess.samples}" for stance, excess in result.by_stance.items()
        ],
        "y": means,
        "texttemplate": "%{y:+.1%}",
        **_LABELLED,
        "marker": {"color": [_colour(mean) for mean in means]},
    }
    return _figure(words_of("backtest", lang)["by_stance"], [trace])


def _patterns(result: BacktestResult, words: Mapping[str, str]) -> Figure:
    seen = {name: pattern for name, pattern in result.by_pattern.items() if pattern.calls}
    names = [f"{words[name]}<br>n={pattern.calls}" for name, pattern in seen.items()]
    series = (
        ("with_pattern", [pattern.miss_rate for pattern in seen.values()], MAIN),
        ("otherwise", [pattern.miss_rate_otherwise for pattern in seen.values()], MUTED),
    )
    traces = [
        {"type": "bar", "name": words[name], "x": names, "y": rates, "marker": {"color": colour}}
        | {"texttemplate": "%{y:.0%}", **_LABELLED}
        for name, rates, colour in series
    ]
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
    return _figure(
        words["by_pattern"], traces, {"range": [0, 1.1]}, showlegend=True, legend=legend, bargap=0.5
    )


def _samples(result: BacktestResult, lang: Lang) -> Figure:
    scale = list(STANCES)
    scored = [(s, scale.index(s.stance)) for s in result.samples if s.status == "scored" and s.stance]
    trace = {
        "type": "scatter",
        "mode": "markers",
        # Spread sideways, so that points do not hide one another.
        "x": [place + (n * 0.618 % 1 - 0.5) / 2 for n, (_, place) in enumerate(scored)],
        "y": [sample.excess_return for sample, _ in scored],
        # plotly reads tags in any text.
        "text": [escape(f"{s.code} {s.name} {s.as_of}", quote=False) for s, _ in scored],
        "hoverinfo": "text+y",
        "marker": {"color": [_colour(sample.excess_return) for sample, _ in scored], "opacity": 0.6},
    }
    figure = _figure(words_of("backtest", lang)["each_sample"], [trace])
    figure["layout"]["xaxis"] |= {
        "type": "linear",
        "tickvals": list(range(len(scale))),
        "ticktext": [STANCES[stance][lang] for stance in scale],
        "range": [-0.5, len(scale) - 0.5],
        "zeroline": False,
    }
    return figure


def _colour(change: float | None) -> str:
    return UP if (change or 0) > 0 else DOWN
