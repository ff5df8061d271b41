measures:
  Film.margin: {formula: price * 10 - budget}
  Film.double_margin: {formula: margin * 2}
  Film.circle: {formula: circle + 1}
  ACTED_IN.share: {formula: fee / end.budget}
  ACTED_IN.stake: {formula: end.budget}
filters:
  Film.modern: {when: year >= 2000}
