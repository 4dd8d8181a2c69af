"""Probes what the settings name, and says what to do about each failure."""

import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Literal

from agents.models.protocol import RULES
from storage import clock
from storage.errors import Problem, Unavailable
from storage.frozen import Frozen
from storage.text import Text
from whiteboard.app import App

if TYPE_CHECKING:
    from storage.market.live.probe import Answer, Part

# `lacking` is not set up, and `degraded` works with something missing. Only `failed` stops the work.
Status = Literal["ok", "lacking", "degraded", "failed"]
NOTHING = Text(zh="", en="")
EMBEDDING_SECONDS = 30
_MODEL_ADVICE = Text(
    zh="检查模型名称、密钥、余额和服务地址。", en="Check the model's name, key, balance and endpoint."
)
# Each other part's title, and what to do when it fails.
_PARTS = {
    "data": (
        Text(zh="数据文件夹", en="Data folder"),
        Text(
            zh="修正该文件夹，或用 whiteboard data import 建立一个。",
            en="Mend the folder, or make one with whiteboard data import.",
        ),
    ),
    "roster": (
        Text(zh="分析师", en="Analysts"),
        Text(zh="修正或删除主目录中的 roster.toml。", en="Mend or remove roster.toml in the home folder."),
    ),
    "database": (
        Text(zh="数据库", en="Database"),
        Text(
            zh="检查 WHITEBOARD_DATABASE_URL 及其服务器；未设置时，检查主目录是否可写。",
            en="Check WHITEBOARD_DATABASE_URL and its server or, if it is unset, "
            "that the home folder is writable.",
        ),
    ),
    "archive": (
        Text(zh="归档", en="Archive"),
        Text(
            zh="检查 WHITEBOARD_ARCHIVE_URL：文件夹要可写，S3 要有 AWS_ENDPOINT_URL 和 AWS_* 密钥。",
            en="Check WHITEBOARD_ARCHIVE_URL: a folder must be writable, and S3 needs its AWS_* variables.",
        ),
    ),
    "broker": (
        Text(zh="消息队列", en="Broker"),
        Text(
            zh="启动 Redis，或修正 WHITEBOARD_BROKER_URL；单机使用时不必设置。",
            en="Start Redis or correct WHITEBOARD_BROKER_URL. One machine needs no broker.",
        ),
    ),
}


class Finding(Frozen):
    name: str
    title: Text
    status: Status = "ok"
    detail: Text = NOTHING
    advice: Text = NOTHING


def _same(words: str) -> Text:
    return Text(zh=words, en=words)


def _tried(name: str, probe: Callable[[], Text]) -> Finding:
    title, advice = _PARTS.get(name) or (_same(name.partition(":")[2]), _MODEL_ADVICE)
    try:
        return Finding(name=name, title=title, detail=probe())
    except Problem as problem:
        cause = problem.text
    except Exception as error:  # noqa: BLE001 - one broken part must not hide the others.
        # The message of an unexpected error could quote a key.
        cause = _same(type(error).__name__)
    return Finding(name=name, title=title, status="failed", detail=cause, advice=advice)


def _database(app: App) -> Text:
    with app.db.write():
        return _same("SQLite" if app.db.sqlite else "PostgreSQL")


def _archive(app: App) -> Text:
    key, data = f".doctor-{secrets.token_hex(8)}", secrets.token_bytes(16)
    app.store.put(key, data)
    try:
        if app.store.get(key) != data:
            raise Unavailable("读回的内容与写入的不同。", "What was read back is not what was written.")
    finally:
        app.store.delete(key)
    return Text(zh="可写入、读取和删除", en="Wrote, read and deleted an object")


def _broker(url: str) -> Text:
    from whiteboard.worker import Broker

    Broker(url).backlog()
    return Text(zh="已连接", en="Connected")


def _model(app: App, name: str) -> Text:
    app.models.check(name)
    app.models.probe(name)
    return Text(zh="已应答", en="Answered")


def _embedder(app: App, name: str) -> Text:
    from agents.models.ask import Models

    # The application's own would retry for minutes.
    models = Models(app.settings.model_options, EMBEDDING_SECONDS, waits=())
    size = len(models.embedder(name).embed(["白板"])[0])
    return Text(zh=f"{size} 维", en=f"{size} dimensions")


def _folder(app: App) -> Text:
    from storage.market.pack import load_pack
    from storage.market.records import Cutoff

    source = app.source()
    companies = source.companies()
    cutoff = Cutoff(day=clock.today(), present=True)
    for company in companies:
        history = source.history(company, cutoff, lambda _text: None)
        if history.bars or history.statements:
            facts = len(load_pack(source, company, cutoff, lambda _text: None).facts)
            return Text(
                zh=f"{len(companies)} 家公司；{company.code} 有 {facts} 条事实",
                en=f"{len(companies)} companies; {facts} facts for {company.code}",
            )
    raise Problem("文件夹中没有任何公司的财报或行情。", "The folder has no company's statements or bars.")


def _live_part(part: "Part", answers: Sequence["Answer"]) -> Finding:
    def line(answer: "Answer", lang: Literal["zh", "en"]) -> str:
        return f"{answer.function} ({answer.host}): {answer.failure[lang] if answer.failure else 'ok'}"

    failed = [answer for answer in answers if answer.failure]
    name = f"data:{part.name}"
    if not failed:
        return Finding(
            name=name, title=part.title, detail=_same(", ".join(dict.fromkeys(a.host for a in answers)))
        )
    detail = Text(zh="\n".join(line(a, "zh") for a in answers), en="\n".join(line(a, "en") for a in answers))
    status: Status = "degraded"
    if len(failed) < len(answers):
        advice = Text(
            zh="无需处理：会改用有应答的来源。", en="Nothing to do: a source that answers is used instead."
        )
    elif part.needed:
        status = "failed"
        advice = Text(
            zh="检查网络和代理（可把上述主机加入 NO_PROXY）；被限流时请过几小时再试；"
            "或用 --data 指定数据文件夹。",
            en="Check the network and any proxy (NO_PROXY can exempt these hosts). If you are banned, "
            "wait some hours. Or name a data folder with --data.",
        )
    else:
        advice = Text(
            zh="不影响研究，但会缺少这部分。检查网络和代理，或稍后再试。",
            en="Research runs without it. Check the network and any proxy, or try later.",
        )
    return Finding(name=name, title=part.title, status=status, detail=detail, advice=advice)


def _live(app: App) -> list[Finding]:
    from storage.market.live.probe import probe

    return [_live_part(part, answers) for part, answers in probe(app.settings.home / "cache")]


def _lacking(app: App) -> list[Finding]:
    settings, found = app.settings, []
    if settings.model in (None, RULES):
        found.append(
            Finding(
                name="model",
                title=Text(zh="语言模型", en="Language model"),
                status="lacking",
                detail=Text(
                    zh="未设置；只能用规则模型（rules）", en="None is set, so only the rules model can run"
                ),
                advice=Text(
                    zh="把 WHITEBOARD_MODEL 设为“服务商/模型”，并设置其密钥（如 DEEPSEEK_API_KEY）。",
                    en="Set WHITEBOARD_MODEL to PROVIDER/MODEL, and that provider's key, "
                    "such as DEEPSEEK_API_KEY.",
                ),
            )
        )
    if settings.data == "sample":
        found.append(
            Finding(
                name="live_data",
                title=Text(zh="真实数据", en="Real data"),
                status="lacking",
                detail=Text(zh="示例中的公司是虚构的", en="The sample's companies are fictional"),
                advice=Text(
                    zh="把 WHITEBOARD_DATA 设为 akshare 或一个数据文件夹。",
                    en="Set WHITEBOARD_DATA to akshare or to a data folder.",
                ),
            )
        )
    return found


def examine(app: App) -> list[Finding]:
    settings = app.settings
    names = [settings.model, *settings.models.values()]

    def read_roster() -> Text:
        names.extend(analyst.model for analyst in app.roster)
        return _same(str(len(app.roster)))

    roster = _tried("roster", read_roster)
    probes: dict[str, Callable[[], Text]] = (
        {} if settings.data == "akshare" else {"data": partial(_folder, app)}
    )
    probes |= {f"model:{name}": partial(_model, app, name) for name in names if name and name != RULES}
    if name := settings.embedding_model:
        probes[f"embedding:{name}"] = partial(_embedder, app, name)
    probes |= {"database": partial(_database, app), "archive": partial(_archive, app)}
    if settings.broker_url:
        probes["broker"] = partial(_broker, settings.broker_url.get_secret_value())
    # Made first, with its private mode, before a probe makes it as a side effect.
    _ = app.home
    with ThreadPoolExecutor(len(probes)) as pool:
        tried = pool.map(_tried, probes, probes.values())
        live = _live(app) if settings.data == "akshare" else []
        return [*live, *tried, roster, *_lacking(app)]
