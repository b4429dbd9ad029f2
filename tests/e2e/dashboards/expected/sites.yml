# Two healthy zones, 150 ms apart each way. Zone b follows its server, which is 20 ms ahead, and has
# `per_peer = false`. The relay's timers add to every delay, unevenly on a busy machine.

- dashboard: fleet
  clusters: [sites]
  shows:
    Verdict: {verdict: &ordered [3, 3]}
    Scopes: &scopes {cluster: [4, 4], zone: &none [0, 0], ordering: *ordered}
    Verdict by zone: {a: *none, b: *none}
    Time by verdict: {ordered across zones: [0.01, 1], "*": [0, 1]}
    Outliers: {outliers: *none}
    Coverage: {coverage: &one [1, 1]}
    Targets: {configured: &four [4, 4], scraped: *four, compared: *four}
    "Zone by zone: order margin": {a b: &margin [0.05, 0.14], b a: *margin}
    "Zone by zone: skew": {a b: &ahead [0.005, 0.035], b a: &behind [-0.035, -0.005]}
    Order margin: {a to b: *margin, b to a: *margin}
    Skew between zones: {b minus a: *ahead, a minus b: *behind}
    Spread by zone:
      {a at least: *none, a at most: &tight [1.0e-9, 0.005], b at least: *none, b at most: *tight, budget: &budget [0.005, 0.005]}
    Zones against their servers:
      {a at least: &below [-0.005, 0], a at most: &above [0, 0.005], b at least: *below, b at most: *above}
    # Four budgets apart by estimate, which is no reason to colour the distant pairs.
    Node by node: {a-0 a-1: &equal [-0.2, 0.2], a-1 a-0: *equal}

- dashboard: node
  clusters: [sites]
  instance: a-0
  shows:
    Scopes: *scopes
    Zone: {a: *one}
    Vote: {vote: *none}
    Order margin: {b: *margin}
    Skew of each zone: {b: *ahead, b at least: [-0.16, -0.129], b at most: [0.169, 0.2]}
    Round trip to each zone: {b: &far [0.3, 0.35]}
    Root distance: {ntp-0: *tight}
    Precision: {ntp-0: [1.0e-10, 0.0001]}
    Witnesses: {ntp-0: *one}

- dashboard: node
  clusters: [sites]
  instance: b-0
  shows:
    Scopes: *scopes
    Zone: {b: *one}
    Order margin: {a: *margin}
    Skew of each zone: {a: *behind, a at least: [-0.2, -0.169], a at most: [0.129, 0.16]}
    Round trip to each zone: {a: *far}
    Offset from the tier:
      {offset: [-0.002, 0.002], lower bound: *below, upper bound: *above, budget: *budget, -budget: [-0.005, -0.005]}
