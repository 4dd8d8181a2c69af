"""Operations on market data."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

from storage.errors import BadInput
from storage.market.cells import stock_code
from storage.market.cutoff import parse_cutoff
from storage.market.exporting import export_histories
from storage.market.importing import Hints, Transfer, import_files
from storage.market.names import resolve, search
from storage.market.pack import load_pack
from storage.market.records import Company, Kind, Pack
from storage.market.source import Progress
from whiteboard.app import App


def pack(app: App, stock: str, as_of: str | None, progress: Progress = lambda _step: None) -> Pack:
    """What the analysts would be given."""
    cutoff, source = parse_cutoff(as_of), app.source()
    return load_pack(source, resolve(source, stock), cutoff, progress)


def import_data(
    app: App,
    files: Sequence[Path],
    to: Path | None,
    *,
    stock: str | None,
    name: str | None,
    kind: str | None,
    unadjusted: bool,
    replace: bool,
) -> Transfer:
    """Merge files into the folder `to`, or into the one that the settings name."""
    if to is None and app.settings.data in ("akshare", "sample"):
        raise BadInput("请用 --to 指定要导入的数据文件夹。", "Name the data folder to import into with --to.")
    if kind not in (None, *get_args(Kind)):
        kinds = ", ".join(get_args(Kind))
        raise BadInput(f"--kind 须为 {kinds} 之一。", f"--kind must be one of {kinds}.")
    folder = (to or Path(app.settings.data)).expanduser().resolve()
    hints = Hints(_code(app, folder, stock) if stock else None, name, cast(Kind | None, kind), unadjusted)
    return import_files(files, folder, hints, replace)


def _code(app: App, folder: Path, stock: str) -> str:
    """A code needs no list to be looked up in, which a new folder would not have."""
    if not any(char.isdigit() for char in stock):
        return resolve(app.source(str(folder)), stock).code
    if code := stock_code(stock):
        return code
    raise BadInput(f"“{stock}”不是六位股票代码。", f"{stock!r} is not a six-digit stock code.")


def export_data(
    app: App, stocks: Sequence[str], to: Path, as_of: str | None, replace: bool, progress: Progress
) -> Transfer:
    """Save at least what packs at `as_of` need as a data folder."""
    cutoff, source = parse_cutoff(as_of), app.source()
    companies = dict.fromkeys(resolve(source, stock) for stock in stocks)
    histories = [source.history(company, cutoff, progress) for company in companies]
    return export_histories(histories, app.settings.data, to.expanduser().resolve(), replace)


def stocks(app: App, text: str, limit: int = 10) -> list[Company]:
    """By part of a code or a name, best first."""
    return search(app.source(), text, limit)
