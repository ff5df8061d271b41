// A small graph built to trip the compiler. The expected rows of every case are worked out from this text.
//
// Two people are called Ann Lee, and two films Hamlet. Cy acts, and directs a film that he acts in. Flo does nothing.
// Bo plays two roles in Alpha. Alpha and Beta have the same budget. 'NULL' and '' stand for a missing value.
CREATE
  (ann:Person:Actor {name: 'Ann Lee', born: 1970, city: 'Oslo', password: 'hunter2'}),
  (bo:Person:Actor {name: 'Bo', born: 1980, city: 'Oslo'}),
  (cy:Person:Actor:Director {name: 'Cy', born: 1960, city: 'Rome'}),
  (di:Person:Director {name: 'Di', born: 1980, city: 'NULL'}),
  (ed:Person:Actor {name: 'Ed', city: ' rome'}),
  (flo:Person {name: 'Flo', born: 1990}),
  (ann2:Person:Actor {name: 'Ann Lee', born: 1995, city: 'Lima'}),

  (alpha:Film {title: 'Alpha', year: 1999, budget: 10, price: '2.5', tags: ['cult', 'Noir'], colour: true}),
  (beta:Film {title: 'Beta', year: 2004, budget: 10, price: '10', tags: ['cult'], colour: true}),
  (gamma:Film {title: 'Gamma', year: 2004, budget: 30, price: 'NULL', tags: ['epic', ''], colour: false}),
  (ham48:Film {title: 'Hamlet', year: 1948, budget: 0, price: '9', colour: false}),
  (ham96:Film {title: 'Hamlet', year: 1996, budget: 20, price: '', tags: ['epic']}),
  (omega:Film {title: 'Omega'}),

  (drama:Genre {name: 'Drama'}), (comedy:Genre {name: 'Comedy'}), (western:Genre {name: 'Western'}),

  (ann)-[:ACTED_IN {role: 'Spy', fee: 5}]->(alpha),
  (ann)-[:ACTED_IN {role: 'Cook', fee: 5}]->(beta),
  (bo)-[:ACTED_IN {role: 'Twin', fee: 2}]->(alpha),
  (bo)-[:ACTED_IN {role: 'Other twin', fee: 2}]->(alpha),
  (bo)-[:ACTED_IN {role: 'Judge', fee: 3}]->(beta),
  (cy)-[:ACTED_IN {role: 'King', fee: 8}]->(beta),
  (cy)-[:ACTED_IN {role: 'Ghost'}]->(gamma),
  (ed)-[:ACTED_IN {role: 'Prince', fee: 1}]->(ham48),
  (ann2)-[:ACTED_IN {role: 'Queen', fee: 4}]->(ham96),

  (cy)-[:DIRECTED]->(gamma), (di)-[:DIRECTED]->(alpha), (di)-[:DIRECTED]->(beta), (di)-[:DIRECTED]->(ham96),

  (alpha)-[:IN_GENRE]->(drama), (alpha)-[:IN_GENRE]->(comedy), (beta)-[:IN_GENRE]->(comedy),
  (gamma)-[:IN_GENRE]->(drama), (ham48)-[:IN_GENRE]->(drama), (ham96)-[:IN_GENRE]->(drama),

  // Alpha's stars add up to 0.30000000000000004 and Beta's to 0.3.
  (di)-[:RATED {stars: 0.1}]->(alpha), (ed)-[:RATED {stars: 0.2}]->(alpha), (di)-[:RATED {stars: 0.3}]->(beta),
  (di)-[:RATED {stars: 0.25}]->(ham48), (ed)-[:RATED {stars: 0.125}]->(ham96),

  // Stored one way and meant both ways. Ed knows himself.
  (ann)-[:KNOWS]->(bo), (cy)-[:KNOWS]->(bo), (ed)-[:KNOWS]->(ed),

  // A chain that closes into a ring.
  (di)-[:MANAGES]->(cy), (cy)-[:MANAGES]->(bo), (bo)-[:MANAGES]->(ed), (ed)-[:MANAGES]->(di),

  // `cost` is stored alike on both types, and `sent` is not.
  (ann)-[:CALLED {cost: 2, sent: '2020-01-05'}]->(cy), (ann)-[:TEXTED {cost: 1, sent: 7}]->(cy),
  (ann)-[:TEXTED {cost: 1, sent: 8}]->(ed),

  // Each format holds 14 March 2020, 2 November 2021, and a placeholder or nothing.
  (:Event {name: 'spring', native: date('2020-03-14'), zoned: datetime('2020-03-14T23:30:00-05:00'),
    local: localdatetime('2020-03-14T09:15:00'), iso: '2020-03-14 00:00:00.000', moment: '2020-03-14 09:15:00',
    dmy: '14/03/2020', mdy: '3/14/2020', ymd: '2020/03/14', dots: '14.03.2020', dashes: '14-03-2020',
    usdashes: '03-14-2020', worded: 'Mar 14, 2020', spelt: '14 March 2020', short: '14-Mar-2020',
    both: date('2020-03-14'), created: 1584177300, updated: 1584177300000, unclear: '03/04/2020',
    finish: date('2020-03-24'), length: duration('PT1H30M'), opens: localtime('09:00'),
    seats: '900', takings: '1,200.50', visitors: '12,000', free: 'TRUE', score: 7, notes: 'one', ticketId: '100',
    rain: 1.5, host: 'Ann', place: point({latitude: 59.9, longitude: 10.7})}),
  (:Event {name: 'autumn', native: date('2021-11-02'), zoned: datetime('2021-11-02T01:00:00+02:00'),
    local: localdatetime('2021-11-02T18:00:00'), iso: '2021-11-02 00:00:00.000', moment: '2021-11-02T18:00:00Z',
    dmy: '02/11/2021', mdy: '11/2/2021', ymd: '2021/11/02', dots: '2.11.2021', dashes: '02-11-2021',
    usdashes: '11-02-2021', worded: 'November 2, 2021', spelt: '2 Nov 2021', short: '02-NOV-2021',
    both: '2021-11-02', created: 1635876000, updated: 1635876000000, unclear: '11/02/2021',
    finish: date('2021-11-03'), length: duration('P1D'), opens: localtime('17:30'),
    seats: ' 1000', takings: '80', visitors: '950', free: 'false', score: '12', notes: ['two', 'three'], ticketId: '99'}),
  (:Event {name: 'undated', iso: 'NULL', moment: '', dmy: 'N/A', mdy: 'None', worded: 'unknown', seats: 'None',
    rain: 0.0 / 0.0, host: 0.0 / 0.0}),

  // Shops, apart from all the rest. Nothing is sold in March 2025. One sale has no shop, and one no day.
  (north:Shop {name: 'North', status: 'Open', site: point({latitude: 60.0, longitude: 10.0})}),
  (south:Shop {name: 'South', status: 'open', site: point({latitude: 59.99, longitude: 10.0})}),
  (east:Shop {name: 'East', status: 'Closed', site: point({latitude: 60.0, longitude: 11.0})}),
  (west:Shop {name: 'West', status: 'closed '}),
  (:Sale {saleId: 1, title: 'Tea', day: date('2024-11-05'), amount: 10})-[:SOLD_AT]->(north),
  (:Sale {saleId: 2, title: 'Tea', day: date('2025-01-10'), amount: 20})-[:SOLD_AT]->(north),
  (:Sale {saleId: 3, title: 'Cake', day: date('2025-01-20'), amount: 5})-[:SOLD_AT]->(north),
  (:Sale {saleId: 4, title: 'Tea', day: date('2025-02-03'), amount: 50})-[:SOLD_AT]->(north),
  (:Sale {saleId: 5, title: 'Cake', day: date('2024-12-24'), amount: 8})-[:SOLD_AT]->(south),
  (:Sale {saleId: 6, title: 'Cake', day: date('2025-02-14'), amount: 12})-[:SOLD_AT]->(south),
  (:Sale {saleId: 7, title: 'Tea', day: date('2025-04-01'), amount: 40})-[:SOLD_AT]->(east),
  (:Sale {saleId: 8, title: 'Tea', day: date('2025-02-20'), amount: 5}),
  (:Sale {saleId: 9, title: 'Cake', amount: 10})-[:SOLD_AT]->(south),
  (north)-[:ROAD {km: 5, paved: true}]->(south), (south)-[:ROAD {km: 6, paved: true}]->(east),
  (north)-[:ROAD {km: 20, paved: false}]->(east), (east)-[:ROAD {km: 7, paved: false}]->(north),
  (east)-[:ROAD {km: 3, paved: true}]->(west),

  (odd:`Odd: label`:`with``tick` {name: "O'Neil \"$x\" \\ {y}", `unit price`: 3, `a.b`: 'dot', `end`: 1}),
  (odd)-[:`SOLD-TO >` {`how many`: 2}]->(flo),
  (odd)-[:Genre]->(western),
  (:_Bloom_Scene_ {name: 'not data'});
