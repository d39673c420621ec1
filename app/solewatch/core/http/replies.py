"""Replies that are not JSON. As a route's `response_class`, each also documents it."""

from fastapi import Response


class Jpeg(Response):
    media_type = "image/jpeg"


class Png(Response):
    media_type = "image/png"


class Pdf(Response):
    media_type = "application/pdf"
