# The generator's English. A construct has one frame a line, and a repeated frame is drawn more often.
# (a|b|) is a choice of words. {slot} is filled by the code, and a frame is used only when all its slots are given.
frames:
  named by property: |
    the {noun} (with|with the) {property} {value}
    the {noun} whose {property} is {value}
  named with noun: |
    (the |){noun} {value}
    the {noun} (called|named) {value}
  either: |
    (either ||){first} or {second}
  both: |
    (both |both |){first} and {second}
    {first} (as well as|and also) {second}
  but not: |
    {first} (but not|but not|and not|but never) {second}
  neither: |
    neither {first} nor {second}
  some: |
    {things}
    {a_thing}
    (any|some|one or more) {things}
  none: |
    {negated} (any |any |){things}
    {negated} {a_thing}
    {verb} no {things}
    {have} no {lacked}
  in common: |
    {verb} the same {middle} as {name}
    {verb} (the same|any of the same|some of the same) {middles} as {name}
    {verb} {a_middle} (that |){name} (also |also |){verbs}
    share {a_shared} with {name}
    have the same {shared} as {name}
    have {a_shared} in common with {name}
  date ==: |
    (in|in|in|during) {period}
  date <: |
    (before|before|prior to|earlier than) {period}
  date >: |
    (after|after|later than) {period}
  date >=: |
    since {period}
    since {period}
    from {period} (on|onwards)
  date <=: |
    (until|up to and including|no later than|by the end of) {period}
  date between: |
    between {first} and {last}
    from {first} (to|through) {last}
  dated: |
    have {a_property} {when}
    be dated {main}
  number >: |
    (over|more than|above|greater than|in excess of|over|more than) {amount}
  number <: |
    (under|less than|below|under|less than) {amount}
  number >=: |
    (at least|at least|no less than) {amount}
    {amount} or (more|above|higher|over)
  number <=: |
    (at most|no more than|up to|not more than) {amount}
    {amount} or (less|below|lower|under)
  number ==: |
    (exactly |){amount}
  number between: |
    between {low} and {high}
  count >: |
    (more than|over) {number}
  count <: |
    (fewer than|less than|under) {number}
  count >=: |
    (at least|no fewer than) {number}
    {number} or more
  count ==: |
    exactly {number}
  measured: |
    have {a_property} of {bound}
    have {property} {bound}
    have {counted}
    {verb} {bound}
    {verb} {bound}
    be {comparative} than {amount}
    be {comparative} than {amount}
  category: |
    have (the |){property} {value}
    have {a_property} of {value}
    have {value} as (the |){property}
    {verb} {value}
    {verb} {value}
    {verb} {value}
  other category: |
    have {a_property} (other than|that is not|that isn't) {value}
    have any {property} (except|but) {value}
  contains: |
    have {part} in the {property}
    have {a_property} (containing|that contains|that includes) {part}
  starts: |
    have {a_property} (starting|beginning|that starts|that begins) with {part}
  ends: |
    have {a_property} (ending in|ending with|that ends with|that ends in) {part}
  listed: |
    have {value} (among|in) the {properties}
    have {properties} (including|that include) {value}
  is None: |
    have no {property}( recorded| on file| listed|||)
    be missing {a_property}
    have (a missing|a blank|an empty) {property}
  is not None: |
    have {a_property} (recorded|on file|filled in)
  sum: |
    (total|total|combined|summed) {property}
  avg: |
    (average|average|mean|avg) {property}
  max: |
    (maximum|max) {property}
  min: |
    (minimum|min) {property}
  median: |
    median {property}
  highest: |
    (highest|highest|greatest|largest|biggest)
  lowest: |
    (lowest|lowest|smallest)
  latest: |
    (latest|most recent)
  earliest: |
    earliest
  fewest: |
    (fewest|fewest|least)
  number of: |
    (number|number|count) of {things}
  figure of: |
    {aggregate} (of|of|for|across) {the_things}
  single: |
    {wh} is {it}?
    (show|name|find|tell me|give me|) {it}
  list: |
    (list|show|show me|find|name|give me|get|display|pull up|return) {the_things}
    (list|show|find|show me) (all|all the|) {things}
    (what|which) are {the_things}?
    {who} are {the_things}?
    {things}
    {the_things}
    (can you list|could you show me|can I see|can you find) {the_things}?
    (I need|I want|I'd like|I'm looking for) (a list of |){the_things}
  count: |
    how many {things} (are there|are there|do we have)?
    (count|count up) {the_things}
    (number|count|total number) of {things}
    (what is|what's) the (number|count) of {things}?
  list subject: |
    (which|what) {things} {clause}?
    (which|what) {things} {clause}?
    which {thing} {singular_clause}?
    {who} {singular_clause}?
    {who} {singular_clause}?
    (tell me|show me|do you know|I want to know) which {things} {clause}
    (list|show|find|name|) (the |){simple} {that} {clause}
  count subject: |
    how many {things} {clause}?
    how many (different |distinct ||){things} {clause}?
    (count the|number of) {simple} {that} {clause}
  list object: |
    (which|what) {things} {auxiliary} {subject} {rest}?
    (which|what) {things} {auxiliary} {subject} {rest}?
    which {thing} {auxiliary} {subject} {rest}?
    {who} {auxiliary} {light_subject} {rest}?
    {subject} {verb} (which|what) {things}?
    {subject} {verb} (which|what) {thing}?
    {preposition} (which|what) {things} {auxiliary} {subject} {stem}?
    (tell me|show me) (which|what) {things} {light_subject} {verb}
  count object: |
    how many (different ||){things} {auxiliary} {subject} {rest}?
    how many {things} {auxiliary} {subject} {rest}?
    {subject} {verb} how many {things}?
    {preposition} how many {things} {auxiliary} {subject} {stem}?
  list among: |
    (of|among|out of) {group}, which( ones|) {clause}?
    which of {group} {clause}?
  count among: |
    (of|among|out of) {group}, how many {clause}?
    how many of {group} {clause}?
  exists: |
    (are there|do we have) any {things}?
    is there any {thing}?
  except: |
    {question}, (except|excluding|other than|apart from|not counting|besides) {name}
  yes or no: |
    {auxiliary} {subject} {rest} {object}?
  how adjective: |
    how {adjective} {be} {subject}?
  when: |
    when {auxiliary} {subject} {rest}?
  properties: |
    (what is|what's|show|give me|list|tell me|find|get) the {properties} (of|of|for) {subject}
    {properties} (of|for) {subject}
    (list|show|give me|) {many}(,|) (with|along with|and) their {properties}
    for {subject}, (show|give|list|what is) the {properties}
    {subject}: {properties}
  figure: |
    (what is|what's|what was) the {figure}?
    (give me|show|calculate|work out|tell me|find) the {figure}
    {figure}
  grouped: |
    (show the |give me the ||){figure}(,||) (by|per|for each|broken down by|grouped by|split by) {group}
    (for each|by|per) {group}, (what is the|show the|the) {figure}
    break down the {figure} by {group}
    how many {counted} (are there |)(per|for each|by) {group}?
  share: |
    each {group}'s (share|percentage) of the {figure}
    (share|percentage share) of (the |){figure} (by|per) {group}
    what (share|percentage|proportion) of the {figure} does each {group} (account for|make up)?
  best group: |
    (which|what) {group} (has|had) the {most} {figure}?
    (the |show the |){group} with the {most} {figure}
  best: |
    (what is|which is|what's|show|find|name|) the {superlative} {thing}
    (what is|which is|) the {superlative} (of|among) {the_things}
    which {thing} is (the |){superlative}?
    (of|among) {the_things}, which( one|) is the {superlative}?
    (of|among) {the_things}, which( one|) has the {extreme} {property}?
    which {thing} has the {extreme} {property}?
  top: |
    (what are|list|show|give me|) the {number} {superlative} {things}
    (top|the top|) {number} {superlative} {things}
    the {superlative} {number} {things}
    which {number} {things} have the {extreme} {property}?
    (of|among) {the_things}, (list the|show the) {number} with the {extreme} {property}
    (list|show|) the {number} {simple} with the {extreme} {property}
  sorted: |
    (list|show|) {the_things}, {superlative} first
    (list|show|) {the_things}(,|) (sorted|ordered) by {property}(, {extreme} first| {direction})
    (sort|order) {the_things} by {property}(, {extreme} first| {direction}| in {direction} order)
  best per group: |
    (the|show the|what is the) {superlative} {thing} (for each|per|in each) {group}
    for each {group}, (which is the|the|show the) {superlative} {thing}
    for each {group}, which {thing} has the {extreme} {property}?
  beside average: |
    be {comparative} than (the |)average
    have {property} {side} (the |the overall |)average
    have {side}-average {property}
  beside named: |
    be {comparative} than {name}
    be {comparative} than {name}
    have {a_beyond} {property} than {name}
  most: |
    (which|what) {thing} {verbs} the {most} {targets}?
    (the|find the|name the|show the) {thing} that {verbs} the {most} {targets}
    (the |){thing} with the {most} {plain_targets}
  top count: |
    which {number} {things} {verb} the {most} {targets}?
    (the|list the|show the) {number} {things} that {verb} the {most} {targets}
    {end} {number} {things} by (the |)number of {targets} they {verb}
    {end} {number} {things} by number of {plain_targets}
  rank: |
    rank (the |){things} by (how many|the number of) {targets} they {verb}
    (rank|ranking of) {things} by number of {plain_targets}
  average count: |
    on average, how many {targets} {auxiliary} (each|one) {thing} {rest}?
    how many {targets} {auxiliary} each {thing} {rest} on average?
    (average|mean) number of {plain_targets} per {thing}
  each count: |
    how many {targets} {auxiliary} each {thing} {rest}?
    for each {thing}, (the number of|count the|how many) {targets} they {verb}
    number of {plain_targets} (per|for each|by) {thing}
  top total: |
    (show the |list the ||){end} {number} {groups} by {figure}
    which {number} {groups} have the {most} {figure}?
    the {number} {groups} with the {most} {figure}
  rank total: |
    (rank|rank the|ranking of|give me a ranking of) {groups} by {figure}
  percent: |
    what (percentage|percent|share|proportion|%) of {the_things} {clause}?
    (of|among) {the_things}, what (percentage|share|proportion) {clause}?
    (percentage|share|proportion) of {simple} that {clause}
  change: |
    {unit}(-on-|-over-| to | on ){unit} change in (the |){figure}
    how did the {figure} change from (one {unit} to the next|{unit} to {unit})?
    change in (the |){figure} (by|per|each) {unit}
  growth: |
    {unit}(-on-|-over-| on | over ){unit} (growth|percentage change|% change) in (the |){figure}
    (growth|growth rate|percent change) (in|of) the {figure} (by|per|each) {unit}
  running: |
    (cumulative|running) {figure}(,|) (by|per) {unit}
    running total of the {figure}(,|) (by {unit}|{unit} by {unit})
  versus: |
    {figure}(,|:) {later} (vs|versus|vs.|against|compared with|compared to) {earlier}
    compare the {figure} (for|between) {earlier} and {later}
    {earlier} (vs|versus) {later}: {figure}
  during: |
    {question}, {when}
    {when}, {question}
  swap: |
    (and|what about|how about|and what about|ok, and) {new}?
    (now|same but|try|make it|make that) {new}
    {new}( instead|?)
    (same|same thing|the same|now do the same|and) for {name}
  before: |
    the ({unit} before|previous {unit}|{unit} before that|prior {unit})
  after: |
    the ({unit} after|following {unit}|{unit} after that)
  narrow: |
    (only|just|now only|keep only|limit it to) (those|the ones) {modifier}
    (only|just) (those|the ones) that {clause}
    (only|just) (the |){adjective} ones
    {adjective} (ones |)only
    (which|and which) of (them|those|these) {listed}?
    which ones {listed}?
  drop: |
    (drop|remove|forget|ignore|without) the {property} (filter|condition|restriction)
    (regardless of|whatever the|for any|never mind the) {property}
  group: |
    (by|per|and by|now by|split by|broken down by|for each) {group}
    break (that|it) down by {group}
    (group|split|show) (that|it) by {group}
  regroup: |
    (by|per|group by|split it by) {group} instead
    (now|what about|how about|same but) by {group}
  count them: |
    how many( is that| are there| of them| in total| altogether|)?
    (count them|just the count|just the number|give me the count|and how many is that?)
  list them: |
    (list|show|name|show me) (them|those)
    which ones( are they|)?
  total them: |
    (what is|what's|and|give me) their {aggregate}?
    {aggregate} (of|for|across) (those|them|these)
  sort them: |
    (sort|order) (them |those |)by {property}(, {extreme} first| {direction})
    (sort them |put the |){superlative} first
  best of them: |
    which( one| of them| of those|) is the {superlative}?
    which( one| of them| of those|) has the {extreme} {property}?
    (just |)the {superlative} (one|of them)
  cut: |
    (just|only|show|give me) the first {number}
    (just the|only the|show the|) {top} {number}
    (make it|show me) {number}
  reverse: |
    (reverse|flip|invert) (the order|the sort)
    (in reverse|opposite) order
    sort (it|them) the other way
  add column: |
    (add|include|also show|with|plus) (the |their |){properties}
    (and |show |)(the |their |){properties} (too|as well)
  their column: |
    (what is|what's|show|and) their {properties}?
  correct: |
    (no, I meant|sorry, I meant|I meant|no,|oops, I mean|actually, I meant) {new}
    {new} instead
  unsupported link: |
    (which|what|how many) {things} {verb} (every|every single) {target}?
    (which|what|how many) {things} {verb} all (the|of the) {targets}?
    (which|what|how many) {things} {verb} (only|nothing but|exclusively) {target_name}?
    (list|show) the {things} that {verb} {target_name} and (nothing else|no other {target})
    (which|what) {things} (mostly|mainly|usually) {verb} {target_name}?
    (what is|which is) the main {target} of {name}?
    (recommend|can you recommend) (some |){targets} for {name}
    which {things} {verb} {target_name} (together|at the same time)?
    which {things} {verb} {target_name} at the same time as {name}?
    which {things} {verb} (two|three|3) consecutive {targets}?
    which {things} {verb} (twice|half|three times) as many {targets} as {name}?
    which {things} {verb} the (second|third) most {targets}?
    why {auxiliary} {name} {rest} {target_name}?
    which {things} (will|are likely to) {infinitive} {target_name}( next| next year|)?
  unsupported figure: |
    which {thing} has the (second|third|2nd) {extreme} {property}?
    (what is|show|) the (second|third) {superlative} {thing}
    (moving|rolling|7-day moving|3-month rolling) average of {property} for {things}
    (what is the |)correlation between {property} and {other} for {things}
    why is the {property} of {name} so (high|low)?
    what will the {property} of {name} be next (year|month)?
  foreign adjective: |
    (list|show|find|count) the {extra} {noun} {tail}
    how many {extra} {noun} {tail} are there?
    (which|what) are the {extra} {noun} {tail}?
  foreign phrase: |
    (list|show|find|) {the_things}(,|) with {extra}
    (of|among) {the_things}, (which|how many) have {extra}?
  foreign property: |
    (what is|show|give me|what's) the {extra} of {the_things}
    (list|show) {the_things} with their {extra}

words:
  prepositions: >-
    in, on, at, to, for, from, with, by, of, about, under, within, through, into, as, out of, outside, during, over
  open prepositions: >-
    in, on, at, to, for, from, with, about, under, into
  not nouns: >-
    bill of materials, bom, block list, skill set, voice cast, voting record, equipment, paperwork, infrastructure,
    scoring, hardware, produce,
    where, when, who, since, until, on, at, out, from, to, first, last, back, tracklist, discography, wishlist,
    caseload, roster, catalogue, staff, cast, crew, filmography, bibliography, portfolio, lineup, line-up, squad,
    fleet, repertoire, workforce, personnel, audience, menu, programme, setlist, history, output, oeuvre, inventory,
    stock, workload, reading list, back catalogue, headcount, membership, offspring, contents, kit, collection,
    faculty, coverage, range, estate, work, people, watchlist, clientele
  no passive: >-
    be, have, get, cost, want, lack, resemble, become, go, come, do, give, put, fit, suit, border, adjoin,
    neighbour, marry, suffer, last, meet, join, see, take, face, equal
  phrasal passive: >-
    put out, take out, check out, look after, set up, take down, sort out, work on, deal with, pick up, drop off,
    sign off, carry out, send out, bring in, bring out, take over, follow up, back up, put on, write up, draw up,
    hand out, knock out, take on, call in, bring down
  intransitive: >-
    date, enter, matriculate, set sail, qualify, dock,
    join, come, go, start, begin, end, finish, expire, die, arrive, leave, depart, happen, occur, live, work, play,
    graduate, move, sign up, register, enrol, open, close, retire, debut, premiere, air, apply, kick, check in,
    check out, run, fall, take place, take off, land, appear, star, trade, lapse, renew, quit, resign, vanish,
    disappear, log in, log on, sign in, pass, break, operate, sit, stand, lie, speak, specialise, belong, cancel,
    churn, subscribe, become, guest, bid, train, have, stay, last, fail, mature, reign, hail, reside, originate,
    split, respond, reply, study, take effect, get, compete, erupt, sail
  counted: >-
    resident, inhabitant, visitor, viewer, ticket, call, unit, seat, bed, employee, member, follower, view, like,
    download, star, goal, point, night, vote, click, passenger, casualty, guest, citation, credit, part, item, cover
  measuring: >-
    cost, weigh, last, earn, hold, seat, carry, be worth, gross, measure, charge, take, sleep, owe, employ
  multipliers: >-
    thousand, million, billion, trillion, grand
  fixed units: >-
    pence, square km, percent
  short adjectives: >-
    bad, big, bloody, brief, busy, cheap, cold, cool, costly, deep, early, far, fast, flat, good, happy, heavy,
    high, hilly, hot, large, late, light, long, low, new, old, poor, quick, quiet, rare, rich, risky, safe, shallow,
    short, slow, small, strong, tall, thick, thin, weak, wide, wordy, young, narrow, warm, loud, steep, hard, easy,
    dear, pricey, great, near, close
