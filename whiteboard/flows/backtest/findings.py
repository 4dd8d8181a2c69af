"""What a backtest may claim, in words, and what can still leak into it."""

from storage.text import Lang, Text
from whiteboard.flows.backtest.records import Finding, Tally

FEWEST = 50

_RATE = Text(
    zh="{calls} 次看多或看空的判断，命中 {hits} 次（{rate:.1%}）。",
    en="Of {calls} bullish or bearish calls, {hits} were right ({rate:.1%}). ",
)
_FINDINGS: dict[Finding, Text] = {
    "proves_nothing": Text(
        zh="有方向的已计分样本不足 {fewest} 个，这次回测证明不了任何事。",
        en="With fewer than {fewest} scored samples that take a side, this backtest proves nothing.",
    ),
    "one_period": Text(
        zh="样本都来自同一段行情，算不出区间，证明不了任何事。请加入相隔更远的日期。",
        en="All samples share one stretch of market, so there is no interval and this proves nothing. "
        "Add dates that are further apart.",
    ),
    "like_a_coin": Text(
        zh="95% 区间 {low:.1%} 至 {high:.1%} 包含 50%：没有证据表明它比抛硬币强。",
        en="The 95% interval, {low:.1%} to {high:.1%}, includes 50%: "
        "nothing shows it to be better than a coin.",
    ),
    "better_than_a_coin": Text(
        zh="95% 区间 {low:.1%} 至 {high:.1%} 高于 50%。采信之前，请先对照基线，并排除下述泄漏。",
        en="The 95% interval, {low:.1%} to {high:.1%}, is above 50%. "
        "Before believing it, compare the baselines and rule out the leaks below.",
    ),
    "worse_than_a_coin": Text(
        zh="95% 区间 {low:.1%} 至 {high:.1%} 低于 50%：它比抛硬币还差。",
        en="The 95% interval, {low:.1%} to {high:.1%}, is below 50%: it did worse than a coin.",
    ),
}
_MASKED = Text(
    zh="模型的记忆：名称、代码和年份已替换，但语言模型仍可能凭行业和数字认出公司，想起后来的走势。"
    "只有晚于模型训练截止日的日期才是干净的检验。",
    en="A model's own memory: the name, code and years were masked, but a language model may still know a "
    "company by its industry and figures, and recall what came next. "
    "Only dates after its training are a clean test.",
)
_UNMASKED = Text(
    zh="模型的记忆：这次没有遮蔽名称、代码和年份，语言模型可能直接记得后来的走势。"
    "只有晚于模型训练截止日的日期才是干净的检验。",
    en="A model's own memory: this run was not masked, so a language model may simply recall what came next. "
    "Only dates after its training are a clean test.",
)
_ALWAYS = (
    Text(
        zh="重述的数字：财报按公告日截取，但数值是数据源的最新版本，可能含有事后的更正；行业分类也是今天的。",
        en="Restated figures: statements are cut off by publication date, but their values are the source's "
        "latest and may hold later corrections. Industries are today's too.",
    ),
    Text(
        zh="幸存者偏差：按今天的名单选股，会漏掉后来退市的公司；持有期内行情中断的样本无法计分，而它们往往跌得最多。",
        en="Survivorship: a list drawn up today omits companies that were later delisted, and a sample whose "
        "prices stop during the holding cannot be scored, though such stocks often fell furthest.",
    ),
    Text(
        zh="收益不含交易成本，也不考虑涨跌停时无法成交；个股收益含分红，基准若是价格指数则不含，这对看多略为有利。",
        en="Returns ignore trading costs and limit-up days. A stock's return includes dividends and a price "
        "index's does not, which slightly favours bullish calls.",
    ),
)


def finding_of(debate: Tally) -> Finding:
    if debate.calls < FEWEST:
        return "proves_nothing"
    if debate.interval is None:
        return "one_period"
    low, high = debate.interval
    return "better_than_a_coin" if low > 0.5 else "worse_than_a_coin" if high < 0.5 else "like_a_coin"


def conclusion(finding: Finding, debate: Tally, lang: Lang) -> str:
    low, high = debate.interval or (0, 1)
    rate = (
        _RATE[lang].format(calls=debate.calls, hits=debate.hits, rate=debate.hit_rate) if debate.calls else ""
    )
    return rate + _FINDINGS[finding][lang].format(fewest=FEWEST, low=low, high=high)


def caveats(masked: bool, lang: Lang) -> tuple[str, ...]:
    return tuple(text[lang] for text in (_MASKED if masked else _UNMASKED, *_ALWAYS))
