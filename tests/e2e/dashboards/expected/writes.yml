# Two scripted replicas see the same writes, which must not be added up.

- dashboard: fleet
  clusters: [writes]
  shows:
    Lost writes: {shop.cart: [1, 125]}
    Lead of future writes: {shop.cart: [0.03, 0.03], budget: [0.005, 0.005]}
    Late writes: {shop.cart: [1.5, 2.5]}
    Measured budget: {shop cart: [0.003, 0.003]}
    Overwrites at risk: {budget shop.cart: [0.02, 0.02], spread shop.cart: [0.001, 0.001]}
    Reading the measured budget: {}
    Leads that can pass unseen: {up to: [0.009, 0.009]}
    Partitions sampled: {at least: [0.25, 0.25]}
    Unwatched clients: {main: [2, 2]}

# Without a commit log or a login, nothing reads as clean.
- dashboard: fleet
  clusters: [plain]
  shows:
    Lost writes: {}
    Lead of future writes: {}
    Measured budget: {}
    Leads that can pass unseen: {}
    Unwatched clients: {}

- dashboard: fleet
  clusters: [main]
  shows:
    Unwatched clients: {unwatched clients: [0, 0]}
