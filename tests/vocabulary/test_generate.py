from qa_agent.catalog import Catalog, ElementType
from qa_agent.models import ContextTooSmall, Reply, ScriptedModel
from qa_agent.vocabulary.generate import chunks, generate

NAMES = [f"Label{number:02}" for number in range(32)]
CATALOG = Catalog({name: ElementType(name, count=1, properties={}) for name in NAMES}, {}, ())
CUT_OFF = Reply('{"labels": {"Label00": ', cut_off=True)
WHOLE = '{"labels": {"Label00": {"nouns": ["thing"]}}}'


def run(*replies):
    model = ScriptedModel(replies)
    [chunk] = chunks(CATALOG, {}, with_values=True)
    return model, list(generate(chunk, model, CATALOG))


def covered(results):
    return [key for result in results for key in result.vocabulary.get("covered", [])]


def test_a_chunk_that_is_too_much_for_the_model_comes_in_smaller_ones():
    model, results = run(ContextTooSmall("Too long."), CUT_OFF, WHOLE, WHOLE, WHOLE)
    assert covered(results) == NAMES and not any(result.failure for result in results)
    assert [request.max_tokens for request in model.requests] == [6200, 4600, 3800, 3800, 4600]


def test_a_model_that_never_finishes_is_left_and_what_came_is_kept():
    model, results = run(CUT_OFF, WHOLE, *[CUT_OFF] * 10)
    assert covered(results) == NAMES[:16] and "cut-off" in results[-1].failure
    assert len(model.requests) == 4
