"""The library."""

import hashlib
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import APIRouter, Form, Query, UploadFile

from storage.files import MB
from storage.library.documents import MAX_BYTES, clean
from storage.library.records import Entry, Passage
from whiteboard.operations import idempotency, library
from whiteboard.operations.orders import Prose, Words
from whiteboard.web.api.conventions import IdempotencyKey, Page
from whiteboard.web.context import Here

MOST_STOCKS = 50

router = APIRouter(prefix="/documents", tags=["documents"])


@router.post(
    "",
    status_code=201,
    max_body_size=MAX_BYTES + MB,
    form_limits={"max_files": 1, "max_fields": 2 * MOST_STOCKS},
)
def upload_document(
    app: Here,
    key: IdempotencyKey,
    file: UploadFile,
    date: Annotated[
        Words | None, Form(description="When it was published, if the file does not say.")
    ] = None,
    stocks: Annotated[list[Words], Form(max_length=MOST_STOCKS, description="The stocks it is about.")] = [],  # noqa: B006
) -> library.Added:
    """A PDF, DOCX, Markdown or text file. The same text always gets the same id."""
    # Only a title and a type are taken from the name. Windows' rules split at either kind of slash.
    name = PureWindowsPath(clean(file.filename or "")).name[-200:]
    upload = library.Upload(name, file.file.read(), date)
    request = f"document {(name, date, stocks)} {hashlib.sha256(upload.data).hexdigest()}"
    with idempotency.repeatable(app, key, request):
        return library.add(app, [upload], None, list(filter(str.strip, stocks)))[0]


@router.get("")
def list_documents(app: Here, page: Page) -> list[Entry]:
    return page.of(app.library.list)


@router.get("/search")
def search_documents(
    app: Here,
    q: Prose,
    stock: Annotated[list[Words], Query(max_length=MOST_STOCKS)] = [],  # noqa: B006 - FastAPI copies it
    as_of: Words | None = None,
    limit: Annotated[int, Query(ge=1, le=50)] = 10,
) -> list[Passage]:
    """Passages of documents and past research that were public at the cut-off, best first."""
    return library.search(app, q, as_of, stock, limit)


@router.delete("/{document_id}")
def remove_document(app: Here, document_id: Words) -> Entry:
    return app.library.remove(document_id)
