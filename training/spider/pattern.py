"""The nodes and relationships that a query joins, and their spelling as steps.

Step ids are known only at the end, so until then an expression holds a placeholder for each element, such as `§3`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_lowercase

from qa_agent.catalog.model import Edge
from training.spider.schema import ForeignKey, Table, Unsupported

_PLACEHOLDER = re.compile(r"§(\d+)")


@dataclass(eq=False)
class Element:
    number: int
    table: Table

    def __str__(self) -> str:
        return f"§{self.number}"


class Node(Element):
    """A row of a table that became a label."""


@dataclass(eq=False)
class Link(Element):
    """A row of a linking table, or else the foreign key `key` of the start's row."""

    start: Node
    end: Node
    edge: Edge
    key: ForeignKey | None = None

    def other(self, node: Node) -> Node:
        return self.end if node is self.start else self.start


class Pattern:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.links: list[Link] = []
        self._made: list[Element] = []
        self._merged: dict[Element, Element] = {}

    def add_row(self, table: Table) -> Element:
        if not table.element.is_type:
            return self._add_node(table)
        if len(table.foreign_keys) != 2:
            raise Unsupported("a linking table without its two ends")
        start, end = table.foreign_keys
        return self._add_link(table, self._add_node(start.target), self._add_node(end.target), start.edge)

    def current(self, element: Element) -> Element:
        """The element that this one has been merged into, or itself."""
        while element in self._merged:
            element = self._merged[element]
        return element

    def known_target(self, row: Element, key: ForeignKey) -> Node | None:
        row = self.current(row)
        if isinstance(row, Link):
            return row.start if key is row.table.foreign_keys[0] else row.end
        return next((link.end for link in self.links if link.start is row and link.key is key), None)

    def target(self, row: Element, key: ForeignKey) -> Node:
        """The node that the row's foreign key refers to, which is added if need be."""
        if known := self.known_target(row, key):
            return known
        row = self.current(row)
        assert isinstance(row, Node)
        return self._add_link(row.table, row, self._add_node(key.target), key.edge, key).end

    def merge(self, kept: Node, dropped: Node, with_targets: bool = True) -> None:
        """Make two nodes one, and `with_targets` also the nodes that their foreign keys refer to."""
        if kept is dropped:
            return
        twins = [
            (ours, theirs)
            for ours in self.links
            for theirs in self.links
            if with_targets and ours.key and ours.key is theirs.key and (ours.start, theirs.start) == (kept, dropped)
        ]
        self._merged[dropped] = kept
        self.nodes.remove(dropped)
        for link in self.links:
            link.start = kept if link.start is dropped else link.start
            link.end = kept if link.end is dropped else link.end
        for ours, theirs in twins:
            self.links.remove(theirs)
            self.merge(ours.end, theirs.end)

    def links_at(self, node: Node) -> list[Link]:
        return [link for link in self.links if node in (link.start, link.end)]

    def mentioned(self, expressions: Iterable[str]) -> list[Element]:
        numbers = _PLACEHOLDER.findall(" ".join(expressions))
        return list(dict.fromkeys(self.current(self._made[int(number)]) for number in numbers))

    def walk(self, node: Node, arrival: Link | None = None) -> list[tuple[Node, Link | None]]:
        """The node and all beyond it, depth first, each with the link that reached it."""
        found: list[tuple[Node, Link | None]] = []
        waiting = [(node, arrival)]
        while waiting:
            node, arrival = waiting.pop()
            if any(node is seen for seen, _ in found):
                raise Unsupported("the joins form a cycle")
            found.append((node, arrival))
            waiting += [(link.other(node), link) for link in reversed(self.links_at(node)) if link is not arrival]
        return found

    def drop_needless_targets(self, used: list[Element]) -> None:
        """Remove the nodes that are joined but never used, where every row has one."""
        for link in self.links:
            always_there = link.key and link.edge.count == link.table.element.count
            if always_there and link.end not in used and self.links_at(link.end) == [link]:
                self.links.remove(link)
                self.nodes.remove(link.end)
                self.drop_needless_targets(used)
                return

    def spell(self, starts: list[Node], fields: list[str]) -> str:
        """The steps, then the other fields of the line with step ids in place of the placeholders."""
        ids: dict[Element, str] = {}
        steps = []
        for node, link in (reached for start in starts for reached in self.walk(start)):
            label = node.table.element.name
            letters = [*re.findall("[A-Z]", label), *label, *ascii_lowercase]
            ids[node] = next(
                letter for letter in map(str.lower, letters) if letter.isalpha() and letter not in ids.values()
            )
            if link is None:
                steps.append(f"{ids[node]}:{label}")
                continue
            ids[link] = f"{ids[node]}_"
            way = "~" if link.edge.mutual else ">" if link.end is node else "<"
            steps.append(f"{ids[node]}:{ids[link.other(node)]}{way}{link.edge.type}{way}{label}")
        if any(node not in ids for node in self.nodes):
            raise Unsupported("tables that no foreign key joins")
        line = " || ".join([" ".join(steps), *fields]).rstrip()
        return _PLACEHOLDER.sub(lambda found: ids[self.mentioned([found[0]])[0]], line)

    def _add_node(self, table: Table) -> Node:
        node = Node(len(self._made), table)
        self._made.append(node)
        self.nodes.append(node)
        return node

    def _add_link(self, table: Table, start: Node, end: Node, edge: Edge, key: ForeignKey | None = None) -> Link:
        link = Link(len(self._made), table, start, end, edge, key)
        self._made.append(link)
        self.links.append(link)
        return link
