"""What the page's script asks for. Each reply is HTML to show, or a file to save."""

import secrets
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

from qa_agent.desk import commands
from qa_agent.desk.charts import chart_ending, choose_chart
from qa_agent.desk.commands import FileRequest, Outcome, dispatch
from qa_agent.desk.completions import line_completions
from qa_agent.desk.conversation import READ_ONLY, Conversation
from qa_agent.desk.export import cypher_text, export
from qa_agent.desk.subgraph import answer_picture
from qa_agent.desk.why import why
from qa_agent.errors import Refused, message_in_chat
from qa_agent.execution.shape import ChartKind
from qa_agent.graph.threads import in_thread
from qa_agent.morphology import counted
from qa_agent.web import views
from qa_agent.web.uploads import ENDINGS, Review, Upload, plain_name, without_folder
from qa_agent.web.visits import Visit

router = APIRouter()
in_visit = APIRouter(prefix="/visits/{key}")


async def _find_visit(request: Request, key: str) -> Visit:
    visits = request.app.state.visits
    if key not in visits:
        raise HTTPException(404, "This conversation has ended. Reload the page to start another.")
    visit = visits[key] = visits[key]  # Storing it again starts its time afresh.
    return visit


Arrived = Annotated[Visit, Depends(_find_visit)]


async def _open_visit(request: Request, visit: Arrived) -> Visit:
    await visit.open(request.app.state.graphs)
    return visit


async def _visit_that_may_load(visit: Arrived) -> Visit:
    if visit.read_only:
        raise Refused(READ_ONLY)
    return visit


Visiting = Annotated[Visit, Depends(_open_visit)]
Loading = Annotated[Visit, Depends(_visit_that_may_load)]
Text = Annotated[str, Form()]
Flag = Annotated[bool, Form()]
Seen = Annotated[int | None, Form()]


@router.get("/")
async def page(request: Request) -> HTMLResponse:
    return HTMLResponse(views.page(access=request.app.state.access, endings=",".join(ENDINGS)))


@router.post("/visits")
async def start_visit(request: Request, graph: Text = "") -> dict[str, str]:
    """Whoever knows the key can see the conversation, so it is as hard to guess as the token."""
    state = request.app.state
    await in_thread(lambda: state.graphs.check(graph))
    key = secrets.token_urlsafe(24)
    state.visits[key] = Visit(graph, state.access.read_only)
    return {"key": key}


@in_visit.get("")
async def whole_visit(request: Request, visit: Arrived) -> dict[str, Any]:
    graphs = request.app.state.graphs
    if not (visit.graph or visit.is_open or visit.read_only) and graphs.awaits_a_choice:
        names = graphs.names()
        return {"graph": names[0], "graphs": names, "html": views.part("start", names[0], names[1:]), "turns": 0}
    await visit.open(graphs)
    conversation = visit.conversation.copy()
    assistant = conversation.assistant

    def work() -> dict[str, Any]:
        welcome = views.part("welcome", assistant.graph.name, graphs.examples(assistant))
        cards = [views.answer_card(conversation, answer) for answer in conversation.log]
        return {
            "graph": assistant.graph.name,
            "graphs": graphs.names(),
            "html": "".join([welcome, *cards]),
            "turns": len(conversation.log),
        }

    return await visit.run(work)


@in_visit.post("/say")
async def say(visit: Visiting, line: Text, seen: Seen = None, alone: Flag = False) -> Response:
    """A question, or one of the chat's commands. A suggested question is asked `alone`, as it was when it was tried."""
    line = line.strip()
    if alone:
        return await _turn(visit, line, lambda conversation: conversation.ask(line, alone=True), seen, is_question=True)
    is_question = not line.startswith("/") or line.lower().startswith(("/cypher ", "/search ", "/similar "))
    return await _turn(visit, line, lambda conversation: dispatch(conversation, line), seen, is_question)


@in_visit.post("/about")
async def about(visit: Visiting, node: Text, line: Text = "", seen: Seen = None) -> Response:
    return await _turn(visit, line, lambda conversation: conversation.about(node), seen, is_question=True)


@in_visit.get("/completions")
async def complete(visit: Arrived, typed: Annotated[str, Query(max_length=2000)]) -> list[dict[str, Any]]:
    if not visit.is_open:
        return []
    assistant = visit.conversation.assistant
    return [found._asdict() for found in await in_thread(lambda: line_completions(assistant.graph_index, typed))]


@in_visit.get("/progress")
async def progress(visit: Arrived) -> dict[str, Any]:
    return visit.progress._asdict()


@in_visit.post("/stop", status_code=204)
async def stop(visit: Arrived) -> None:
    visit.stop()


@in_visit.get("/files/{name}")
async def file_of_all(visit: Visiting, name: str) -> Response:
    answers, assistant = visit.conversation.answered, visit.conversation.assistant
    return await visit.run(lambda: _download(name, lambda path: export(answers, path, assistant=assistant)))


@in_visit.get("/answers/{place}/files/{name}")
async def file_of_one(visit: Visiting, place: int, name: str) -> Response:
    answers, assistant = [visit.answer_at(place)], visit.conversation.assistant
    return await visit.run(lambda: _download(name, lambda path: export(answers, path, assistant=assistant)))


@in_visit.get("/answers/{place}/table")
async def table(
    visit: Visiting,
    place: int,
    start: Annotated[int, Query(ge=0)] = 0,
    sort: int | None = None,
    descending: bool = False,
) -> HTMLResponse:
    answer = visit.answer_at(place)
    return HTMLResponse(await in_thread(lambda: views.table(answer, start, sort, descending)))


@in_visit.get("/answers/{place}/chart")
async def chart(visit: Visiting, place: int, width: Annotated[int, Query(ge=300, le=1600)] = 800) -> Response:
    """It is drawn for the width of the screen, so that its text is as large as the page's."""
    answer = visit.answer_at(place)

    def work() -> bytes:
        if not (chosen := choose_chart(answer)):
            raise Refused("This answer has no figures to chart.")
        return views.chart_image(chosen, width)

    return Response(await in_thread(work), media_type="image/svg+xml")


@in_visit.get("/answers/{place}/network")
async def network(visit: Visiting, place: int) -> HTMLResponse:
    answer, assistant = visit.answer_at(place), visit.conversation.assistant
    return HTMLResponse(await visit.run(lambda: views.network(answer_picture(assistant, [answer]))))


@in_visit.get("/answers/{place}/why")
async def chain(visit: Visiting, place: int) -> HTMLResponse:
    answer, assistant = visit.answer_at(place), visit.conversation.assistant
    return HTMLResponse(await visit.run(lambda: views.part("chain", why(assistant, answer))))


@in_visit.get("/answers/{place}/cypher")
async def cypher(visit: Visiting, place: int) -> HTMLResponse:
    return HTMLResponse(views.part("listing", cypher_text(visit.answer_at(place))))


@in_visit.post("/answers/{place}/redraw")
async def redraw(visit: Visiting, place: int, kind: Annotated[ChartKind, Form()]) -> HTMLResponse:
    answer = visit.answer_at(place)
    return HTMLResponse(
        await visit.change(lambda chat: views.answer_card(chat, chat.redraw(answer, chart_ending(kind))))
    )


@in_visit.post("/answers/{place}/keep")
async def keep(visit: Visiting, place: int, name: Text, replace: Flag = False) -> HTMLResponse:
    answer = visit.answer_at(place)
    told = await visit.change(lambda conversation: commands.keep(conversation, answer, name.strip(), replace))
    return HTMLResponse(views.part("message", told))


@in_visit.post("/answers/{place}/leave-out")
async def leave_out(visit: Visiting, place: int) -> HTMLResponse:
    answer = visit.answer_at(place)

    def work(conversation: Conversation) -> str:
        conversation.leave_out(answer)
        return views.answer_card(conversation, conversation.log[place])

    return HTMLResponse(await visit.change(work))


@in_visit.post("/upload")
async def upload(
    request: Request, visit: Loading, name: Text, files: list[UploadFile], mapping: Text = "", afresh: Flag = False
) -> dict[str, str]:
    visit.upload = None

    def work() -> tuple[Upload, Review]:
        received = Upload(request.app.state.graphs, name.strip(), [(file.filename or "", file.file) for file in files])
        return received, received.review(mapping, afresh)

    visit.upload, review = await visit.run(work)
    return {"html": views.part("review", visit.upload, review.report), "mapping": review.mapping}


@in_visit.post("/load")
async def load(visit: Loading) -> dict[str, Any]:
    reviewed, visit.upload = visit.upload, None
    if reviewed is None:
        raise Refused("There is nothing to load. Choose the files again.")
    size = await visit.run(reviewed.load)
    loaded = f"{counted(size.nodes, 'node')} and {counted(size.relationships, 'relationship')}"
    return {"graph": reviewed.name, "told": f"Loaded {loaded}."}


async def _turn(
    visit: Visit, line: str, act: Callable[[Conversation], Outcome], seen: int | None, is_question: bool
) -> Response:
    """`seen` is how many turns the page shows. A follow-up must not lean on an answer that its asker never saw."""
    if seen is not None and seen != len(visit.conversation.log):
        raise HTTPException(409, "This conversation went on elsewhere, and is now up to date. Ask again.")

    def work(conversation: Conversation) -> Response:
        outcome = act(conversation)
        if isinstance(outcome, FileRequest):
            return _download(outcome.name, outcome.write)
        return HTMLResponse(views.outcome_card(conversation, line, outcome))

    try:
        response = await visit.change(work, line if is_question else "")
    except Exception as error:  # Whatever went wrong, the conversation goes on.
        response = HTMLResponse(views.failure_card(line, message_in_chat(error)))
    response.headers["X-Turns"] = str(len(visit.conversation.log))
    return response


def _download(name: str, write: Callable[[Path], str]) -> Response:
    """The file is written in a temporary folder, and sent."""
    with TemporaryDirectory(prefix="qa-agent-download-") as folder, without_folder(Path(folder)):
        path = Path(folder, plain_name(name))
        write(path)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
        return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")
