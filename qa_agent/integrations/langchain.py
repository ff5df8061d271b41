"""A LangChain Runnable and tool, in place of GraphCypherQAChain."""

from collections.abc import Mapping
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from qa_agent.assistant import Assistant
from qa_agent.desk.brief import ROWS, as_text, shortened
from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.execution import Answer
from qa_agent.models import ModelError, Reply
from qa_agent.models.base import MAX_TOKENS, Messages, Schema
from qa_agent.models.replies import without_wrapping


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
        answer = shortened(whole, top_k)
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
    """The agent's model gets the rows as text. The message's artifact is the whole answer, as a dict."""

    def ask(query: str) -> tuple[str, dict[str, Any]]:
        try:
            answer: Answer = assistant.ask(query)
        except QaError as error:
            raise ToolException(str(error)) from None
        return as_text(shortened(answer, top_k)), answer.to_dict()

    description = (
        "Answers one whole plain-English question from the Neo4j graph, with the rows and how the question was read. "
        '"Not answered" is no evidence that there is nothing: reword the question, or name one of the choices in it.'
    )
    return StructuredTool.from_function(
        ask, name=name, description=description, response_format="content_and_artifact", handle_tool_error=True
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
