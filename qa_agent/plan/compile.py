"""Compiles a checked Plan to one Cypher statement."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from qa_agent.graph.cypher import quote
from qa_agent.plan.checked import CORE, Checked, CheckedStage
from qa_agent.plan.emit import Emitter, name_of, value_of
from qa_agent.plan.matching import Walk, exists
from qa_agent.plan.terms import Term
from qa_agent.plan.totals import Totals


@dataclass(frozen=True)
class Query:
    """`sources` gives, for each column of the result, the Plan's column and the property shown, if it is a node's."""

    cypher: str
    parameters: dict[str, Any]
    sources: tuple[tuple[str, str], ...] = ()


def compile_plan(plan: Checked, seek: bool = False) -> Query:
    """With `seek`, named nodes are also found by element id, which holds only while the graph is unchanged."""
    emit, lines, row = Emitter(plan.catalog, seek), [], ""
    sources: tuple[tuple[str, str], ...] = ()
    for stage in plan.stages:
        emit.bound, emit.exists = {}, partial(exists, stage, emit)
        emit.taken |= {*stage.earlier, *stage.places, *(f"{step}_" for step in stage.places)}
        totals = Totals(stage, emit, row)
        lines += Walk(stage, emit, CORE, [*stage.earlier, *[row] * bool(row)], set(), totals).compile()
        grouping, held = totals.finish()
        lines += grouping
        ranked = [stage.columns[name] for name, _ in stage.order if stage.top]
        if kept := emit.all_of([*stage.having, *(Term("present", "boolean", (term,)) for term in ranked)]):
            lines[-1] += f" WHERE {kept}"
        if stage.top:
            lines += _top(stage, emit, held)
        if stage is plan.stages[-1]:
            shown, sources = _shown(stage, emit)
            lines += shown
        else:
            emit.taken |= {step for later in plan.stages for step in (*later.places, *later.columns)}
            row = emit.fresh("row")
            columns = [_as(emit(term), name) for name, term in stage.columns.items()]
            lines.append(f"WITH {', '.join(columns)}, [{', '.join(held)}] AS {row}")
    return Query("\n".join(lines), emit.parameters, sources)


def _top(stage: CheckedStage, emit: Emitter, held: list[str]) -> list[str]:
    """Keep the first rows of each group, and all that tie with the last of them."""
    top = emit.parameter(stage.top)
    if not stage.order and not stage.per:
        return [f"WITH * LIMIT {top}"]
    ranked, row = emit.fresh("ranked"), emit.fresh("row")
    keys = [(_comparable(stage.columns[name], emit), descends) for name, descends in stage.order]
    groups = "".join(f"{emit(stage.columns[name])} AS {emit.fresh('part')}, " for name in stage.per)
    packed = ", ".join([f"[{', '.join(key for key, _ in keys)}]", *held])
    tied = f" + [item IN {ranked}[{top}..] WHERE item[0] = {ranked}[{top} - 1][0]]"
    return [
        *([f"ORDER BY {', '.join(key + ' DESC' * descends for key, descends in keys)}"] if keys else []),
        f"WITH {groups}collect([{packed}]) AS {ranked}",
        f"UNWIND {ranked}[..{top}]{tied if keys else ''} AS {row}",
        f"WITH {', '.join(f'{row}[{index}] AS {name}' for index, name in enumerate(held, 1))}",
    ]


def _comparable(term: Term, emit: Emitter) -> str:
    if term.op == "node" and term.owner:
        return name_of(emit(term), term.owner)
    # Float sums differ in their last digits with the order of adding, which would break a tie.
    return f"round({emit(term)}, 8)" if term.kind == "float" and term.aggregates() and not term.is_list else emit(term)


def _shown(stage: CheckedStage, emit: Emitter) -> tuple[list[str], tuple[tuple[str, str], ...]]:
    columns: dict[str, str] = {}
    sources, first = [], {}
    for name, term in stage.columns.items():
        for title, text, shown in _cells(stage, name, term, emit):
            if text in columns.values():
                first.setdefault(name, next(known for known in columns if columns[known] == text))
                continue
            title = next(one for one in (title, f"{name} {title}", f"{title} {len(columns) + 1}") if one not in columns)
            columns[title] = text
            first.setdefault(name, title)
            sources.append((name, shown))
    order = [quote(first[name]) for name in stage.per]
    for name, descends in stage.order:
        order += [f"{quote(first[name])} IS NULL"] * (descends and not stage.top) + [
            quote(first[name]) + " DESC" * descends
        ]
    if not all(term.aggregates() for term in stage.columns.values()):
        order += [quote(title) for title in list(columns)[:3] if not any(one.startswith(quote(title)) for one in order)]
    lines = [f"RETURN {', '.join(_as(text, title) for title, text in columns.items())}"]
    return lines + [f"ORDER BY {', '.join(order)}"] * bool(order), tuple(sources)


def _cells(stage: CheckedStage, name: str, term: Term, emit: Emitter) -> list[tuple[str, str, str]]:
    """The title, expression and property of each cell that shows a column."""
    label = term.owner
    if term.kind != "node" or label is None:
        return [(name, emit(term), "")]
    title = label.noun if name in (*stage.places, *stage.earlier) or name == term.op else name
    if term.is_list:
        return [(title, f"[item IN {emit(term)} | {name_of('item', label)}]", "")]
    alone = sum(one.kind == "node" for one in stage.columns.values()) == 1 and len(stage.columns) <= 2
    shown = list(label.show if alone and name not in stage.apart else label.naming or label.show[:1])
    if name in stage.apart:
        telling = [label.date, *label.show, *(one.name for one in label.properties.values() if one.role == "key")]
        shown += [one for one in telling if one and one not in shown][:1]
    if not shown:
        return [(title, f"elementId({emit(term)})", "")]
    return [
        (title if (one,) == label.naming else one, value_of(emit(term), label.properties[one]), one) for one in shown
    ]


def _as(text: str, name: str) -> str:
    return text if text == quote(name) else f"{text} AS {quote(name)}"
