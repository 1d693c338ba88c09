"""`http`: an httpx client that signs, paces and retries each request, and raises on any answer but a success."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import attrs
import httpx
import tenacity

from etlantic.blueprints.credentials import Credential
from etlantic.blueprints.failures import HttpError, users_line
from etlantic.blueprints.hiding import holds_credential
from etlantic.blueprints.json_values import ENCODER, as_text, decoded
from etlantic.blueprints.pacing import RateLimit
from etlantic.blueprints.urls import origin_of, with_parameters, without_credentials
from etlantic.errors import Code, EtlanticError, located
from etlantic.io.traffic import Traffic

_LONGEST_BACKOFF = 60
# An answer that trickles in never meets the time-out of one read.
_TIMEOUTS_FOR_A_BODY = 20
_HARMLESS_HEADERS = ("accept", "accept-encoding", "connection", "content-length", "content-type", "host", "user-agent")
_READING = ("GET", "HEAD")
_MAY_PASS = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError, httpx.ProxyError)


@attrs.define(repr=False, eq=False)
class Service:
    """How to talk to one API. All of its clients share the rate limit, the tokens and any pause that it asks for."""

    base_url: httpx.URL | None
    auth: Credential | None
    headers: Mapping[str, str]
    timeout: float
    retry: int
    backoff: float
    rate_limit: RateLimit | None
    max_wait: float
    max_page_bytes: int
    transport: httpx.BaseTransport | None = None
    # For a test, in which no wait takes any time.
    is_fake: bool = False
    paused_until: float = 0.0


class Response(httpx.Response):
    def json(self, **options: Any) -> Any:
        """Fractions are exact, as `Decimal`s. With options, this is `json.loads`."""
        return super().json(**options) if options else decoded(self.content)


class Http(httpx.Client):
    def __init__(self, service: Service, traffic: Traffic, own_limit: RateLimit | None = None) -> None:
        super().__init__(
            base_url=(service.base_url or httpx.URL()).copy_with(query=None),
            headers=_encoded(service.headers),
            timeout=service.timeout,
            follow_redirects=True,
            transport=service.transport,
        )
        self._service, self.traffic = service, traffic
        self._limits = [limit for limit in (own_limit, service.rate_limit) if limit and not service.is_fake]
        traffic.skips_waits = service.is_fake

    def __exit__(self, *exception: Any) -> None:
        self.traffic.is_over = True
        super().__exit__(*exception)

    def request(self, method: str, url: httpx.URL | str, **parts: Any) -> httpx.Response:
        with located(users_line()):
            return super().request(method, url, **parts)

    def build_request(self, method: str, url: httpx.URL | str, **parts: Any) -> httpx.Request:
        """Parameters, headers and JSON take typed values, and a parameter or header that is None is left out."""
        parameters, body, headers = parts.pop("params", None), parts.pop("json", None), parts.pop("headers", None)
        headers = _encoded(headers or {})
        if body is not None:
            parts["content"] = ENCODER.encode(body)
            headers.setdefault("Content-Type", "application/json")
        with suppress(httpx.InvalidURL):
            request = super().build_request(method, url, headers=headers, **parts)
            if (base := self._service.base_url) and base.query and self._is_home(request.url):
                absent = [pair for pair in base.params.multi_items() if pair[0] not in request.url.params]
                request.url = with_parameters(request.url, absent)
            request.url = with_parameters(request.url, parameters)
            return request
        raise HttpError(Code.HTTP_FAILED, "A request's URL is malformed or too long. Put values in it with `path`.")

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        """The answer is always read whole, so that one which breaks off is asked for again."""
        said = options.get("follow_redirects")
        follows = said if isinstance(said, bool) else self.follow_redirects
        history: list[httpx.Response] = []
        first_origin = origin_of(request.url)
        while len(history) <= self.max_redirects:
            response = self._retried(request, options.get("auth") if origin_of(request.url) == first_origin else None)
            response.history = list(history)
            if not httpx.codes.is_redirect(response.status_code):
                if history and request.method not in _READING and "html" in response.headers.get("Content-Type", ""):
                    raise _refusal(request, history[-1], ", which led to a web page, as a request to sign in does")
                return response
            if response.next_request is None or not follows:
                raise _refusal(request, response, ", which is not followed" if follows else "")
            if response.next_request.method != request.method:
                # Even a 303, which should mean that the request was carried out, often leads to a page to sign in.
                ending = ", which would turn it into a GET without its body. Send it to the URL that the API wants"
                raise _refusal(request, response, ending)
            history.append(response)
            request = response.next_request
            if origin_of(request.url) != first_origin:
                request.headers = httpx.Headers([p for p in request.headers.raw if _name(p) in _HARMLESS_HEADERS])
        raise HttpError(Code.HTTP_FAILED, f"{_shown(request)} was redirected over {self.max_redirects} times.")

    def _is_home(self, url: httpx.URL) -> bool:
        return self._service.base_url is None or origin_of(url) == origin_of(self._service.base_url)

    def _retried(self, request: httpx.Request, auth: Any = None, *, is_for_token: bool = False) -> Response:
        service = self._service
        credential = service.auth if self._is_home(request.url) and not is_for_token else None
        body = request.read()
        refusals = 0

        def attempt() -> Response:
            sent = httpx.Request(
                request.method, request.url, headers=request.headers, content=body, extensions=request.extensions
            )
            if credential:
                credential.sign(sent, lambda own: self._retried(own, is_for_token=True))
            elif not (is_for_token or self._is_home(sent.url)):
                self._strip(sent)
            return self._exchange(sent, auth)

        def is_worth_another(state: tenacity.RetryCallState) -> bool:
            nonlocal refusals
            assert state.outcome
            if state.outcome.failed:
                return isinstance(state.outcome.exception(), (*_MAY_PASS, httpx.DecodingError))
            response: Response = state.outcome.result()
            if response.status_code == 401 and credential and credential.renew(response.request):
                refusals += 1
                return True
            return response.status_code == 429 or response.is_server_error

        def wait(state: tenacity.RetryCallState) -> float:
            assert state.outcome
            jittered = tenacity.wait_random_exponential(service.backoff, _LONGEST_BACKOFF)(state)
            if state.outcome.failed:
                return jittered
            response: Response = state.outcome.result()
            if response.status_code == 401 and refusals == 1:
                return 0
            if (asked := _retry_after(response)) is None:
                return jittered
            if asked > service.max_wait:
                raise _refusal(request, response, f", and a wait of {asked:,.0f} s, which is more than max_wait=")
            if not service.is_fake:
                service.paused_until = max(service.paused_until, time.monotonic() + asked)
            return asked or jittered

        def sleep(seconds: float) -> None:
            self.traffic.add(retries=1)
            self.traffic.sleep(seconds, "to try again")

        retrying = tenacity.Retrying(
            sleep,
            # A token that has run out costs no retry.
            stop=lambda state: state.attempt_number > service.retry + min(refusals, 1),
            wait=wait,
            retry=is_worth_another,
        )
        tries = ""
        try:
            try:
                response = retrying(attempt)
            except tenacity.RetryError as spent:
                last = spent.last_attempt
                tries = f" on the last of {last.attempt_number} attempts" * (last.attempt_number > 1)
                response = last.result()
        except httpx.RequestError as failure:
            code, problem = _diagnosed(failure)
        else:
            if response.is_error:
                raise _refusal(request, response, tries)
            return response
        # Raised out here, it carries none of the library's own exceptions, which quote headers.
        raise HttpError(code, f"{_shown(request)} {problem}{tries}.")

    def _strip(self, request: httpx.Request) -> None:
        """For another origin. The blueprint's own headers go too, since users keep keys there."""
        private = {"cookie", *(name.lower() for name in self._service.headers)}.difference(_HARMLESS_HEADERS)
        kept = (pair for pair in request.headers.raw if _name(pair) not in private)
        request.headers = httpx.Headers([pair for pair in kept if not holds_credential(pair[1].decode("latin-1"))])
        request.url = without_credentials(request.url)

    def _exchange(self, request: httpx.Request, auth: Any) -> Response:
        service = self._service
        with ExitStack() as turns:
            for limit in self._limits:
                turns.enter_context(limit.turn(self.traffic))
            while (pause := service.paused_until - time.monotonic()) > 0:
                self.traffic.sleep(pause, "as the server asked")
            self.traffic.add(requests=1)
            answer = super().send(request, stream=True, auth=auth, follow_redirects=False)
        patience = request.extensions["timeout"]["read"]
        started, size, parts = time.monotonic(), 0, []
        with closing(answer):
            for part in answer.iter_bytes():
                parts.append(part)
                if (size := size + len(part)) > service.max_page_bytes:
                    problem = f"The answer is larger than max_page_bytes={service.max_page_bytes:,}"
                    raise EtlanticError(Code.BAD_PAGE, f"{problem}. Ask for smaller pages, or raise that limit.")
                if patience and time.monotonic() - started > patience * _TIMEOUTS_FOR_A_BODY:
                    raise httpx.ReadTimeout("", request=request)
        whole = Response(answer.status_code, content=b"".join(parts), request=request, extensions=answer.extensions)
        whole.headers, whole.next_request = answer.headers, answer.next_request
        whole.elapsed = dt.timedelta(seconds=time.monotonic() - started)
        return whole


def _encoded(headers: Any) -> httpx.Headers:
    pairs = []
    for name, value in headers.items() if isinstance(headers, Mapping) else headers:
        if value is not None:
            spelled = value if isinstance(value, bytes) else as_text(value).encode()
            if any(byte < 32 and byte != 9 for byte in spelled):
                raise HttpError(Code.HTTP_FAILED, f"The header {name!r} cannot hold a line break or control character.")
            pairs.append((name, spelled))
    return httpx.Headers(pairs)


def _name(header: tuple[bytes, bytes]) -> str:
    return header[0].decode("latin-1").lower()


def _shown(request: httpx.Request) -> str:
    return f"A {request.method} to {request.url.netloc.decode() or 'a URL with no host'}"


def _refusal(request: httpx.Request, response: httpx.Response, ending: str) -> HttpError:
    status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    code = Code.BAD_CREDENTIAL if response.status_code == 401 else Code.HTTP_FAILED
    error = HttpError(code, f"{_shown(request)} got {status}{ending}.")
    error.response = response
    return error


def _diagnosed(failure: httpx.RequestError) -> tuple[Code, str]:
    if isinstance(failure, httpx.DecodingError) or "complete message body" in str(failure):
        return Code.BAD_PAGE, "got an answer that was cut short or garbled"
    if isinstance(failure, httpx.TimeoutException):
        return Code.HTTP_FAILED, "timed out"
    if isinstance(failure, httpx.ConnectError):
        return Code.HTTP_FAILED, f"could not connect ({failure})"
    if isinstance(failure, _MAY_PASS):
        return Code.HTTP_FAILED, "lost its connection"
    return Code.HTTP_FAILED, f"could not be sent ({type(failure).__name__})"


def _retry_after(response: httpx.Response) -> float | None:
    said = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        if said.replace(".", "", 1).isdigit():
            return float(said)
        # Measured on the server's clock, where it tells the time.
        now = parsedate_to_datetime(response.headers["Date"]).timestamp() if "Date" in response.headers else time.time()
        return max(parsedate_to_datetime(said).timestamp() - now, 0.0)
    return None
