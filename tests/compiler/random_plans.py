"""Random Plans over the graph of cypher_fixtures/."""

from qa_agent.plan import Plan, Stage, Step

PERSON = (
    "Person>ACTED_IN>Film Person>ACTED_IN>Film Person>DIRECTED>Film Person>RATED>Film Person>ACTED_IN|DIRECTED>Film "
    "Person~KNOWS~Person Person>MANAGES>Person Person<MANAGES<Person"
)
FILM = "Film<ACTED_IN<Person Film<ACTED_IN<Actor Film<DIRECTED<Person Film<RATED<Person Film>IN_GENRE>Genre"
EDGES = {"Person": PERSON.split(), "Film": FILM.split(), "Genre": ["Genre<IN_GENRE<Film"]}
NUMBERS = {
    "Person": {"born": [1970, 1980]},
    "Film": {"year": [1999, 2004], "budget": [0, 10, 20], "price": [5, 10]},
    "ACTED_IN": {"fee": [2, 5]},
    "RATED": {"stars": [0.2]},
}
TEXTS = {
    "Person": {"name": ["bo"], "city": ["Oslo", "rome"]},
    "Film": {"title": ["hamlet"]},
    "Genre": {"name": ["Drama"]},
}
MENTIONS = [
    *(("Person", "name", name) for name in ("Ann Lee", "Bo", "Cy")),
    ("Person", "city", "Oslo"),
    *(("Film", "title", title) for title in ("Alpha", "Hamlet")),
    *(("Genre", "name", name) for name in ("Drama", "Comedy")),
]
SIGNS = ["==", "!=", "<", "<=", ">", ">="]
# Cypher's own words, and the variables that the compiler makes for itself.
WORDS = (
    "item part ms i row ranked once source group common by type degree found turn pair a b c match order end null "
    "set call limit skip exists case when then distinct all any none where union use xor desc contains p1 top"
)


class Maker:
    """Plans within what interpreter.py can interpret. A column that holds a value has a name starting with v."""

    def __init__(self, random, mentions):
        self.random, self.mentions = random, mentions
        self.words = random.sample(WORDS.split(), 30)
        self.nodes, self.values = {}, []

    def chance(self, share):
        return self.random.random() < share

    def pick(self, options):
        return self.random.choice(list(options))

    def plan(self):
        return Plan(tuple(self.stage() for _ in range(self.pick([1, 1, 1, 2, 2, 3]))), self.mentions)

    def stage(self):
        self.links, self.seen, steps, where = {}, list(self.nodes), [], []
        for _ in range(self.pick([0, 1, 2] if self.nodes or self.values else [1, 2, 3, 3, 4, 5])):
            steps.append(step := self.step())
            if step.origin and self.chance(0.2):
                where.append(self.pick([f"has({step.id})", f"not has({step.id})"]))
            elif not step.origin or step.origin in self.seen:
                self.seen.append(step.id)
        where += [self.condition(self.nodes) for _ in range(self.pick([0, 1, 1, 2])) if self.nodes]
        keys = [self.key() for _ in range(self.pick([0, 1, 1, 1, 2]))]
        totals = [self.total() for _ in range(self.pick([0, 1, 1, 2, 3] if keys else [1, 2]))]
        if keys and self.chance(0.25):
            where.append(f"{self.total(['count', 'sum'])[0]} {self.pick(SIGNS)} {self.pick([1, 2, 10])}")
        kinds = dict(keys + totals)
        names = {text: self.words.pop() if kind in EDGES else f"v{self.words.pop()}" for text, kind in kinds.items()}
        self.nodes = {names[text]: kind for text, kind in kinds.items() if kind in EDGES}
        self.values = [names[text] for text, kind in kinds.items() if kind == "number"]
        ranked = self.random.sample(self.values, min(len(self.values), self.pick([0, 1, 1, 2])))
        order = tuple(self.pick(["", "-"]) + name for name in ranked)
        per = (names[keys[0][0]],) if order and len(keys) > 1 and self.chance(0.5) else ()
        show = tuple(f"{name} = {text}" for text, name in names.items())
        return Stage(tuple(steps), tuple(where), show, order, self.pick([0, 1, 2]) if order else 0, per)

    def step(self):
        name = self.words.pop()
        if not self.nodes or self.chance(0.05):
            self.nodes[name] = self.pick(EDGES)
            return Step(name, "", self.nodes[name])
        origin = self.pick(self.nodes)
        via = self.pick(EDGES[self.nodes[origin]])
        _, kind, label = via.replace("<", ">").replace("~", ">").split(">")
        self.nodes[name] = label.replace("Actor", "Person")
        depth = self.pick([1, 2, 0]) if kind in ("KNOWS", "MANAGES") else 1
        self.links |= {f"{name}_": kind} if depth == 1 else {}
        return Step(name, origin, via, depth, tuple(flag for flag in ("optional", "self") if self.chance(0.15)))

    def things(self, steps):
        links = {link: kind for link, kind in self.links.items() if link[:-1] in steps}
        return {step: self.nodes[step] for step in steps} | links

    def number(self, steps):
        """An expression, and values worth comparing it with."""
        found = [
            (f"{thing}.{name}", limits)
            for thing, kind in self.things(steps).items()
            for name, limits in NUMBERS.get(kind, {}).items()
        ]
        text, limits = self.pick(found + [(name, [1, 2]) for name in self.values] or [("1", [1])])
        if self.chance(0.15):
            text = f"({text} {self.pick('+-*/')} {self.number(steps)[0]})"
        return text, limits

    def condition(self, steps):
        step, form = self.pick(steps), self.pick(["mention", "mention", "number", "number", "text", "node", "logic"])
        label = self.nodes[step]
        if form == "mention":
            fitting = [name for name, mention in self.mentions.items() if mention.owner == label]
            return f"{step} {self.pick(['==', '==', '!='])} {self.pick(fitting)}"
        if form == "text":
            name, values = self.pick(TEXTS[label].items())
            return f"{step}.{name} " + self.pick(["is None", f"== {self.pick(values)!r}", f"!= {self.pick(values)!r}"])
        if form == "node" and (others := [other for other in steps if other != step and self.nodes[other] == label]):
            return f"{step} {self.pick(['==', '!='])} {self.pick(others)}"
        if form == "logic":
            return self.pick([f"not ({self.condition(steps)})", f"{self.condition(steps)} or {self.condition(steps)}"])
        text, limits = self.number(steps)
        return f"{text} {self.pick(SIGNS)} {self.pick(limits)}"

    def key(self):
        """An expression and its kind."""
        if not self.seen or self.chance(0.25):
            return self.number(self.seen)[0], "number"
        step = self.pick(self.seen)
        label = self.nodes[step]
        return (step, label) if self.chance(0.7) else (f"{step}.{self.pick(TEXTS[label])}", "text")

    def total(self, functions=("count", "count", "sum", "sum", "avg", "min", "max", "median", "list")):
        function, subject = self.pick(functions), self.number(self.seen)[0]
        if function == "count" and self.seen:
            subject = self.pick([*self.things(self.seen), self.key()[0], self.condition(self.seen)])
        if function in ("sum", "avg") and self.seen and self.chance(0.2):
            subject += f", {self.pick(self.things(self.seen))}"
        return f"{function}({subject})", "list" if function == "list" else "number"


class WildMaker(Maker):
    """Any function of any property, and any test in any place. Most such Plans are refused."""

    FORMS = (
        "count({}); sum({}); sum({}, {}); avg({}); min({}); max({}); median({}); list({}); year({}); weekday({}); "
        "hour({}); date({}); hours({}); days({}, {}); minutes({}, {}); size({}); abs({}); round({}, 1); "
        "contains({}, {}); ends({}, {}); similar({}, {}); has({}); has({}); hops({}); chain({}); not {}; {} is None; "
        "-{}; {} - {}; {} / {}; {} == {}; {} != {}; {} < {}; {} >= {}; {} in {}; {} in [{}, {}]; {} or {}; "
        "{} and {}; {} if {} else {}; {} if {} else None; stdev({}); percentile({}, 90); corr({}, {}); "
        "percent({}, {}); only({}, {}); every({}); each({}, count({})); avg(each({}, sum({}))); overall(max({})); "
        "versus(count({}), {}, '2020', '2021'); share({}); rank({}); rank(-{}, {}); change({}); growth({}, {}); "
        "running({}, {}, {}); previous({}, {}); moving({}, 2, {}); count({}, where={}); week({}); item({}); "
        "band({}, 1, 10); same({}, {}); coalesce({}, {}); part({}, ' ', 1); label({}); distance({}, {}); {} // {}"
    )
    LITERALS = ("1", "2.5", "'cult'", "'2020'", "'2020-03-14T09:00'", "'12:00'", "True", "None", "M1", "M5")

    def __init__(self, random, mentions, catalog):
        super().__init__(random, mentions)
        self.catalog = catalog

    def expression(self, names, depth):
        if depth and self.chance(0.8):
            form = self.pick(self.FORMS.split("; "))
            return f"({form.format(*(self.expression(names, depth - 1) for _ in range(3)))})"
        name = self.pick(names)
        properties = [f"{name}[{key!r}]" for key in (names[name].properties if names[name] else ())]
        return self.pick(
            [name, self.pick(properties or [name]), self.pick(properties or [name]), self.pick(self.LITERALS)]
        )

    def changed(self, plan):
        """The Plan with one more step, condition, column, order or stage."""
        *earlier, stage = plan.stages
        labels = self.catalog.labels
        names = {
            step.id: labels[step.via.replace("<", ">").replace("~", ">").replace("*", ">").split(">")[-1]]
            for step in stage.steps
        }
        names |= {
            f"{step.id}_": self.catalog.types.get(step.via.replace("<", ">").split(">")[-2:][0])
            for step in stage.steps
            if step.origin
        }
        names |= {column.split(" = ")[0]: None for shown in plan.stages[-2:] for column in shown.show}
        text, word = self.expression(names, self.pick([1, 1, 2, 3])), self.pick(WORDS.split())
        changes = [
            {"where": (*stage.where, text)},
            {"show": (*stage.show, f"{word} = {text}")},
            {"show": (f"{word} = {text}",), "order": (), "per": ()},
            {"order": (self.pick(["", "-"]) + text,), "top": self.pick([0, 2])},
            {"per": (text,), "top": 1},
        ]
        if self.chance(0.05):
            return Plan((*plan.stages, Stage((), show=(f"{word} = {text}",))), plan.mentions)
        return Plan((*earlier, Stage(**vars(stage) | self.pick(changes))), plan.mentions)

    def plan(self):
        if self.chance(0.3):
            return Plan((Stage((Step("e", "", "Event"),), show=("v = e",)),), self.mentions)
        if self.chance(0.1):
            steps = Step("a", "", "Person"), Step("b", "a", self.pick(["Person**Film", "Person*!Genre|!RATED*Film"]))
            return Plan((Stage(steps, ("a == M1", "b == M5"), ("v = hops(b)",)),), self.mentions)
        return super().plan()
