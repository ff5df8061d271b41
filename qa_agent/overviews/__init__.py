"""Three answers that no single Plan gives, and that need no planner: what the graph covers, one thing, and a change."""

import re
from dataclasses import replace

from qa_agent.execution import Answer
from qa_agent.execution.runner import Runner
from qa_agent.linking import Linked
from qa_agent.text import words

# These are matched against the question's words, in lower case and without punctuation.
_THE_GRAPH = r"(?:the|this|my|our|your) (?:data|graph|database|dataset|data set)"
_ASKS_FOR_COVERAGE = re.compile(
    r"(?:what|which)(?: (?:kinds?|sorts?|types?) of)?(?: (?:questions?|things|else))? (?:can|could|should|may) "
    rf"(?:i|we|you) (?:ask|answer|tell me|do)(?: you)?(?: here| about| (?:about|of|from|with) {_THE_GRAPH})?"
    rf"|what (?:is in {_THE_GRAPH}|does {_THE_GRAPH} (?:hold|cover|contain|have)|data (?:is there|do (?:you|we) have))"
    rf"|what do you know|what is {_THE_GRAPH} about"
    rf"|(?:tell me about|describe|summari[sz]e|(?:give me )?an overview of) {_THE_GRAPH}"
)
_ASKS_ABOUT = re.compile(
    r"(?:please |(?:can|could) you )*(?:(?:tell|show|give) (?:me|us) (?:more |everything |all |a bit |something )?about"
    r"|what (?:do (?:you|we) know|can (?:you tell me|i ask)) about|describe"
    r"|(?:(?:give|show) me )?(?:an? )?(?:overview|profile) of) (?=.)"
)
_ASKS_WHY = re.compile(r"(?:so |and |please )?(?:why|how come|explain|what (?:drove|caused|explains|is behind)) ")


def answer_overview(question: str, linked: Linked, runner: Runner) -> Answer | None:
    """The overview that the question asks for, or None if it is one for a planner. Raises Refused to decline."""
    kept = (entry["question"] for entry in runner.graph_index.approved.values())
    if any(words(text) == words(question) for text in kept):
        return None
    answer = _overview(linked, runner)
    return answer and replace(answer, question=question)


def _overview(linked: Linked, runner: Runner) -> Answer | None:
    said = " ".join(token.word for token in linked.tokens)
    if _ASKS_FOR_COVERAGE.fullmatch(said):
        from qa_agent.overviews.coverage import coverage

        return coverage(linked.text, runner)
    if opening := _ASKS_ABOUT.match(said):
        from qa_agent.overviews.profile import answer_about

        return answer_about(linked, len(opening[0].split()), runner)
    if opening := _ASKS_WHY.match(said):
        from qa_agent.overviews.change import explain_change
        from qa_agent.overviews.change_question import read_change_question

        if question := read_change_question(linked, len(opening[0].split()), runner.graph_index):
            return explain_change(question, runner)
    return None
