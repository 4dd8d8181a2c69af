"""A company's Shenwan industry at the cut-off, and how its peers were valued."""

from collections.abc import Mapping
from datetime import date
from statistics import median

from storage.market.cells import exchange
from storage.market.live import hosts
from storage.market.live.bars import HOLIDAY, valuation_feed
from storage.market.live.feed import Feed
from storage.market.live.fetcher import Fetcher, Got
from storage.market.live.listings import Listing
from storage.market.live.need import Need
from storage.market.live.table import Table, code, day, number
from storage.market.records import Kind
from storage.market.source import Reading

# The workbook has only codes. These are the first level of the 2021 scheme, then codes of earlier ones.
NAMES = {
    "11": "农林牧渔", "22": "基础化工", "23": "钢铁", "24": "有色金属", "27": "电子", "28": "汽车",
    "33": "家用电器", "34": "食品饮料", "35": "纺织服饰", "36": "轻工制造", "37": "医药生物",
    "41": "公用事业", "42": "交通运输", "43": "房地产", "45": "商贸零售", "46": "社会服务", "48": "银行",
    "49": "非银金融", "51": "综合", "61": "建筑材料", "62": "建筑装饰", "63": "电力设备", "64": "机械设备",
    "65": "国防军工", "71": "计算机", "72": "传媒", "73": "通信", "74": "煤炭", "75": "石油石化",
    "76": "环保", "77": "美容护理",
    "21": "采掘", "25": "建筑建材", "26": "机械设备", "31": "交运设备", "32": "信息设备", "44": "非银金融",
    "4401": "银行", "47": "信息服务",
}  # fmt: skip
KINDS: Mapping[str, Kind] = {
    "48": "bank",
    "4401": "bank",
    "4901": "broker",
    "4403": "broker",
    "4902": "insurer",
    "4404": "insurer",
}
# Each peer is a request. A larger group is sampled evenly by code, and the fact's source says so.
MOST_PEERS = 10
FEWEST_PEERS = 3
VALUED_FROM = date(2018, 1, 2)


def _classes(table: Table) -> list[tuple[date, str, str]]:
    found = [
        (when, code(row["symbol"]), code(row["industry_code"]))
        for row in table.rows
        if (when := day(row["start_date"])) and row["industry_code"]
    ]
    if not found:
        raise ValueError("no dated classes")
    return sorted(found)


CLASSES = Feed(
    "stock_industry_clf_hist_sw", hosts.SHENWAN, {}, ("symbol", "start_date", "industry_code"), _classes
)


def classes(fetcher: Fetcher, need: Need) -> Got[dict[str, str]]:
    """Every stock's industry code. The host is often out of reach, and an old copy is nearly as good."""
    got = fetcher.first([CLASSES], need.within(hours=7 * 24))
    if got.value is None:
        return Got(None, failure=got.failure)
    return Got({stock: group for when, stock, group in got.value if need.cutoff.admits(when)}, got.source)


def name_of(group: str) -> str:
    return NAMES.get(group[:4]) or NAMES.get(group[:2], "")


def kind_of(group: str) -> Kind:
    return KINDS.get(group[:4]) or KINDS.get(group[:2], "general")


def comparison_feed(stock: str) -> Feed[dict[str, float]]:
    columns = {"peer_pe_median": "市盈率-TTM", "peer_pb_median": "市净率-MRQ"}

    def read(table: Table) -> dict[str, float]:
        row = next((row for row in table.rows if row["简称"] == "行业中值"), None)
        if row is None:
            raise ValueError("no industry median")
        values = {metric: number(row[column]) for metric, column in columns.items()}
        return {metric: value for metric, value in values.items() if value and value > 0}

    args = {"symbol": exchange(stock).upper() + stock}
    return Feed(
        "stock_zh_valuation_comparison_em", hosts.EASTMONEY_F10, args, ("简称", *columns.values()), read
    )


def peer_medians(
    fetcher: Fetcher,
    stock: str,
    groups: Got[dict[str, str]],
    listed: Mapping[str, Listing],
    need: Need,
    when: date,
) -> Got[list[Reading]]:
    """`when` is the last trading day. Eastmoney's median is a snapshot, fit only for the present."""
    failure = None
    if need.cutoff.present:
        got = fetcher.first([comparison_feed(stock)], max(Need.last_close().after, need.within(hours=1)))
        if got.value and not got.failure:
            return Got(
                [Reading(metric, str(when), value, when, got.source) for metric, value in got.value.items()]
            )
        failure = got.failure
    if groups.value is None or stock not in groups.value or when < VALUED_FROM:
        return Got([], failure=failure or groups.failure)
    trading = sorted(
        (other, group)
        for other, group in groups.value.items()
        if other != stock and (listed[other].trades_on(when) if other in listed else not listed)
    )
    for digits in (6, 4, 2):
        prefix = groups.value[stock][:digits]
        peers = [other for other, group in trading if group.startswith(prefix)]
        if len(peers) > FEWEST_PEERS:
            break
    count = min(len(peers), MOST_PEERS)
    values: dict[str, list[float]] = {"peer_pe_median": [], "peer_pb_median": []}
    failed = 0
    for index in range(count):
        peer = fetcher.first([valuation_feed(peers[index * len(peers) // count])], need.within(hours=1))
        failed += bool(peer.failure)
        if failed > count / 3:
            return Got(None, failure=peer.failure)
        if peer.value and not peer.failure:
            for found, ratio in zip(values.values(), (peer.value.pe_ttm, peer.value.pb), strict=True):
                latest = max((day for day in ratio if when - HOLIDAY <= day <= when), default=None)
                if latest and ratio[latest] > 0:
                    found.append(ratio[latest])
    source = "akshare stock_value_em, {} of the {} other stocks in Shenwan {}"
    return Got(
        [
            Reading(metric, str(when), median(found), when, source.format(len(found), len(peers), prefix))
            for metric, found in values.items()
            if len(found) >= FEWEST_PEERS
        ]
    )
