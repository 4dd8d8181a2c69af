"""Jobs that are away on a runner, and the callbacks that have been heard."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class RemoteJobRow(SQLModel, table=True):
    """Exists from before a job is sent until its reply is archived and charged."""

    __tablename__ = "remote_jobs"

    id: str = Field(primary_key=True)
    # Not a foreign key: the job must outlive a `rebuild` of its card, to be harvested or called off.
    card_id: str = Field(unique=True)
    runner: str
    # The most that it can spend, held against the session's budget.
    reserved_tokens: int
    reserved_cost: float
    # Whether news of it has come since the card last asked.
    news: bool
    polled_at: datetime = Field(sa_type=Moment)
    deadline: datetime = Field(sa_type=Moment)


class CallbackDeliveryRow(SQLModel, table=True):
    __tablename__ = "callback_deliveries"

    # The sender's webhook-id.
    id: str = Field(primary_key=True)
    job_id: str
    received_at: datetime = Field(sa_type=Moment, index=True)


remote_jobs = table_of(RemoteJobRow)
callback_deliveries = table_of(CallbackDeliveryRow)
