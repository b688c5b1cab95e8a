"""Settings, from INTAKE_* variables. The descriptions are the reference in docs/settings.md."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from intake.errors import IntakeError, first_problem

MODELS = Path(__file__).parent / "models"


class Limits(BaseModel):
    max_bytes: PositiveInt = Field(2_000_000_000, description="Bytes in a file.")
    max_pixels: PositiveInt = Field(150_000_000, description="Pixels in a page.")
    max_pages: PositiveInt = Field(10_000, description="Pages in a file.")
    max_seconds: PositiveFloat = Field(25, description="Seconds for one attempt at a page.")
    max_memory: PositiveInt = Field(4_000_000_000, description="Bytes of data in a worker.")


class ReadSettings(Limits):
    model: Path = Field(MODELS / "labeller", description="The bundle that labels pages.")
    fields: Path | None = Field(None, description="The bundle that finds fields; unset, none.")
    engine: Literal["auto", "builtin", "tesseract"] = Field(
        "auto", description="The OCR engine; `auto` is the built-in one for the languages it reads."
    )
    language: str = Field("eng", description="The pages' languages, such as `eng+ell`.")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="Where the networks run.")
    workers: PositiveInt | None = Field(
        None, description="Worker processes; unset, one a core, or two with CUDA."
    )
    pdf: bool = Field(True, description="Keep page images and build a PDF for each document.")
    straighten: bool = Field(True, description="Put sideways, upside-down and skewed pages right.")
    barcodes: bool = Field(True, description="Read barcodes. Separator sheets need it.")
    separator_pattern: re.Pattern[str] = Field(
        re.compile(r"INTAKE-SEPARATOR(;class=(?P<class>[^;]+))?(;case=(?P<case>.+))?"),
        description="A barcode that marks a separator sheet.",
    )
    first_page_pattern: re.Pattern[str] | None = Field(
        None, description="A barcode that marks a document's own first page."
    )


class Settings(ReadSettings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="INTAKE_", env_ignore_empty=True, frozen=True)

    model_splits: bool = Field(True, description="Let the model split; if false, only barcodes do.")

    kafka_bootstrap: str = Field("127.0.0.1:9092", description="Brokers, separated by commas.")
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = Field(
        "PLAINTEXT", description="Kafka's security protocol."
    )
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = Field(
        "SCRAM-SHA-512", description="The SASL mechanism."
    )
    kafka_username: str = Field("", description="The SASL user.")
    kafka_password: SecretStr = Field(SecretStr(""), description="The SASL password.")
    kafka_ca_file: Path | None = Field(None, description="The brokers' CA; unset, the system's.")
    kafka_certificate_file: Path | None = Field(None, description="A client's PEM, with its key.")
    topic_prefix: str = Field(
        "intake",
        pattern=r"^[A-Za-z0-9._-]+$",
        description="Begins each topic, group and Redis key.",
    )
    redis_url: SecretStr = Field(
        SecretStr("redis://127.0.0.1:6379/0"), description="Redis; `rediss://` for TLS."
    )
    store_url: str = Field("intake-store", description="A folder or `s3://bucket/prefix`.")
    idle_seconds: PositiveFloat = Field(600, description="Silence that closes an unfinished batch.")
    late_days: PositiveFloat = Field(7, description="How long a closed batch takes late pages.")
    outage_seconds: PositiveFloat = Field(300, description="How long an outage is waited out.")
    session_seconds: float = Field(20, ge=6, description="How long a dead process keeps its work.")
    http_host: str = Field("127.0.0.1", description="The address for metrics and probes.")
    http_port: int | None = Field(None, gt=0, lt=65536, description="Their port; unset, none.")

    hold: bool = Field(
        False, description="Keep doubtful documents off `intake.documents` until they are approved."
    )
    review_url: HttpUrl | None = Field(
        None, description="The review page's address in browsers; unset, loopback."
    )
    review_login: Literal["link", "proxy"] = Field("link", description="Who says who may review.")
    review_secret: SecretStr | None = Field(
        None,
        min_length=24,
        description="Signs the links, or proves the proxy; unset, links end with the process.",
    )


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those of `overrides` that are not None."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        name, _, problem = first_problem(error).partition(": ")
        raise IntakeError(f"INTAKE_{name.upper()}: {problem}.") from None
