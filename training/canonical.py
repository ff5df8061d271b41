"""Rewrites a Plan of the corpus into the one form in which the parser says it."""

import ast
from dataclasses import replace

from qa_agent.catalog import Catalog, ElementType, Property
from qa_agent.planners.local.trees import Tree, parse, property_read, reference


def canonical(tree: Tree, catalog: Catalog) -> Tree:
    rewriter = _Rewriter(tree, catalog)

    def rewritten(clause: str) -> str:
        return ast.unparse(rewriter.visit(parse(clause)))

    where = []
    for condition in map(rewritten, tree.where):
        part = parse(condition)
        is_conjunction = isinstance(part, ast.BoolOp) and isinstance(part.op, ast.And)
        where += map(ast.unparse, part.values) if is_conjunction else [condition]
    show, per = (tuple(map(rewritten, clauses)) for clauses in (tree.show, tree.per))
    return replace(tree, where=tuple(where), show=show, per=per, order=tree.order and rewritten(tree.order))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: Tree, catalog: Catalog) -> None:
        self.tree, self.catalog = tree, catalog

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operator, left, right = node.ops[0], node.left, node.comparators[0]
        if len(node.ops) == 2:
            flipped = {ast.Lt: ast.Gt, ast.LtE: ast.GtE}[type(operator)]
            halves = [ast.Compare(right, [flipped()], [left]), ast.Compare(right, node.ops[1:], node.comparators[1:])]
            return ast.BoolOp(ast.And(), halves)
        if isinstance(operator, ast.In) and isinstance(right, ast.List):
            return ast.BoolOp(ast.Or(), [ast.Compare(left, [ast.Eq()], [item]) for item in right.elts])
        if isinstance(operator, ast.In | ast.NotIn):
            return ast.Compare(right, [ast.Eq() if isinstance(operator, ast.In) else ast.NotEq()], [left])
        if isinstance(right, ast.Constant) and isinstance(right.value, bool):
            return left if right.value == isinstance(operator, ast.Eq) else ast.UnaryOp(ast.Not(), left)
        if self._is_call(left, "year") and isinstance(right, ast.Constant):
            return ast.Compare(left.args[0], node.ops, [ast.Constant(str(right.value))])
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if self._is_call(node, "year") and self._kind(node.args[0]) == "year":
            return node.args[0]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub) and self._kind(node.left) in ("date", "datetime"):
            return ast.Call(ast.Name("days"), [node.right, node.left], [])
        return node

    def _is_call(self, node: ast.expr, name: str) -> bool:
        return isinstance(node, ast.Call) and ast.unparse(node.func) == name

    def _kind(self, node: ast.expr) -> str:
        found = stored_property(node, self.tree, self.catalog)
        return found.kind if found else ""


def owner_of(name: ast.expr, tree: Tree, catalog: Catalog) -> ElementType | None:
    found = reference(name)
    if found is None:
        return None
    node = tree.nodes[found[0]]
    if found[1]:
        return catalog.types.get(node.hop.types[0]) if node.hop and node.hop.types else None
    return catalog.labels.get(node.label)


def stored_property(part: ast.AST, tree: Tree, catalog: Catalog) -> Property | None:
    read = property_read(part)
    owner = owner_of(read[0], tree, catalog) if read else None
    return owner.properties.get(read[1]) if owner and read else None
