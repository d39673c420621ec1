"""Makes the OpenAPI document describe the errors that are really sent."""

from collections.abc import Callable
from typing import Any

from solewatch.http.problems import MEDIA_TYPE, ProblemDocument


def with_problems(generate: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    document = generate()
    schemas = document["components"]["schemas"]
    schemas["Problem"] = ProblemDocument.model_json_schema() | {"title": "Problem"}
    for fastapis_own in ("HTTPValidationError", "ValidationError"):
        del schemas[fastapis_own]
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "A problem", "content": content}
    return document
