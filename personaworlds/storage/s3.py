"""Objects on S3, at one request for each operation.

Arrow's file system asks for an object's size before it reads or deletes it, deletes one at a time, and then writes a
marker for its folder. So it serves only where Arrow itself reads or copies, and for very large uploads.
"""

import errno
import io
import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError, IncompleteReadError
from botocore.exceptions import ConnectionError as ConnectError
from botocore.session import Session
from pyarrow.fs import AwsDefaultS3RetryStrategy, FileInfo, FileType, S3FileSystem

Result = TypeVar("Result")

# S3 answers 503 while it spreads a busy prefix over more servers, which takes longer than the clients' few seconds.
RETRY_SECONDS = 120
# A server that has never answered is more likely misnamed than busy.
FIRST_CONTACT_SECONDS = 5
LONGEST_PAUSE = 10
# Arrow's pauses double from 25 ms, so this many add up to about the same time.
ARROW_RETRIES = 12
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
KEYS_PER_DELETE = 1000
CONNECTIONS = 32


class Bucket:
    """Paths are Arrow's: `bucket/key`. A failure is an `OSError`."""

    def __init__(self, name: str, parsed: S3FileSystem) -> None:
        """`parsed` is what Arrow made of the URI, so that both clients connect in the same way."""
        options: dict[str, Any] = parsed.__reduce__()[1][0]
        self.name, self._has_answered = name, False
        self.fs = S3FileSystem(**options, retry_strategy=AwsDefaultS3RetryStrategy(ARROW_RETRIES))
        endpoint = options["endpoint_override"]
        self._client = Session().create_client(
            "s3",
            region_name=parsed.region or None,
            endpoint_url=(endpoint if "://" in endpoint else f"{options['scheme']}://{endpoint}") if endpoint else None,
            verify=options["tls_ca_file_path"] or None,
            aws_access_key_id=options["access_key"],
            aws_secret_access_key=options["secret_key"],
            aws_session_token=options["session_token"] or None,
            config=Config(
                signature_version=UNSIGNED if options["anonymous"] else None,
                s3={"addressing_style": "path" if endpoint and not options["force_virtual_addressing"] else "auto"},
                retries={"total_max_attempts": 1},
                max_pool_connections=CONNECTIONS,
                connect_timeout=FIRST_CONTACT_SECONDS,
                proxies={},  # As in Arrow.
                # Many other servers that speak S3 reject the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        )

    def open(self, path: str, first: int) -> pa.NativeFile:
        """Fetches the `first` bytes, with which comes the size."""
        head, size = self.read(path, range(first))
        return pa.BufferReader(head) if len(head) == size else pa.PythonFile(RangeReader(self, path, head, size), "r")

    def read(self, path: str, part: range | None = None) -> tuple[bytes, int]:
        """The object's bytes, or a part of them, and its size."""

        def get() -> tuple[bytes, int]:
            span = {"Range": f"bytes={part.start}-{part.stop - 1}"} if part else {}
            try:
                answer = self._client.get_object(Bucket=self.name, Key=_key(path), **span)
            except ClientError as error:
                if _status(error) == 416:  # An empty object has no first byte.
                    return b"", 0
                raise
            content = answer["Body"].read()
            return content, int(answer.get("ContentRange", "").rpartition("/")[2] or len(content))

        return self._retried(path, get)

    def write(self, path: str, content: bytes) -> None:
        self._ask(path, "put_object", Key=_key(path), Body=content)

    def file_info(self, path: str) -> FileInfo | None:
        if not _key(path):
            return None
        try:
            head = self._ask(path, "head_object", Key=_key(path))
            return FileInfo(path, FileType.File, size=head["ContentLength"], mtime=head["LastModified"])
        except FileNotFoundError:
            return None
        except PermissionError:
            # This is also the answer for a missing key, to those who may not list the whole bucket.
            try:
                first = next(self._listing(path, _key(path), MaxKeys=1), None)
            except PermissionError:
                self.is_folder(path)  # The top of a permitted prefix may be listed only with its slash.
                return None
            return first if first and first.path == path else None

    def is_folder(self, path: str) -> bool:
        return next(self._listing(path, _prefix(path), MaxKeys=1), None) is not None or not _key(path)

    def below(self, path: str, recursive: bool) -> list[FileInfo]:
        """What is in a folder. If `recursive`, a folder in the result is a marker object."""
        found = self._listing(path, _prefix(path), **({} if recursive else {"Delimiter": "/"}))
        return [info for info in found if recursive or info.path != path]

    def delete(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), KEYS_PER_DELETE):
            batch = paths[start : start + KEYS_PER_DELETE]
            for path in self._delete_together(batch) if len(batch) > 1 else batch:
                self._ask(path, "delete_object", Key=_key(path))

    def _delete_together(self, paths: Sequence[str]) -> Sequence[str]:
        """Returns those that are left: all of them on a server that lacks this request."""
        keys = [{"Key": _key(path)} for path in paths]
        try:
            answer = self._ask(paths[0], "delete_objects", Delete={"Objects": keys, "Quiet": True})
        except TimeoutError:
            raise
        except OSError:
            return paths
        return [f"{self.name}/{error['Key']}" for error in answer.get("Errors", ())]

    def _listing(self, path: str, prefix: str, **options: Any) -> Iterator[FileInfo]:
        while True:
            try:
                page = self._ask(path, "list_objects_v2", Prefix=prefix, **options)
            except FileNotFoundError:  # No such bucket.
                return
            for found in page.get("Contents", ()):
                kind = FileType.Directory if found["Key"].endswith("/") else FileType.File
                name = f"{self.name}/{found['Key'].removesuffix('/')}"
                yield FileInfo(name, kind, size=found["Size"], mtime=found["LastModified"])
            for found in page.get("CommonPrefixes", ()):
                yield FileInfo(f"{self.name}/{found['Prefix'].removesuffix('/')}", FileType.Directory)
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def _ask(self, path: str, operation: str, **arguments: Any) -> Any:
        return self._retried(path, lambda: getattr(self._client, operation)(Bucket=self.name, **arguments))

    def _retried(self, path: str, request: Callable[[], Result]) -> Result:
        """botocore's own retries would not cover a body that is cut short, and count tries and not time."""
        started, pause = time.monotonic(), 0.05
        while True:
            try:
                result = request()
                self._has_answered = True
                return result
            except ClientError as error:
                self._has_answered = True
                code, message = (error.response.get("Error", {}).get(name, "") for name in ("Code", "Message"))
                cause = f"{code}: {message}"
                if _status(error) not in PASSING_STATUSES and code != "RequestTimeout":
                    number = {403: errno.EACCES, 404: errno.ENOENT}.get(_status(error), errno.EIO)
                    raise OSError(number, f"S3 answered {cause}", f"s3://{path}") from None
            except (ConnectError, HTTPClientError, IncompleteReadError) as error:
                cause = str(error)
            except BotoCoreError as error:  # Such as missing credentials.
                raise OSError(errno.EIO, " ".join(str(error).split()), f"s3://{path}") from None
            if (waited := time.monotonic() - started) > (
                RETRY_SECONDS if self._has_answered else FIRST_CONTACT_SECONDS
            ):
                raise OSError(errno.ETIMEDOUT, f"S3 failed for {waited:.0f} s ({cause})", f"s3://{path}")
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause, LONGEST_PAUSE)


class RangeReader(io.RawIOBase):
    """A large object. Each read beyond its head is a request."""

    def __init__(self, bucket: Bucket, path: str, head: bytes, size: int) -> None:
        self._bucket, self._path, self._head, self._size, self._position = bucket, path, head, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start, end = self._position, self._size if size < 0 else min(self._position + size, self._size)
        content = self._head[start:end]
        if rest := range(start + len(content), end):
            more, size_now = self._bucket.read(self._path, rest)
            if size_now != self._size:
                raise OSError(errno.EIO, "It changed while it was read", f"s3://{self._path}")
            content += more
        self._position += len(content)
        return content


def _key(path: str) -> str:
    return path.partition("/")[2]


def _prefix(path: str) -> str:
    return _key(f"{path}/")


def _status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
