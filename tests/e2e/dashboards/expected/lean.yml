# The real hosts of faulty.yml again, with `per_peer = false`.

- dashboard: fleet
  clusters: [lean]
  shows:
    Verdict: {verdict: &over [2, 2]}
    Proven spread: {at least: &fast [0.199, 0.201], budget: &budget [0.005, 0.005]}
    Outliers: {lean-3: *fast}
    Coverage: {coverage: &one [1, 1]}
    Offset per node: {lean-0: &zero [-0.001, 0.001], lean-1: *zero, lean-2: *zero, lean-3: *fast}
    Node by node: {}
    Tier offset: {}
    Tier spread: {spread: [0.015, 0.025], lower bound: [0.005, 0.021], upper bound: [0.019, 1], budget: *budget}
    Tier reachability: {all servers: *one}
    Future timestamps in stored data: {shop cart: [86000, 86400]}
    Probed pairs: {within: [6, 6], over: [6, 6], unknown: &none [0, 0], down: &four [4, 4]}
    Peers down: {gone refused: *four}

- dashboard: node
  clusters: [lean]
  instance: lean-3
  variables:
    peer: []
  shows:
    Scopes: {cluster: *over, zone: *over, ordering: *over}
    Vote: {vote: *one}
    Offset: {offset: *fast}
    Peers: {within: *none, over: [3, 3], unknown: *none, down: *one}
    Servers: {usable: [2, 2], "*": *none}
    Skew of each peer: {}
    Probes: {refused: [0.1, 50], "*": [0, 50]}
    Failing peers: {gone refused: *one}
