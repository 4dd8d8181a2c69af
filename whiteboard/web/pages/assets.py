"""The stylesheet and the scripts. An address names the version of its content, so browsers keep it."""

import gzip
import zlib
from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from whiteboard.views.charts import plotly_script
from whiteboard.views.html.render import SCRIPT, STYLE

_OWN = Path(__file__).with_name("static")

router = APIRouter()


@cache
def _parts() -> dict[str, tuple[Path, ...]]:
    return {
        "style.css": (STYLE, _OWN / "pages.css", _OWN / "board.css"),
        "pages.js": (_OWN / "live.js", _OWN / "forms.js"),
        "charts.js": (plotly_script(), SCRIPT),
    }


@cache
def content(name: str) -> bytes:
    return b"\n".join(path.read_bytes() for path in _parts()[name])


@cache
def address(name: str) -> str:
    return f"/static/{name}?v={zlib.crc32(content(name)):08x}"


@cache
def _zipped(name: str) -> bytes:
    return gzip.compress(content(name), compresslevel=4)


@router.get("/static/{name}")
def asset(request: Request, name: str) -> Response:
    if name not in _parts():
        raise HTTPException(404)
    headers = {"Cache-Control": "private, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    media = "text/css" if name.endswith(".css") else "text/javascript"
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_zipped(name), media_type=media, headers=headers | {"Content-Encoding": "gzip"})
    return Response(content(name), media_type=media, headers=headers)
