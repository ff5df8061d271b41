# Written by a model from this graph's schema, with prompts/vocabulary.md.
version: 1
labels:
  Actor:
    nouns: [actor, actress, performer, movie star, film star, cast member, thespian, movie actor, film actor]
    show: [name]
    date: born
    person: true
  Movie:
    nouns: [movie, film, picture, flick, title, motion picture, feature, feature film, release, pic]
    show: [title, year]
    date: released
  User:
    nouns: [user, viewer, reviewer, rater, member, critic, moviegoer, account, watcher]
    show: [name]
    person: true
  Director:
    nouns: [director, filmmaker, film maker, moviemaker, film director, movie director, auteur, helmer]
    show: [name]
    date: born
    person: true
  Genre:
    nouns: [genre, category, kind, type, style, movie genre, film genre, kind of movie, type of movie, type of film]
    show: [name]
  Person:
    nouns: [person, people, individual, celebrity, talent, artist, cast and crew]
    show: [name]
    date: born
    person: true
properties:
  Movie.budget:
    nouns: [budget, cost, production budget, production cost, price tag, spend, spending]
    verbs: [cost, cost to make, cost to produce, spend, spend on, budget, make for]
    more: [expensive, costly, pricey, big budget, high budget]
    less: [cheap, inexpensive, low budget, small budget]
    units: {$: 1, dollar: 1, usd: 1, buck: 1}
    total: sum
    asks: How much did {Movie} cost to make?
  Movie.countries:
    nouns: [country, country of origin, production country, origin, nation, where]
    verbs: [come from, be from, make in, produce in, originate in]
    asks: Which country is {Movie} from?
  Movie.imdbRating:
    nouns: [imdb rating, imdb score, imdb, rating, score, imdb rate, rating on imdb, score on imdb]
    verbs: [rate, score, rate on imdb, score on imdb]
    more: [good, great, acclaimed, highly rated, high rated, well rated, top rated]
    less: [bad, poor, poorly rated, low rated, badly rated]
    units: {point: 1}
    total: avg
    asks: What is the IMDb rating of {Movie}?
  Movie.languages:
    nouns: [language, spoken language, tongue]
    verbs: [speak, speak in]
    asks: What language is {Movie} in?
  Movie.movieId:
    nouns: [movie id, film id, id, identifier]
    asks: What is the id of {Movie}?
  Movie.released:
    nouns: [release date, release, date of release, premiere, premiere date, opening date, date]
    verbs: [release, come out, premiere, open, debut, hit theaters, hit cinemas]
    more: [new, recent, late, modern]
    less: [old, early]
    asks: When did {Movie} come out?
  Movie.revenue:
    nouns: [revenue, box office, gross, earnings, takings, box office revenue, box office gross, box office takings,
      receipts, income, ticket sales, money]
    verbs: [gross, earn, make, take in, bring in, pull in, rake in, generate, make money, make at the box office]
    more: [high grossing, top grossing, lucrative, successful, commercially successful, high earning]
    less: [low grossing, low earning]
    units: {$: 1, dollar: 1, usd: 1, buck: 1}
    total: sum
    asks: How much did {Movie} gross?
  Movie.runtime:
    nouns: [runtime, run time, running time, length, duration, movie length]
    verbs: [run, last, run for, go on for]
    more: [long, lengthy]
    less: [short, brief, quick]
    units: {minute: 1, min: 1, hour: 60, hr: 60}
    total: avg
    asks: How long is {Movie}?
  Movie.title:
    nouns: [title, name, movie title, film title, movie name]
    verbs: [call, title, name]
    asks: What is the title of {Movie}?
  Movie.year:
    nouns: [year, release year, year of release]
    verbs: [release in, come out in, make in, date from]
    more: [new, recent]
    less: [old, early]
    asks: What year did {Movie} come out?
  User.name:
    nouns: [name, username, user name]
    verbs: [call, name]
    asks: What is the name of {User}?
  User.userId:
    nouns: [user id, id, account id, identifier]
    asks: What is the user id of {User}?
  Genre.name:
    nouns: [name, genre name]
    asks: What is the name of {Genre}?
  Person.born:
    nouns: [birth date, date of birth, birthdate, birthday, dob, birth, birth year, year of birth]
    verbs: [born, be born, be born in, be born on]
    more: [young]
    less: [old, elderly]
    asks: When was {Person} born?
  Person.name:
    nouns: [name, full name]
    verbs: [call, name]
    asks: What is the name of {Person}?
  ACTED_IN.role:
    nouns: [role, character, part, character name, role name]
    verbs: [play, portray, play as, appear as, star as, cast as, act as]
    asks: What role did {Actor} play in {Movie}?
  RATED.rating:
    nouns: [rating, user rating, star, score, star rating, user score, viewer rating, audience rating, audience
        score, review score, mark]
    verbs: [rate, score, give, award]
    more: [good, high, generous, positive, favorable, favourable, favorite, favourite, highly rated]
    less: [bad, low, harsh, negative, poor, tough, stingy]
    units: {star: 1, point: 1}
    total: avg
    asks: What rating did {User} give {Movie}?
  RATED.timestamp:
    nouns: [rating date, review date, timestamp, rating time, date rated, date of rating]
    verbs: [rate on, review on]
    more: [recent, late, new]
    less: [early, old]
    asks: When did {User} rate {Movie}?
links:
  Actor>ACTED_IN>Movie:
    verbs: [act in, act, star in, star, appear in, be in, play in, perform in, feature in, be cast in, have a role
        in, have a part in, show up in, turn up in, work on, make, do, be involved in]
    reverse: [star, feature, cast, have in it]
    start: [cast, cast member, star, cast list]
    end: [filmography, acting credit]
    nouns: [role, appearance, acting credit, performance, acting role, part]
    start_rank: [prolific, busy, active, experienced]
    reads: acted in
    asks: ['What movies has {Actor} been in?', 'Who starred in {Movie}?']
  Movie>IN_GENRE>Genre:
    verbs: [be in, belong to, fall under, fall into, be classified as, be categorized as, be categorised as, count
        as, be tagged as, be listed under, be filed under, fit into]
    reverse: [include, contain, cover]
    end: [classification]
    end_rank: [common, popular, frequent, big]
    reads: is in
    asks: ['What genre is {Movie}?', 'Which movies are in {Genre}?']
  User>RATED>Movie:
    verbs: [rate, review, score, give, watch, see, view, grade, vote on, give a rating to, leave a rating for, leave
        a review for]
    reverse: [get a rating from, receive a rating from, get a review from, be seen by]
    start: [reviewer, rater, viewer, audience, voter]
    end: [watch history, viewing history, rating history]
    nouns: [rating, review, vote, user rating, user review]
    start_rank: [active, prolific, avid, engaged]
    end_rank: [popular]
    reads: rated
    asks: ['What has {User} rated?', 'Who rated {Movie}?']
  Director>DIRECTED>Movie:
    verbs: [direct, make, helm, shoot, film, create, work on, be behind, do, be involved in, be at the helm of]
    reverse: [be by, come from]
    start: [maker, creator]
    end: [filmography, directing credit]
    nouns: [directing credit, directorial credit]
    start_rank: [prolific, busy, active, productive, experienced]
    reads: directed
    asks: ['What has {Director} directed?', 'Who directed {Movie}?']
  Director>DIRECTED>Movie<ACTED_IN<Actor:
    verbs: [direct, cast, work with, collaborate with, team up with, hire, use, make a movie with]
    reverse: [work with, work for, act for, work under, collaborate with, team up with, act under]
    start: [collaborator]
    end: [collaborator]
    nouns: [collaboration]
  Actor>ACTED_IN>Movie>IN_GENRE>Genre:
    verbs: [act in, star in, appear in, play in, perform in, work in, do]
    reverse: [feature, star]
    start_rank: [versatile]
  Director>DIRECTED>Movie>IN_GENRE>Genre:
    verbs: [direct, direct in, make, work in, shoot, do]
    start_rank: [versatile]
  User>RATED>Movie>IN_GENRE>Genre:
    verbs: [rate, review, watch, see, score]
measures:
  Movie.profit:
    nouns: [profit, net profit, net gain, net earnings]
    verbs: [profit, net, clear]
    more: [profitable]
    units: {$: 1, dollar: 1, usd: 1}
    total: sum
    formula: revenue - budget
  Movie.roi:
    nouns: [roi, return on investment, return, rate of return]
    units: {'%': 0.01}
    total: avg
    formula: (revenue - budget) / budget
  Movie.budgetMultiple:
    nouns: [revenue to budget ratio, budget multiple, box office multiple]
    total: avg
    formula: revenue / budget
  Movie.profitMargin:
    nouns: [profit margin, margin]
    units: {'%': 0.01}
    total: avg
    formula: (revenue - budget) / revenue
  ACTED_IN.ageAtRelease:
    nouns: [age at release, age at the time]
    units: {year: 1}
    total: avg
    formula: days(start.born, end.released) / 365.25
filters:
  Movie.profitable:
    when: revenue > budget
    words: [profitable, make a profit, turn a profit, in the black, recoup its budget, make its money back]
  Movie.flop:
    when: revenue < budget
    words: [flop, bomb, box office bomb, box office flop, unprofitable, lose money, make a loss, loss making, in
        the red]
  Movie.nonEnglish:
    when: not ('English' in languages)
    words: [foreign language, non-english]
  RATED.liked:
    when: rating >= 4
    words: [like, enjoy, love]
  RATED.disliked:
    when: rating <= 2
    words: [dislike, hate, pan]
values:
  Genre.name:
    Action: [action packed]
    Adventure: [adventure story]
    Animation: [animated, cartoon]
    Children: [kid, child, children's, for kids, family, family friendly, kid friendly]
    Comedy: [funny, comedic, humorous, comical]
    Crime: [crime story]
    Drama: [dramatic]
    Fantasy: [fantastical]
    Horror: [scary, frightening, spooky]
    Musical: [song and dance]
    Mystery: [whodunit, whodunnit]
    Romance: [romantic, love story]
    Sci-Fi: [science fiction, sci fi, scifi, sf]
    Thriller: [suspense, suspenseful]
    War: [wartime, military]
    Western: [cowboy, wild west]
  Movie.countries:
    USA: [us, united states, united states of america, america, american, the states]
    UK: [united kingdom, britain, great britain, british]
    Australia: [aussie]
    New Zealand: [nz, kiwi]
  Movie.languages:
    English: [english language, english speaking, in english]
    Japanese: [japanese language, in japanese]
    German: [german language, in german]
    Italian: [italian language, in italian]
    French: [french language, in french]
ignore: [database, data, dataset, data set, graph, catalogue, catalog, collection, library, archive, system, site,
  platform, app, movielens, on record, on file, ever, of all time, in history, overall, altogether, out there, career]
