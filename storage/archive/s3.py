"""An archive in any S3-compatible store. The endpoint and keys come from boto3's own AWS_* variables."""

from collections.abc import Iterator
from contextlib import contextmanager

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from storage.archive.store import Damaged
from storage.errors import Unavailable


class S3Store:
    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=64,
        )
        self._client = boto3.Session().client("s3", config=config)

    def put(self, key: str, data: bytes, *, sync: bool = True) -> None:
        with self._reachable():
            try:
                self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=data)
            except self._client.exceptions.NoSuchBucket:
                self._client.create_bucket(Bucket=self._bucket)
                self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=data)

    def get(self, key: str) -> bytes:
        with self._reachable():
            try:
                return self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"].read()
            except self._client.exceptions.NoSuchKey:
                raise Damaged(key) from None

    def names(self, folder: str) -> list[str]:
        prefix = f"{self._prefix}{folder}/"
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=prefix, Delimiter="/"
        )
        keys: list[str] = []
        with self._reachable():
            try:
                for page in pages:
                    keys += [item["Key"] for item in page.get("Contents", [])]
                    keys += [item["Prefix"] for item in page.get("CommonPrefixes", [])]
            except self._client.exceptions.NoSuchBucket:
                return []
        return sorted(filter(None, (key.removeprefix(prefix).rstrip("/") for key in keys)))

    def delete(self, key: str) -> None:
        with self._reachable():
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            cause = f"{self._url}: {error}"
            raise Unavailable(f"归档不可用：{cause}", f"The archive is unavailable: {cause}") from error
