"""Lets a model improve the names of labels and relationship types. It is sent names and headers, and no cell."""

import json
import re

from qa_agent.files import shipped
from qa_agent.loading.tables.mapping import Entity, Join, Mapping, TableRule
from qa_agent.models import Model, ModelError, json_in

_LABEL = re.compile(r"[A-Z][A-Za-z0-9]{0,39}")
_TYPE = re.compile(r"[A-Z][A-Z0-9_]{0,39}")


def improve_names(mapping: Mapping, model: Model, notes: list[str]) -> None:
    """Rename in place. A name that is badly formed, or that would make two things one, is passed over."""
    nodes: list[tuple[TableRule | Entity, list[str]]] = []
    links: list[tuple[TableRule | Join | Entity, str]] = []
    for rule in mapping.tables.values():
        ends = [mapping.tables[join.to].label for join in rule.joins]
        if rule.relationship:
            links.append((rule, f"({ends[0]})-[{rule.relationship}]->({ends[1]}) with {', '.join(rule.columns)}"))
            continue
        nodes += [(rule, list(rule.columns)), *((entity, entity.columns) for entity in rule.entities)]
        for join, end in zip(rule.joins, ends, strict=True):
            links.append((join, f"({rule.label})-[{join.type}]->({end}) by {', '.join(join.columns)}"))
        links += [(entity, f"({rule.label})-[{entity.type}]->({entity.label})") for entity in rule.entities]

    question = {
        "labels": {node.label: headers for node, headers in nodes},
        "types": {str(number): pattern for number, (_, pattern) in enumerate(links, 1)},
    }
    messages = [
        {"role": "system", "content": (shipped("prompts") / "mapping.md").read_text(encoding="utf-8")},
        {"role": "user", "content": json.dumps(question, ensure_ascii=False)},
    ]
    try:
        reply = json_in(model.complete(messages).text) or {}
    except ModelError as error:
        notes.append(f"The names are not the model's. {error}")
        return
    labels, types = reply.get("labels"), reply.get("types")
    if not (isinstance(labels, dict) and isinstance(types, dict)):
        notes.append("The names are not the model's, since its reply could not be read.")
        return

    for node, _ in nodes:
        label = str(labels.get(node.label))
        if node.label in labels and _LABEL.fullmatch(label) and all(other.label != label for other, _ in nodes):
            node.label = label
    for number, (link, _) in enumerate(links, 1):
        type_ = str(types.get(str(number), ""))
        if _TYPE.fullmatch(type_) and all(_type_of(other) != type_ for other, _ in links):
            if isinstance(link, TableRule):
                link.relationship = type_
            else:
                link.type = type_


def _type_of(link: TableRule | Join | Entity) -> str | None:
    return link.relationship if isinstance(link, TableRule) else link.type
