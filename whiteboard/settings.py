"""Settings: flags, then WHITEBOARD_* variables, then config.toml in the home folder."""

import os
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from storage.errors import BadInput, causes_of
from storage.files import read_toml
from storage.text import Lang
from whiteboard.notify.records import Channel

CONFIG = "config.toml"
MOST_TOKENS = 10**10


def home_folder() -> Path:
    home = os.environ.get("WHITEBOARD_HOME") or platformdirs.user_data_dir("whiteboard", appauthor=False)
    return Path(home).expanduser().resolve()


class RunnerAt(BaseModel, frozen=True, extra="forbid"):
    url: HttpUrl
    token: SecretStr
    # US dollars. Without them a call's cost is known only afterwards, if the runner reports it.
    input_cost_per_token: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    output_cost_per_token: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WHITEBOARD_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    home: Path = Field(default_factory=home_folder)
    data: str = "akshare"
    lang: Lang = "zh"

    model: str | None = None
    # Another model for an analyst (by id), a desk or a card kind.
    models: dict[str, str] = {}
    # Further litellm arguments for a model, by its name.
    model_options: dict[str, dict[str, JsonValue]] = {}
    embedding_model: str | None = None
    provider_calls: PositiveInt = 32
    provider_limits: dict[str, PositiveInt] = {}
    # Whether replies are shown as they arrive. Streaming a call takes several times its CPU.
    stream: bool = True
    call_seconds: PositiveFloat = 600
    yuan_per_dollar: PositiveFloat = 7.1

    max_depth: int = Field(default=1, ge=0, le=10)
    followups_per_card: int = Field(default=2, ge=0, le=10)
    followups_per_session: int = Field(default=6, ge=0, le=200)
    max_tokens: int = Field(default=300_000, gt=0, le=MOST_TOKENS)
    max_cost: PositiveFloat | None = Field(default=None, allow_inf_nan=False)

    daily_tokens: NonNegativeInt = 3_000_000
    max_open_sessions: NonNegativeInt = 4
    notify: dict[str, Channel] = {}

    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    archive_url: str | None = None
    threads: PositiveInt = 64
    lease_seconds: PositiveFloat = 30
    card_seconds: PositiveFloat = 1800
    max_attempts: PositiveInt = 5

    token: SecretStr | None = None
    # The names by which the server may be reached, besides localhost and any address.
    hosts: Annotated[
        tuple[str, ...],
        NoDecode,
        BeforeValidator(lambda names: names.replace(",", " ").split() if isinstance(names, str) else names),
    ] = ()
    callback_secret: SecretStr | None = None
    # Remote runners by name, and how often one is asked about a job of which no callback has come.
    runners: dict[str, RunnerAt] = {}
    poll_seconds: PositiveFloat = 30
    # What `whiteboard runner` itself asks of its callers.
    runner_token: SecretStr | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        assert isinstance(init_settings, InitSettingsSource)
        path = Path(init_settings.init_kwargs.get("home") or home_folder()) / CONFIG
        config = read_toml(path) if path.exists() else {}
        return init_settings, env_settings, InitSettingsSource(settings_cls, config)


def load(**flags: object) -> Settings:
    """Settings under the flags that were given; a flag that is None was not."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**{"home": home_folder(), **given})  # type: ignore[arg-type]
    except SettingsError as error:
        raise BadInput(f"设置有误：{error}", f"Bad setting: {error}") from None
    except ValidationError as error:
        causes = causes_of(error)
        raise BadInput(f"设置有误：{causes}", f"Bad setting: {causes}") from None
