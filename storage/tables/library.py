"""The library's catalogue, passages and vectors. Whole texts are in the archive.

The word index, `library_index`, differs by database, so only its migration defines it.
"""

from datetime import date, datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class DocumentRow(SQLModel, table=True):
    __tablename__ = "library_documents"
    __table_args__ = (sa.Index("library_by_age", "added_at"),)

    id: str = Field(primary_key=True)
    title: str
    origin: str
    # For an undated document, the day it was added.
    published: date
    undated: bool
    added_at: datetime = Field(sa_type=Moment)
    # About no one company.
    general: bool
    passages: int
    # The model that has embedded all its passages.
    embedded_by: str | None


class SubjectRow(SQLModel, table=True):
    __tablename__ = "library_subjects"

    document_id: str = Field(primary_key=True, foreign_key="library_documents.id", ondelete="CASCADE")
    code: str = Field(primary_key=True)


class PassageRow(SQLModel, table=True):
    __tablename__ = "library_passages"
    __table_args__ = (sa.Index("library_passages_by_document", "document_id"),)

    # A document's passages are numbered in reading order.
    id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    document_id: str = Field(foreign_key="library_documents.id", ondelete="CASCADE")
    page: int | None
    text: str


class TermRow(SQLModel, table=True):
    """How many passages hold a term. The empty term counts them all."""

    __tablename__ = "library_terms"
    __table_args__ = ({"sqlite_with_rowid": False},)

    term: str = Field(primary_key=True)
    passages: int


class VectorRow(SQLModel, table=True):
    __tablename__ = "library_vectors"

    passage_id: int = Field(
        primary_key=True,
        foreign_key="library_passages.id",
        ondelete="CASCADE",
        sa_column_kwargs={"autoincrement": False},
    )
    # One signed byte a dimension, from the model that the document's row names.
    vector: bytes


documents = table_of(DocumentRow)
subjects = table_of(SubjectRow)
passages = table_of(PassageRow)
terms = table_of(TermRow)
vectors = table_of(VectorRow)
