# mypy: disable-error-code="import-not-found,import-untyped"
# ruff: noqa: BLE001
# The API's WSGI application: Neutron's own, and an answer to the operator's probe.
#
# Only a caller who knows the proof gets that answer, so nobody else learns anything or reaches the database this way.
# uWSGI would expand a percent sign or an at sign before a parenthesis, so there is none.
import hmac
import json
import os
import re
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

import webob
from neutron.wsgi import api
from neutron_lib.db import api as database

PROOF = hmac.new(os.environ["NEUTRON_PROBE_KEY"].encode(), b"probe", "sha256").hexdigest().encode()
WAIT_SECONDS = 8
ABANDON_SECONDS = 60


def read_database() -> dict[str, Any]:
    # Through the API's own pool. A table, since a Galera node without quorum still answers SELECT 1.
    try:
        with database.get_context_manager().writer.get_engine().connect() as connection:
            connection.exec_driver_sql("SELECT 1 FROM networks LIMIT 1").all()
    except Exception as error:
        code = re.search(r"\((\d{4}),", str(error))
        return {"database": f"error {code[1]}" if code else type(error).__name__}
    return {"database": ""}


def check_token() -> dict[str, Any]:
    # Each token is new, since the API caches a refusal.
    request = webob.Request.blank("/v2.0/networks", headers={"X-Auth-Token": uuid.uuid4().hex})
    answer = request.get_response(api.application)
    return {"token": answer.status_int, "detail": answer.body[:256].decode(errors="replace")}


class Question:
    # It has a thread of its own, so that a server that hangs never holds a worker for good.
    def __init__(self, ask: Callable[[], dict[str, Any]], unanswered: dict[str, Any]) -> None:
        self.ask, self.unanswered, self.lock = ask, unanswered, threading.Lock()
        self.thread, self.started, self.answer = threading.Thread(), 0.0, unanswered

    def start(self) -> tuple[threading.Thread, dict[str, Any]]:
        with self.lock:
            if not self.thread.is_alive() or time.monotonic() - self.started > ABANDON_SECONDS:
                self.started, self.answer = time.monotonic(), dict(self.unanswered)
                self.thread = threading.Thread(target=lambda to: to.update(self.ask()), args=[self.answer], daemon=True)
                self.thread.start()
            return self.thread, self.answer


QUESTIONS = (
    Question(read_database, {"database": "no answer"}),
    Question(check_token, {"token": 504, "detail": "no answer"}),
)


def application(environ: dict[str, Any], start_response: Any) -> Any:
    proof = environ.get("HTTP_X_NEUTRON_PROBE")
    if not (proof and hmac.compare_digest(proof.encode(errors="replace"), PROOF)):
        return api.application(environ, start_response)
    deadline, found = time.monotonic() + WAIT_SECONDS, {}
    for thread, answer in [question.start() for question in QUESTIONS]:
        thread.join(max(0, deadline - time.monotonic()))
        found.update(answer)
    body = json.dumps(found).encode()
    start_response("200 OK", [("Content-Type", "application/json"), ("Content-Length", str(len(body)))])
    return [body]
