"""Reads multipart uploads into bounded memory.

Starlette's reader would spool photos to disk unencrypted, and would lose the text fields of a
refused request, which may report a fever.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, TypeVar, get_origin

from fastapi import Request
from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from solewatch.analysis.photo import MAX_BYTES
from solewatch.errors import Problem, invalid
from solewatch.http.budget import Budget
from solewatch.http.gate import BODY_LIMIT
from solewatch.http.problems import as_problem

Form = TypeVar("Form", bound=BaseModel)

_PHOTO = "image"
_MAX_PARTS = 64
_MAX_TEXT_BYTES = 50_000  # of all fields together
_SHORT_FIELD_BYTES = 100  # these are read even then, since they may be red flags
# Reading on past a refused photo finds the fields behind it, and lets the client see the reply.
_MAX_REQUEST_BYTES = 4 * MAX_BYTES


@dataclass
class Upload:
    fields: dict[str, list[str]] = field(default_factory=dict)
    """Names are in lower case. Empty values, which forms send for "not given", are left out."""
    photos: list[bytes] = field(default_factory=list)
    refusal: Problem | None = None
    """If set there are no photos, but `fields` has whatever arrived."""

    def parsed(self, form: type[Form]) -> Form:
        """The fields as `form`, once the upload is known to be whole and to hold a photo."""
        if self.refusal:
            raise self.refusal
        if not self.photos:
            raise Problem("no_photo", f"Send the photo in the field `{_PHOTO}`.")
        values: dict[str, object] = {}
        for name, given in self.fields.items():
            known = form.model_fields.get(name)
            if known and get_origin(known.annotation) is list:
                values[name] = given
            elif len(set(given)) > 1:
                raise Problem("invalid_input", f"`{name}` was sent twice, with different values.")
            else:
                values[name] = given[0]
        try:
            return form.model_validate(values)
        except ValidationError as error:
            raise invalid(error.errors()) from None


class UploadMemory(Budget):
    """Charged as bytes arrive, so that a stalled upload holds only what it has sent."""


class UploadReader:
    def __init__(self, memory: UploadMemory, sender: Hashable, max_photos: int) -> None:
        self._memory, self._sender = memory, sender
        self._max_photos = max_photos
        self._upload = Upload()
        self._held = self._parts = 0
        self._text_room = _MAX_TEXT_BYTES
        self._ended = False
        self._header = bytearray()
        self._name = ""
        self._content = BytesIO()

    async def read(self, request: Request) -> Upload:
        request.scope[BODY_LIMIT] = _MAX_REQUEST_BYTES
        kind, options = parse_options_header(request.headers.get("content-type"))
        try:
            if kind != b"multipart/form-data" or not options.get(b"boundary"):
                message = f"Send multipart/form-data, with the photo in `{_PHOTO}`."
                raise Problem("not_multipart", message, 415)
            parser = MultipartParser(options[b"boundary"], self._callbacks())
            async for chunk in request.stream():
                parser.write(chunk)
            if not self._ended:
                raise ClientDisconnect
        except FormParserError:
            self._refuse(Problem("malformed_upload", "The multipart body is malformed.", 400))
        except (Problem, ClientDisconnect) as error:
            self._refuse(as_problem(error))
        return self._upload

    def release(self) -> None:
        self._upload.photos.clear()
        self._memory.release(self._sender, self._held)
        self._held = 0

    def _callbacks(self) -> Any:
        def on_header_text(data: bytes, start: int, end: int) -> None:
            self._header += data[start:end]

        return {
            "on_header_field": on_header_text,
            "on_header_value": on_header_text,
            "on_header_end": self._on_header_end,
            "on_part_data": self._on_part_data,
            "on_part_end": self._on_part_end,
            "on_end": lambda: setattr(self, "_ended", True),
        }

    def _on_header_end(self) -> None:
        if self._header.lower().startswith(b"content-disposition"):
            _, options = parse_options_header(bytes(self._header))
            self._name = options.get(b"name", b"")[:100].decode(errors="replace").lower()
        self._header.clear()

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        size = self._content.tell() + end - start
        try:
            if self._name != _PHOTO:
                if size > max(self._text_room, _SHORT_FIELD_BYTES):
                    message = f"`{self._name}` is too long. A photo goes in `{_PHOTO}`."
                    raise Problem("invalid_input", message)
            elif self._upload.refusal:
                return
            elif size > MAX_BYTES:
                raise Problem("file_too_large", f"The photo is over {MAX_BYTES >> 20} MB.", 413)
            else:
                self._memory.take(self._sender, end - start)
                self._held += end - start
            self._content.write(memoryview(data)[start:end])
        except Problem as problem:
            self._refuse(problem)

    def _on_part_end(self) -> None:
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise Problem("invalid_input", f"The form has over {_MAX_PARTS} fields.")
        if self._name != _PHOTO:
            self._text_room -= self._content.tell()
            if text := self._content.getvalue().decode(errors="replace").strip():
                self._upload.fields.setdefault(self._name, []).append(text)
        elif len(self._upload.photos) == self._max_photos:
            self._refuse(Problem("too_many_photos", f"Send at most {self._max_photos} at a time."))
        elif not self._upload.refusal:
            self._upload.photos.append(self._content.getvalue())
        self._name, self._content = "", BytesIO()

    def _refuse(self, problem: Problem) -> None:
        self._upload.refusal = self._upload.refusal or problem
        self._content = BytesIO()
        self.release()


@contextmanager
def upload_reader(
    request: Request, sender: Hashable, max_photos: int = 1
) -> Iterator[UploadReader]:
    """The photos count against the memory limit until the block ends."""
    reader = UploadReader(request.app.state.upload_memory, sender, max_photos)
    try:
        yield reader
    finally:
        reader.release()


def documented_form(form: type[BaseModel], max_photos: int = 1) -> dict[str, Any]:
    """The OpenAPI entry of a form that an `UploadReader` reads."""
    schema = form.model_json_schema()
    photo = {"type": "string", "format": "binary", "description": "JPEG, PNG, WebP, AVIF or HEIC"}
    photos = {"type": "array", "items": photo, "maxItems": max_photos}
    schema["properties"] = {_PHOTO: photo if max_photos == 1 else photos} | schema["properties"]
    schema["required"] = [_PHOTO, *schema.get("required", [])]
    content = {"multipart/form-data": {"schema": schema}}
    return {"requestBody": {"required": True, "content": content}}
