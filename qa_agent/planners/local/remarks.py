"""What is said beside a reading: how a follow-up changed the last question, and which word a choice would settle."""

import ast
import re

from qa_agent.linking.tokens import Token
from qa_agent.planners.local import trees
from qa_agent.planners.local.coverage import Coverage
from qa_agent.planners.local.declining import is_a_subject
from qa_agent.planners.local.items import Item, Kind
from qa_agent.planners.local.matching import Channel
from qa_agent.planners.local.schema import spoken
from qa_agent.planners.local.trees import Tree
from qa_agent.planners.proposal import Lesson

LEAST_LIKENESS = 0.25
_SIGNS = {ast.Eq: "is", ast.NotEq: "is not", ast.Is: "is", ast.IsNot: "is not", ast.And: "and", ast.Or: "or"}
_SIGNS |= {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
}


def changes(previous: Tree, tree: Tree) -> str:
    """One sentence on how the tree, which was made by editing the previous one, differs from it."""
    told = []
    for name, old, new in (("condition", previous.where, tree.where), ("column", previous.show, tree.show)):
        for verb, clauses, others in (("drops", old, new), ("adds", new, old)):
            said = [_said(trees.parse(clause), tree) for clause in clauses if clause not in others]
            if said:
                told.append(f"{verb} the {name}{'s' if len(said) > 1 else ''} {', '.join(said)}")
    if (tree.order, tree.descending, tree.top) != (previous.order, previous.descending, previous.top):
        way = "highest" if tree.descending else "lowest"
        cut = f", keeping {tree.top}" if tree.top else ""
        told.append(
            f"sorts by {_said(trees.parse(tree.order), tree)}, {way} first{cut}" if tree.order else "drops the order"
        )
    return f"This follows the last question. It {'; '.join(told) or 'changes nothing'}."


def _said(part: ast.expr, tree: Tree) -> str:
    if step := trees.reference(part):
        node = tree.nodes[step[0]]
        return spoken(node.hop.types[0] if step[1] and node.hop else node.label)
    if read := trees.property_read(part):
        return spoken(read[1])
    if isinstance(part, ast.Name) and part.id in tree.mentions:
        return f'"{tree.mentions[part.id].shown}"'
    if isinstance(part, ast.Constant):
        return "missing" if part.value is None else str(part.value)
    if isinstance(part, ast.Call):
        return f"{ast.unparse(part.func)}({', '.join(_said(argument, tree) for argument in part.args)})"
    if isinstance(part, ast.UnaryOp):
        return f"{'not ' if isinstance(part.op, ast.Not) else '-'}{_said(part.operand, tree)}"
    sign = next((_SIGNS[type(child)] for child in ast.iter_child_nodes(part) if type(child) in _SIGNS), "")
    sides = [_said(child, tree) for child in ast.iter_child_nodes(part) if isinstance(child, ast.expr)]
    mention = tree.mentions.get(ast.unparse(part.comparators[0])) if isinstance(part, ast.Compare) else None
    if mention and len(mention.properties) == 1:
        # The property's name may repeat the label's, as jobType does.
        sides[0] += " " + spoken(mention.properties[0]).removeprefix(f"{sides[0]} ")
    return f" {sign} ".join(sides)


def year_assumed(coverage: Coverage) -> list[str]:
    """A sentence for each date whose year the question did not give."""
    periods = re.findall(r"'(\d{4})-([\dQ-]+)'", " ".join(coverage.tree.clauses))
    return [
        f'"{coverage.question.linked.typed(item.span)}" is taken to be in {year}.'
        for item in coverage.items
        for year, rest in dict.fromkeys(periods)
        if item.literal and item.literal.yearless == rest
    ]


def lesson(coverage: Coverage) -> Lesson | None:
    """The word that is most like a part of the Plan which no word names."""
    question = coverage.question
    pairs = [
        (question.fits[word, number, Channel.LIKE_PHRASE], word, number)
        for number in coverage.used
        if question.items[number].kind <= Kind.PROPERTY and not question.fits[:, number, Channel.EXACT :].any()
        for word, token in enumerate(coverage.tokens)
        if not coverage.named[word] and _could_name(token, question.items[number])
    ]
    likeness, word, number = max(pairs, default=(0, 0, 0))
    key = _key(question.items[number]) if likeness >= LEAST_LIKENESS else ""
    return Lesson(coverage.tokens[word].typed, key) if key else None


def _could_name(token: Token, item: Item) -> bool:
    """A verb in the past, such as "came", is no word for a label."""
    return is_a_subject(token) and not (token.is_past and item.kind == Kind.LABEL)


def _key(item: Item) -> str:
    if item.hop:
        return str(item.hop.back() if item.hop.way == "<" else item.hop._replace(way=">"))
    return f"{item.owner.strip('[]')}.{item.property.name}" if item.property else item.owner
