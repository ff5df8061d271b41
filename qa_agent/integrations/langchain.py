"""A LangChain Runnable and tool, in place of GraphCypherQAChain."""

from collections.abc import Mapping
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from qa_agent.assistant import Assistant
from qa_agent.desk.brief import MOST_CHARACTERS, ROWS, as_text, shortened
from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.graph.threads import in_thread
from qa_agent.integrations.memory import Memory
from qa_agent.models import ModelError, Reply
from qa_agent.models.base import MAX_TOKENS, Messages, Schema
from qa_agent.models.replies import without_wrapping

CHARACTERS_A_ROW = 600  # A program that asks the chain for many rows gets room for them.


def qa_chain(
    assistant: Assistant, *, top_k: int = ROWS, return_direct: bool = False, return_intermediate_steps: bool = False
) -> Runnable[str | Mapping[str, Any], dict[str, Any]]:
    """Takes {"query": ...} or a string, and gives `query`, `result`, `status`, `truncated` and the `answer` itself.

    `result` is text, or with `return_direct` a list of rows; then a decline raises Refused, since [] would be a claim.
    For a follow-up, pass earlier `answer`s as "after".
    """

    def run(given: str | Mapping[str, Any]) -> dict[str, Any]:
        given = {"query": given} if isinstance(given, str) else given
        if not isinstance(given, Mapping) or not isinstance(given.get("query"), str):
            raise UsageError('The chain takes a question, or {"query": question}.')
        whole = assistant.ask(given["query"], given.get("after", ()))
        answer = shortened(whole, top_k, room=max(MOST_CHARACTERS, top_k * CHARACTERS_A_ROW))
        if return_direct and not answer.answered:
            raise Refused(as_text(answer))
        rows = [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]
        steps = {"intermediate_steps": [{"query": answer.statement}, {"context": rows}]}
        return {
            "query": given["query"],
            "result": rows if return_direct else as_text(answer),
            "status": answer.status,
            "truncated": answer.truncated,
            "answer": whole,
            **(steps if return_intermediate_steps else {}),
        }

    return RunnableLambda(run, name="qa_agent")


def qa_tool(assistant: Assistant, *, top_k: int = ROWS, name: str = "ask_graph") -> BaseTool:
    """The agent's model gets the rows as text, with an id to follow up. The message's artifact is the whole answer."""
    memory = Memory()

    def ask(query: str, after: str = "") -> tuple[str, dict[str, Any]]:
        try:
            earlier = memory.up_to(after)
            answer = memory.add(earlier, assistant.ask(query, earlier))
        except QaError as error:
            raise ToolException(str(error)) from None
        return f"{as_text(shortened(answer, top_k))}\nid: {answer.id}", answer.to_dict()

    async def ask_async(query: str, after: str = "") -> tuple[str, dict[str, Any]]:
        return await in_thread(lambda: ask(query, after))

    description = (
        "Answers a plain-English question from the Neo4j graph, with the rows and how the question was read. "
        'For a follow-up ("only in 2025"), or to pick a choice by its number, set `after` to the earlier answer\'s id. '
        '"Not answered" is no evidence that there is nothing: reword the question, or pick one of the choices.'
    )
    return StructuredTool.from_function(
        ask, ask_async, name, description, response_format="content_and_artifact", handle_tool_error=True
    )


class ChatModel:
    """Your own LangChain chat model as the planner: Assistant(model=ChatModel(llm)). Its own settings apply."""

    def __init__(self, llm: BaseChatModel) -> None:
        self.name, self._llm = llm.get_name(), llm

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        try:
            message = self._llm.invoke(messages)
        except Exception as error:
            # The provider's own words may quote the key, so they stay with the cause.
            raise ModelError(f"{self.name} failed with {type(error).__name__}. Check its settings.") from error
        usage: Mapping[str, Any] = message.usage_metadata or {}
        return Reply(without_wrapping(str(message.text)), usage.get("input_tokens"), usage.get("output_tokens"))
