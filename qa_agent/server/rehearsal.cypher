// A little of each kind of work, so that its classes are in the start-up cache.
UNWIND range(1, 50) AS i
CREATE (a:A:B {name: 'a' + toString(i), n: i, x: i / 3.0, day: date('2020-01-02'), tags: ['t'], at: datetime()})
CREATE (a)-[:R {w: i}]->(:C {name: 'c', place: point({x: 1, y: 2}), lasts: duration('P1D')});
CREATE CONSTRAINT IF NOT EXISTS FOR (a:A) REQUIRE a.name IS UNIQUE;
CREATE INDEX IF NOT EXISTS FOR (c:C) ON (c.name);
CALL db.awaitIndexes(600);
UNWIND [{name: 'a1'}] AS row MERGE (a:A {name: row.name}) SET a += row WITH a MATCH (c:C) MERGE (a)-[:S]->(c);
UNWIND [0] AS row MATCH (a) WHERE id(a) = row CREATE (a)-[r:S]->(a) SET r = {w: 1} RETURN collect(id(r));
MATCH (a:A)-[r:R]->(c:C)<-[:S]-(b:B) WHERE a.name IN $names AND a <> b AND r.w > 1
RETURN DISTINCT b.name AS name, toFloat(b.n) AS n ORDER BY name DESC LIMIT $count;
MATCH (a:A) WHERE EXISTS { (a)-[:R]->(:C) } AND NOT EXISTS { MATCH (a)--(d:B) WHERE d.day.year < 2000 }
OPTIONAL MATCH (a)-[r:S]-(c) WITH a, count(DISTINCT c) AS n, avg(r.w) AS w, sum(a.x) AS x, max(a.day) AS day
RETURN a, n, round(w, 2), x, day, CASE WHEN toLower(a.name) CONTAINS 'a' THEN 1 END, COUNT { (a)--() } ORDER BY n;
MATCH (a) WHERE elementId(a) IN $names CALL (a) { MATCH (a)-[*1..2]-(b) RETURN min(b.n) AS n } RETURN coalesce(n, 0);
MATCH p = shortestPath((a:A {name: 'a1'})-[*..4]-(b:A {name: 'a2'})) RETURN p, [n IN nodes(p) | n {.name}];
MATCH (a)-[r]->(b) RETURN labels(a), type(r), labels(b), count(*);
MATCH (a) UNWIND keys(a) AS key RETURN key, valueType(a[key]), collect(DISTINCT a[key])[..3], any(k IN keys(a) WHERE k =~ 'n.*');
MATCH (a:A) RETURN count(a) AS n UNION ALL MATCH ()-[r:R]->() RETURN count(r) AS n;
EXPLAIN MATCH (a:Missing) RETURN a.missing;
CALL db.labels() YIELD label RETURN label;
CALL db.schema.nodeTypeProperties();
SHOW INDEXES;
MATCH (a:C) DETACH DELETE a;
