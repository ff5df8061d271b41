measures:
  Film.margin: {formula: price * 10 - budget}
  Film.double_margin: {formula: margin * 2}
  Film.circle: {formula: circle + 1}
  ACTED_IN.share: {formula: fee / end.budget}
  ACTED_IN.stake: {formula: end.budget}
  Sale.tea_rate: {formula: "percent(this, title == 'Tea')"}
  Sale.basket: {formula: sum(amount) / count(this)}
filters:
  Film.modern: {when: year >= 2000}
