# Every fault at once, with a cluster label and without one. db-3 is 200 ms fast and holds a future
# SSTable, the peer `gone` is down, and the two servers are 20 ms apart. `vm` is scripted.

- dashboard: fleet
  clusters: &both [main, ""]
  variables:
    job: [clockskew]
    cluster: [crowd, lean, lone, main, plain, sites, writes]
  shows:
    Verdict: {verdict: &over [2, 2]}
    Scopes: &all-over {cluster: *over, zone: *over, ordering: *over}
    Verdict by zone: {all hosts: *over}
    Proven spread: {at least: &fast [0.199, 0.201], budget: &budget [0.005, 0.005]}
    Outliers: {db-3: *fast}
    Coverage: {coverage: [0.8, 0.8]}
    Time by verdict: {over budget: [0.3, 1], "*": [0, 0.7]}
    Spread: {spread: *fast, lower bound: *fast, upper bound: *fast, peak: *fast, budget: *budget}
    Offset per node: {db-0: &zero [-0.001, 0.001], db-1: *zero, db-2: *zero, db-3: *fast}
    Node by node:
      db-0 db-1: &equal [-0.2, 0.2]
      db-0 db-3: &forty-budgets [39.8, 40.2]
      db-1 db-3: *forty-budgets
      db-2 db-3: *forty-budgets
      db-3 db-0: &minus-forty-budgets [-40.2, -39.8]
      db-3 db-1: *minus-forty-budgets
      db-3 db-2: *minus-forty-budgets
      "*": *equal
    # Servers that disagree have no common offset.
    Tier offset: {ntp-0: [-0.005, 0.005], ntp-1: &split [0.015, 0.025]}
    Tier spread: {spread: *split, lower bound: [0.005, 0.021], upper bound: [0.019, 1], budget: *budget}
    Tier reachability: {ntp-0: &one [1, 1], ntp-1: *one, all servers: *one}
    Writes stamped in the future: {db-3 ahead: *fast, "*": *zero}
    Future timestamps in stored data: {shop cart: [86000, 86400]}
    Scans working: {sstable: *one}
    Headroom:
      cassandra_internode_timeout: [0.89, 0.91]
      hlc_max_offset: [0.59, 0.61]
      lease_margin: [0.79, 0.81]
      aws_signed_request: [0.9993, 0.9995]
    Targets: {configured: [5, 5], scraped: &four [4, 4], compared: *four}
    Probed pairs: {within: [6, 6], over: [6, 6], unknown: &none [0, 0], down: *four}
    Peers down: {gone refused: *four}
    Peers in doubt: {}
    Steps: &steps {vm stepped backward: [1, 30]}
    Jumps: &jumps {vm jumped: [1, 30]}

- dashboard: node
  clusters: *both
  instance: db-3
  variables:
    job: [clockskew]
    cluster: [crowd, lean, lone, main, plain, sites, writes]
    instance: [db-0, db-1, db-2, db-3, vm]
  shows:
    Scopes: *all-over
    Vote: {vote: *one}
    Offset: {offset: *fast}
    Peers: {within: *none, over: [3, 3], unknown: *none, down: *one}
    Trusted time: {cluster: *one}
    Offset from the median:
      {offset: *fast, lower bound: *fast, upper bound: *fast, budget: *budget, -budget: &minus-budget [-0.005, -0.005]}
    Skew of each peer: {db-0: &slow [-0.201, -0.199], db-1: *slow, db-2: *slow}
    NTP servers: {ntp-0: [-0.205, -0.195], ntp-1: [-0.185, -0.175]}
    Future timestamps: {ahead: *fast, step_back: *none}
    Round trip: {db-0: &loopback [0, 0.002], db-1: *loopback, db-2: *loopback}
    Probes: {sent: &busy [1, 200], refused: [0.1, 50], "*": [0, 50]}
    Requests received: {interleaved: *busy, "*": [0, 200]}
    Timestamping: {interleaved: [1, 3], "*": [1, 3]}
    Failing peers: {gone refused: *one}
    $peer: {skew: *slow, lower bound: *slow, upper bound: *slow, budget: *budget, -budget: *minus-budget}

- dashboard: node
  clusters: *both
  instance: db-0
  variables:
    peer: [db-1, db-2, db-3]
  shows:
    Vote: {vote: *none}
    Last step: {last step: *none}
    Last jump: {last jump: *none}
    Skew of each peer: {db-1: *zero, db-2: *zero, db-3: *fast}

- dashboard: node
  clusters: *both
  instance: vm
  shows:
    Time to budget: {time left: [80, 80]}
    Drift: {db-0: [-50.1, -49.9], this node: [49.9, 50.1]}
    Time daemon: {daemon: *none}
    Kernel flag: {flag: *one}
    Leap second: {leap: [-1, -1]}
    Clock source: {kvm-clock: *one}
    Last step: {step: [-2, -2]}
    Last jump: {jump: [-0.3, -0.3]}
    Maximum error: {maximum error: [0.4, 0.4]}
    Frequency correction: {correction: [11.9, 12.1]}
    Root distance: {pool: [0.00699, 0.00701]}
    NTP servers: {pool one: [0.001, 0.001], pool two: [0.002, 0.002]}
    Steps: *steps
    Jumps: *jumps

# One host whose only peer is an NTP server, and whose only server follows its own clock.
- dashboard: fleet
  clusters: [lone]
  shows:
    Verdict: {verdict: *one}
    Scopes: &all-unknown {cluster: *one, zone: *one, ordering: *one}
    Time by verdict: {cannot tell: *one}
    Peers in doubt: {ntp-0 ntp_server: *one}

- dashboard: node
  clusters: [lone]
  instance: lone
  shows:
    Scopes: *all-unknown
    Witnesses: {ntp-local: *none}
    Failing peers: {ntp-0 ntp_server: *one}
