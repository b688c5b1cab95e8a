"""The routes. An action is answered with what it changed in the batch."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.types import ASGIApp

from intake.assembly.decisions import REOPENED, STALE, RefusedError
from intake.assembly.events import Approve, Classify, MarkBlank, Merge, Move, Split, Undo
from intake.assembly.state import Draft
from intake.contract import KEY, Position
from intake.errors import IntakeError, UnreadableError
from intake.layout.page import LAYOUT
from intake.review import views
from intake.review.access import Access
from intake.review.desk import Desk, Snapshot, page_file
from intake.review.rereading import Rereader
from intake.templates import THEME

Key = Annotated[str, InPath(pattern=f"^{KEY}$")]
FileName = Annotated[str, InPath(pattern=rf"^[0-9]{{1,9}}-[0-9]{{1,9}}-{KEY}\.(jpg|image)$")]
QUEUE_SHOWN = 200


class Rotate(BaseModel):
    verb: Literal["rotate"]
    page: Position
    degrees: Literal[90, 180, 270]


# Never `Replace`: a reading names files, so it must be one that was made here.
Asked = Annotated[
    Split | Merge | Classify | Move | MarkBlank | Rotate | Approve | Undo,
    Field(discriminator="verb"),
]


class Asking(BaseModel):
    action: Asked


def review_app(desk: Desk, rereader: Rereader, access: Access) -> ASGIApp:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))

    def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
        operator, root = request.state.operator, request.scope["root_path"]
        if key := request.path_params.get("key"):
            values["url"] = f"{root}/batches/{key}"
        values |= {"operator": operator, "root": root, "token": access.action_token(operator)}
        return views.page(template, status, trouble=desk.trouble, **values)

    def opened(key: str) -> Snapshot:
        if not (snapshot := desk.open(key)):
            raise HTTPException(404, "There is no such batch. It may have been deleted.")
        return snapshot

    def act(request: Request, key: str, version: int, do: Callable[[Snapshot], Snapshot]) -> Any:
        now, refusal = opened(key), None
        seen = now if now.batch.progress.version == version else None
        try:
            if not seen:
                raise RefusedError(STALE)
            now = do(seen)
        except (RefusedError, UnreadableError) as error:
            now, refusal = opened(key), error.args[-1]
        why = {"refusal": refusal, "stale": refusal == STALE, "reopened": refusal == REOPENED}
        values = views.batch_values(now, seen) | why
        return page(request, "answer.html", 409 if refusal else 200, **values)

    @app.get("/theme.css")
    def theme() -> Response:
        return FileResponse(THEME / "theme.css")

    @app.get("/")
    def queue(request: Request) -> Response:
        waiting = desk.queue()
        return page(
            request, "queue.html", waiting=waiting, shown=QUEUE_SHOWN, settled=desk.settled()
        )

    @app.get("/find")
    def find(request: Request, document: str) -> Response:
        if not (key := desk.locate(document := document.strip())):
            raise HTTPException(404, "No document has this id.")
        return RedirectResponse(f"{request.scope['root_path']}/batches/{key}#d{document}", 303)

    @app.get("/batches/{key}")
    def batch(request: Request, key: Key) -> Response:
        return page(request, "batch.html", **views.batch_values(opened(key)))

    @app.get("/batches/{key}/pages/{seq}/{frame}")
    def sheet(request: Request, key: Key, seq: int, frame: int) -> Response:
        snapshot, position = opened(key), Position(seq, frame)
        if position not in snapshot.numbers:
            raise HTTPException(404, "The batch has no such page.")
        reading = Draft(snapshot.batch).corrected(position)
        words = reading.page.words and page_file(desk, reading.page.words)
        return page(
            request,
            "sheet.html",
            number=snapshot.numbers[position],
            page=reading.page,
            fields=reading.fields,
            layout=LAYOUT.validate_json(words) if words else None,
        )

    @app.get("/batches/{key}/files/{name}")
    def picture(key: Key, name: FileName) -> Response:
        if (data := page_file(desk, f"pages/{key}/{name}")) is None:
            raise HTTPException(404, "There is no such image.")
        jpeg = data if name.endswith(".jpg") else rereader.picture(data)
        return Response(jpeg, media_type="image/jpeg")

    @app.post("/batches/{key}/decisions")
    def decide(request: Request, key: Key, version: int, asking: Asking) -> Any:
        operator, action = request.state.operator, asking.action

        def do(seen: Snapshot) -> Snapshot:
            if isinstance(action, Rotate):
                return rereader.rotate(seen, operator, action.page, action.degrees)
            return desk.decide(seen.decision(operator, action))

        return act(request, key, version, do)

    @app.post("/batches/{key}/pages/{seq}/{frame}/rescan")
    async def rescan(request: Request, key: Key, seq: int, frame: int, version: int) -> Any:
        operator, scan = request.state.operator, await request.body()

        def do(seen: Snapshot) -> Snapshot:
            return rereader.rescan(seen, operator, Position(seq, frame), scan)

        return await run_in_threadpool(act, request, key, version, do)

    def problem(request: Request, error: Exception) -> Response:
        if isinstance(error, AnyHTTPException):
            status, text = error.status_code, error.detail
        elif isinstance(error, RequestValidationError):
            status, text = 400, "The address or the action is not well formed."
        else:
            status, text = 503, error.args[-1]
        if views.accepts_html(request):
            return page(request, "problem.html", status, problem=text)
        return PlainTextResponse(text, status)

    for kind in (AnyHTTPException, RequestValidationError, IntakeError, UnreadableError):
        app.add_exception_handler(kind, problem)
    return access.guard(app)
