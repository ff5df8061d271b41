"""Compiles what follows the grouping: the conditions on aggregates, and the top with its ties."""

from qa_agent.catalog.stored import name_of
from qa_agent.compiler.emit import Emitter
from qa_agent.compiler.rows import Rows
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.grouping import named_node
from qa_agent.plan.terms import Term, test

TIE_DIGITS = 8


def keep_best(stage: CheckedStage, emit: Emitter, rows: Rows, held: list[str]) -> list[str]:
    """`held` names the variables that hold a group. Gives those that hold it afterwards."""
    ranked = [stage.columns[name] for name, _ in stage.order if stage.top]
    needed = list(dict.fromkeys([*ranked, *(term for term in stage.columns.values() if term == stage.likeness)]))
    for term in needed:
        if term not in emit.known and any(part.op in ("has", "similar") for part in term.walk()):
            rows.lines.append(emit.keep(term, stage.column_of(term)))
            held = [*held, emit.known[term]]
    present = [test("present", term) for term in needed if term.op not in ("count", "sum")]
    if kept := emit.all_of([*stage.having, *present]):
        if rows.lines[-1].startswith("WITH") and " WHERE " not in rows.lines[-1]:
            rows.lines[-1] += f" WHERE {kept}"
        else:
            rows.lines.append(f"WITH * WHERE {kept}")
    if stage.top:
        rows.lines += _top(stage, emit, held)
    return held


def _top(stage: CheckedStage, emit: Emitter, held: list[str]) -> list[str]:
    """Keep the first rows of each group, and all that tie with the last of them."""
    scope = emit.scope
    top = scope.parameter(stage.top, "top")
    if not stage.order and not stage.per:
        return [f"WITH * LIMIT {top}"]
    ranked, row = scope.helper("ranked"), scope.helper("row")
    keys = [_comparable(stage.columns[name], emit) for name, _ in stage.order]
    order = [key + " DESC" * descends for key, (_, descends) in zip(keys, stage.order, strict=True)]
    groups = [f"{_identity(stage.columns[name], emit)} AS {scope.helper('group')}" for name in stage.per]
    packed = ", ".join([keys[0] if len(keys) == 1 else f"[{', '.join(keys)}]", *map(scope.variable, held)])
    tied = f" + [item IN {ranked}[{top}..] WHERE item[0] = {ranked}[{top} - 1][0]]" if keys else ""
    return [
        *([f"WITH * ORDER BY {', '.join(order)}"] if keys else []),
        f"WITH {', '.join([*groups, f'collect([{packed}]) AS {ranked}'])}",
        f"UNWIND {ranked}[..{top}]{tied} AS {row}",
        f"WITH {', '.join(f'{row}[{index}] AS {scope.variable(name)}' for index, name in enumerate(held, 1))}",
    ]


def _identity(term: Term, emit: Emitter) -> str:
    """A naming property means its node here too."""
    return emit(named_node(term) or term)


def _comparable(term: Term, emit: Emitter) -> str:
    if term.kind == "node" and term.owner and not term.is_list:
        return name_of(emit(term), term.owner)
    if term.kind == "float" and not term.is_list and _is_summed(term):
        return f"round({emit(term)}, {TIE_DIGITS})"
    return emit(term)


def _is_summed(term: Term) -> bool:
    """Float sums differ in their last digits with the order of adding, which would break a tie."""
    return any(part.op in ("sum", "avg") or (part.op == "earlier" and _is_summed(part.about)) for part in term.walk())
