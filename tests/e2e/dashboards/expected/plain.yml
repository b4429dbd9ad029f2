# Two right hosts, and no zones.

- dashboard: fleet
  clusters: [plain]
  shows:
    Verdict: {verdict: &none [0, 0]}
    Scopes: &all-within {cluster: *none, zone: *none, ordering: *none}
    Verdict by zone: {all hosts: *none}
    Time by verdict: {within budget: [0.01, 1], "*": [0, 1]}
    Outliers: {outliers: *none}
    Coverage: {coverage: [1, 1]}
    Tier offset: {all servers: &zero [-0.002, 0.002], ntp-0: *zero}
    Scans working: {scans working: *none}
    "Zone by zone: order margin": {}
    "Zone by zone: skew": {}
    Spread by zone: {}
    Peers down: {}

- dashboard: node
  clusters: [plain]
  instance: plain-0
  shows:
    Scopes: *all-within
    Zone: {None: [1, 1]}
    Time to budget: {time to budget: *none}
    Order margin: {}
    Offset from the references:
      {plain-0 at least: *zero, plain-0 at most: *zero, plain-1 at least: *zero, plain-1 at most: *zero}
