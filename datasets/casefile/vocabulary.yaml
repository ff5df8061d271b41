# Written by a model from this graph's schema, with prompts/vocabulary.md.
version: 1
labels:
  Crime:
    nouns: [crime, offence, offense, incident, case, investigation, crime report, criminal offence, criminal activity]
    show: [crimeId, type, date]
    date: date
  Vehicle:
    nouns: [vehicle, car, motor, automobile, auto, motor vehicle]
    show: [registration, make, model]
    date: year
  Person:
    nouns: [person, people, individual, citizen, civilian, subject, nominal, folk]
    show: [name, surname]
    person: true
  Phone:
    nouns: [phone, telephone, mobile, mobile phone, cell phone, cellphone, cell, handset, phone line]
    show: [phoneNo]
  PhoneCall:
    nouns: [call, phone call, telephone call, conversation, phone conversation, call record, call log]
    show: [date, time, duration]
    date: date
  Location:
    nouns: [location, address, place, site, spot, premises, property, where]
    show: [address, postcode]
  Officer:
    nouns: [officer, police officer, cop, copper, policeman, policewoman, investigator, detective, police]
    show: [name, surname, rank]
    person: true
properties:
  Crime.crimeId:
    nouns: [crime id, id, crime number, case number, case id, crime reference, reference, reference number, incident
        number]
    asks: What is the reference number of {Crime}?
  Crime.date:
    nouns: [date, crime date, offence date, incident date, day]
    verbs: [happen, occur, take place, commit on, happen on, occur on]
    more: [recent, new, late]
    less: [old, early]
    asks: When did {Crime} happen?
  Crime.outcome:
    nouns: [outcome, result, status, case status, disposition, disposal, resolution]
    verbs: [end in, end with, result in, lead to, turn out, end]
    asks: What was the outcome of {Crime}?
  Crime.type:
    nouns: [type, crime type, type of crime, kind, kind of crime, category, offence type, offense type, sort, nature,
      classification]
    verbs: [classify as, record as]
    asks: What type of crime is {Crime}?
  Vehicle.make:
    nouns: [make, brand, manufacturer, maker, marque, car make]
    verbs: [manufacture by, make by]
    asks: What make is {Vehicle}?
  Vehicle.model:
    nouns: [model, car model, vehicle model]
    asks: What model is {Vehicle}?
  Vehicle.registration:
    nouns: [registration, reg, registration number, reg number, plate, number plate, license plate, licence plate,
      plate number, vrm, vrn]
    asks: What is the registration of {Vehicle}?
  Vehicle.year:
    nouns: [year, model year, year of manufacture, build year]
    verbs: [build, manufacture, make in, date from]
    more: [new, recent, modern]
    less: [old]
    asks: What year is {Vehicle} from?
  Person.age:
    nouns: [age]
    verbs: [age, be aged]
    more: [old, elderly]
    less: [young]
    units: {year: 1, year old: 1, yr: 1}
    total: avg
    asks: How old is {Person}?
  Person.name:
    nouns: [name, first name, forename, given name]
    verbs: [name]
    asks: What is the first name of {Person}?
  Person.personId:
    nouns: [person id, id, id number, identifier]
    asks: What is the id of {Person}?
  Person.surname:
    nouns: [surname, last name, family name, second name]
    asks: What is the surname of {Person}?
  Phone.phoneNo:
    nouns: [phone number, number, telephone number, mobile number, cell number, contact number, phone no]
    asks: What is the number of {Phone}?
  PhoneCall.date:
    nouns: [date, call date, day]
    verbs: [take place, happen, make on]
    more: [recent, new, late]
    less: [old, early]
    asks: On what date was {PhoneCall} made?
  PhoneCall.duration:
    nouns: [duration, length, call length, call duration, talk time, call time, time on the phone, airtime]
    verbs: [last, go on for, talk for, speak for, spend on the phone]
    more: [long, lengthy]
    less: [short, brief, quick]
    units: {second: 1, sec: 1, minute: 60, min: 60, hour: 3600}
    total: sum
    asks: How long did {PhoneCall} last?
  PhoneCall.time:
    nouns: [time, time of day, call time, start time]
    verbs: [start at, make at, begin at]
    more: [late in the day]
    less: [early in the day]
    asks: What time was {PhoneCall} made?
  Location.address:
    nouns: [address, street address, full address, where]
    asks: What is the address of {Location}?
  Location.postcode:
    nouns: [postcode, post code, postal code, zip, zip code]
    asks: What is the postcode of {Location}?
  Officer.badgeNo:
    nouns: [badge number, badge, badge no, collar number, shoulder number, officer id, officer number, id]
    asks: What is the badge number of {Officer}?
  Officer.name:
    nouns: [name, first name, forename, given name]
    verbs: [name]
    asks: What is the first name of {Officer}?
  Officer.rank:
    nouns: [rank, grade, position, title, job title, police rank]
    verbs: [hold the rank of, serve as]
    asks: What rank is {Officer}?
  Officer.surname:
    nouns: [surname, last name, family name]
    asks: What is the surname of {Officer}?
  FAMILY_REL.relation:
    nouns: [relation, relationship, family relationship, relationship type, kinship, type of relation]
    asks: What relation is {Person} to their relatives?
links:
  Crime>INVESTIGATED_BY>Officer:
    verbs: [be investigated by, be assigned to, be handled by, be allocated to, be led by, be worked by, go to,
      sit with, belong to]
    reverse: [investigate, handle, work on, work, lead, look into, deal with, be in charge of, be assigned to, be
        on, oversee, be responsible for, take on, run, have]
    start: [caseload, workload]
    end: [investigator, investigating officer, officer in charge, case officer, lead investigator, oic]
    nouns: [assignment]
    end_rank: [busy, active, overworked]
    reads: is investigated by
    asks: ['Who is investigating {Crime}?', 'Which crimes has {Officer} investigated?']
  Crime>OCCURRED_AT>Location:
    verbs: [occur at, occur in, occur on, happen at, happen in, happen on, take place at, take place in, be committed
        at, be committed in, be at, be in, go down at, be reported at, be recorded at]
    reverse: [see, have, be the scene of, experience, be hit by]
    end: [crime scene, scene, crime location, where]
    end_rank: [dangerous, crime ridden, high crime, unsafe, hotspot]
    reads: occurred at
    asks: ['Where did {Crime} happen?', 'Which crimes happened at {Location}?']
  Vehicle>INVOLVED_IN>Crime:
    verbs: [be involved in, be used in, be used for, be linked to, be connected to, be tied to, be associated with,
      feature in, figure in, be implicated in, turn up in, appear in]
    reverse: [involve, use, feature, include]
    nouns: [vehicle involvement]
    reads: was involved in
    asks: ['Which crimes was {Vehicle} involved in?', 'Which vehicles were involved in {Crime}?']
  Person>CURRENT_ADDRESS>Location:
    verbs: [live at, live in, live on, live, reside at, reside in, reside, stay at, be based at, be registered at,
      occupy, inhabit, dwell at]
    reverse: [house, be home to]
    start: [resident, occupant, inhabitant, householder]
    end: [home, address, home address, current address, residence, house, where]
    end_rank: [crowded, populated]
    reads: lives at
    asks: ['Where does {Person} live?', 'Who lives at {Location}?']
  Person>FAMILY_REL>Person:
    verbs: [be related to, relate to, be family of, be family with, be a relative of, be kin to, have family ties
        to, be in the same family as]
    start: [relative, family member, family, kin]
    end: [relative, family member, family, relation, kin, next of kin]
    nouns: [family relationship, family tie, family link, family connection]
    mutual: true
    reads: is related to
    asks: ['Who is {Person} related to?', 'Who are the relatives of {Person}?']
  Person>HAS_PHONE>Phone:
    verbs: [have, own, use, carry, hold, possess, be reachable on, be reached on, subscribe to]
    reverse: [belong to, be registered to, be linked to]
    start: [owner, phone owner, user, subscriber, holder]
    end: [number, phone number]
    reads: has
    asks: ['What is the phone number of {Person}?', 'Who owns {Phone}?']
  Person>KNOWS>Person:
    verbs: [know, be acquainted with, be friends with, associate with, be associated with, be connected to, be linked
        to, hang out with, hang around with, mix with, socialise with, have ties to]
    start: [acquaintance, associate, friend, contact]
    end: [acquaintance, associate, known associate, friend, contact, connection, mate, pal, social circle]
    nouns: [friendship, social connection, acquaintanceship, social link]
    start_rank: [connected, well connected, sociable, social]
    end_rank: [popular, well known]
    mutual: true
    reads: knows
    asks: ['Who does {Person} know?', 'Who knows {Person}?']
  Person>PARTY_TO>Crime:
    verbs: [be party to, be involved in, commit, take part in, participate in, be linked to, be connected to, be
        tied to, be implicated in, be suspected of, be accused of, be associated with, carry out, be behind, be
        mixed up in, be named in, perpetrate, do]
    reverse: [involve, implicate, name]
    start: [suspect, offender, criminal, perpetrator, perp, culprit, party, participant, crook]
    end: [criminal record, criminal history, rap sheet, prior]
    nouns: [involvement]
    start_rank: [prolific, active, notorious]
    reads: is party to
    asks: ['Which crimes is {Person} involved in?', 'Who was involved in {Crime}?']
  PhoneCall>CALLED>Phone:
    verbs: [be to, go to, be made to, be placed to, reach, be received by, be received on, come in to, be answered
        by]
    reverse: [receive, get, take, answer, pick up]
    start: [incoming call, inbound call, received call]
    end: [recipient, receiver, called number, dialled number, receiving phone, callee]
    reads: was made to
    asks: ['Which phone received {PhoneCall}?', 'Which calls did {Phone} receive?']
  PhoneCall>CALLER>Phone:
    verbs: [be from, come from, be made from, be made by, be placed from, be placed by, originate from, be dialled
        from]
    reverse: [make, place, initiate, originate, start]
    start: [outgoing call, outbound call]
    end: [caller, calling number, calling phone, originating number]
    end_rank: [active, busy]
    reads: was made from
    asks: ['Which phone made {PhoneCall}?', 'Which calls were made from {Phone}?']
  Phone<CALLER<PhoneCall>CALLED>Phone:
    verbs: [call, ring, phone, dial, contact, make a call to, place a call to]
    reverse: [get a call from, receive a call from]
    start: [caller]
    end: [recipient, callee]
    mutual: false
  Person>HAS_PHONE>Phone<CALLER<PhoneCall:
    verbs: [make, place, initiate, dial, start]
    reverse: [come from, be from]
    start: [caller]
    end: [outgoing call, outbound call]
    start_rank: [chatty, talkative]
  Person>HAS_PHONE>Phone<CALLED<PhoneCall:
    verbs: [receive, get, take, answer, pick up]
    reverse: [go to, be to, be made to]
    start: [recipient, receiver, callee]
    end: [incoming call, inbound call]
  Person>HAS_PHONE>Phone<CALLER|CALLED<PhoneCall:
    verbs: [be on, take part in, participate in, be involved in, have]
    reverse: [involve]
    start: [participant]
    end: [call history, phone record]
  PhoneCall>CALLER|CALLED>Phone:
    verbs: [involve, be to or from]
    reverse: [be involved in, make or receive, have]
    start: [call history]
  Person>HAS_PHONE>Phone<CALLER<PhoneCall>CALLED>Phone<HAS_PHONE<Person:
    verbs: [call, phone, ring, ring up, call up, telephone, dial, make a call to, place a call to]
    reverse: [get a call from, receive a call from, hear from, take a call from]
    start: [caller]
    end: [callee, call recipient]
    mutual: false
  Person>HAS_PHONE>Phone<CALLER|CALLED<PhoneCall>CALLER|CALLED>Phone<HAS_PHONE<Person:
    verbs: [talk to, talk with, speak to, speak with, be in contact with, be in touch with, communicate with, be
        on the phone with, exchange calls with]
    start: [phone contact]
    end: [phone contact]
    mutual: true
  Person>HAS_PHONE>Phone<CALLER<PhoneCall>CALLED>Phone:
    verbs: [call, ring, dial, phone, make a call to]
    reverse: [get a call from, receive a call from]
    start: [caller]
  Phone<CALLER<PhoneCall>CALLED>Phone<HAS_PHONE<Person:
    verbs: [call, ring, dial, make a call to]
    reverse: [get a call from, receive a call from]
  Person>CURRENT_ADDRESS>Location<CURRENT_ADDRESS<Person:
    verbs: [live with, share an address with, share a house with, share a home with, cohabit with, live together]
    start: [housemate, flatmate, roommate]
    end: [housemate, flatmate, roommate, cohabitant, household member]
    mutual: true
  Person>PARTY_TO>Crime<PARTY_TO<Person:
    verbs: [offend with, commit a crime with, co-offend with]
    start: [accomplice, co-offender]
    end: [accomplice, co-offender, partner in crime, co-defendant, co-accused]
    mutual: true
  Officer<INVESTIGATED_BY<Crime<PARTY_TO<Person:
    verbs: [investigate, look into, deal with, be after]
    reverse: [be under investigation by]
    start: [investigator, investigating officer]
    end: [suspect]
  Officer<INVESTIGATED_BY<Crime>OCCURRED_AT>Location:
    verbs: [investigate at, investigate in, work a case at, cover]
  Person>PARTY_TO>Crime>OCCURRED_AT>Location:
    verbs: [offend at, offend in, commit a crime at, commit a crime in, strike at]
    start: [offender]
  Vehicle>INVOLVED_IN>Crime<PARTY_TO<Person:
    verbs: [be linked to, be connected to, be associated with, be tied to]
    reverse: [be linked to, be connected to, be associated with, be tied to]
  Vehicle>INVOLVED_IN>Crime>OCCURRED_AT>Location:
    verbs: [be used at, be involved at, be linked to]
  Officer<INVESTIGATED_BY<Crime<INVOLVED_IN<Vehicle:
    verbs: [investigate, look into]
filters:
  Crime.solved:
    when: outcome in ['Charged', 'Convicted', 'Cautioned']
    words: [solved, solve, detected, cleared up, resolved]
  Crime.unsolved:
    when: outcome in ['Under investigation', 'No suspect identified']
    words: [unsolved, undetected, unresolved]
  Crime.closed:
    when: outcome != 'Under investigation'
    words: [closed, concluded, finalised]
values:
  Crime.outcome:
    Under investigation: [open, ongoing, still open, active, pending, being investigated, in progress, live, outstanding]
    No suspect identified: [no suspect, without a suspect, suspect unknown, unknown suspect, unidentified suspect]
    Charged: [charge, charges brought, charges filed]
    Convicted: [conviction, convict, found guilty, guilty, guilty verdict]
    Cautioned: [caution, police caution, warning, warned]
  Crime.type:
    Burglary: [break-in, break in, breaking and entering, housebreaking, burgle, burglarize]
    Vehicle crime: [car crime, auto crime, vehicle offence, motor vehicle crime]
    Drugs: [drug, drug offence, drug offense, drug crime, drug related, narcotics]
    Shoplifting: [shoplift, shop theft, retail theft, store theft]
    Fraud: [scam, fraudulent, swindle, deception]
    Assault: [attack, battery, physical assault]
  FAMILY_REL.relation:
    spouse: [husband, wife, married, marry, married to, marriage, partner, married couple]
    sibling: [brother, sister, brother or sister]
    parent: [mother, father, mum, mom, dad]
ignore: [database, data, dataset, data set, graph, system, pole, police data, police records, police database, force,
  police force, constabulary, on record, on file, in our records, recorded, logged, ever, overall, altogether, so
    far, currently, intelligence]
