"""Typed sources and sinks for HTTP APIs. Installed with `etlantic[blueprints]`."""

from etlantic.interface.discovery import missing_engine

try:
    from etlantic.blueprints.blueprint import Blueprint
    from etlantic.blueprints.columns import to_json_schema
    from etlantic.blueprints.credentials import basic, bearer, header, query
    from etlantic.blueprints.failures import HttpError
    from etlantic.blueprints.fetches import Fetch
    from etlantic.blueprints.oauth import oauth2
    from etlantic.blueprints.paginators import cursor, link_header, next_url, offset, page_number
    from etlantic.blueprints.paging import Page
    from etlantic.blueprints.testing import fake_api, in_turn
    from etlantic.blueprints.urls import path
except ModuleNotFoundError as missing:
    raise missing_engine("blueprints", missing, "httpx", "msgspec", "oauthlib", "tenacity", kind="package") from None

__all__ = [
    "Blueprint",
    "Fetch",
    "HttpError",
    "Page",
    "basic",
    "bearer",
    "cursor",
    "fake_api",
    "header",
    "in_turn",
    "link_header",
    "next_url",
    "oauth2",
    "offset",
    "page_number",
    "path",
    "query",
    "to_json_schema",
]
