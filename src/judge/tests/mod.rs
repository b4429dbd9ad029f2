//! `assess` on evidence that is written out by hand. `tests/sim` has it on real histories.

mod admission;
mod blame;
mod clients;
mod diagnosis;
mod journal;
mod references;
mod scopes;
mod trust;

use std::net::SocketAddr;

use super::{Record, assess};
use crate::label::Tally;
use crate::model::*;
use crate::skew::testing::*;
use crate::skew::{Filter, Nanos, WallTime};

const OWN_ID: NodeId = NodeId(0);
/// Every clock was read once a second up to this moment.
const NOW: f64 = 10.0;
const WALL: WallTime = WallTime(Nanos::from_secs(1_800_000_000));

/// What one host knows. Times are in milliseconds, and peers are named `a`, `b` and so on.
struct Scene {
    list: PeerList,
    peers: Vec<Peer>,
    servers: Vec<Server>,
    stores: Vec<StoreEvidence>,
    all_tried: bool,
    ready: bool,
    record: Record,
}

struct Peer {
    standing: Standing,
    several_clocks: bool,
    history: PeerHistory,
}

struct Server {
    name: Target,
    filter: Filter,
    root_distance: Nanos,
    is_own_clock: bool,
    failures: Tally<Failure>,
}

fn target(name: &str) -> Target {
    Target::parse(name, 1).unwrap()
}

fn zone(name: &str) -> Zone {
    Zone::new(name).unwrap()
}

impl Scene {
    /// With near peers at these offsets.
    fn of(offsets: &[f64]) -> Self {
        let mut scene = Self {
            list: PeerList {
                discovery: DiscoveryProgress::COMPLETE,
                ..PeerList::default()
            },
            peers: Vec::new(),
            servers: Vec::new(),
            stores: Vec::new(),
            all_tried: true,
            ready: true,
            record: Record::new(at(0.0)),
        };
        for &offset in offsets {
            scene.add_peer(|_| offset, 0.1, "");
        }
        scene
    }

    fn in_zone(mut self, name: &str) -> Self {
        (self.list.zone, self.list.zones) = (Zone::new(name), 2);
        self
    }

    /// Adds peers that are this round trip away.
    fn with(mut self, offsets: &[f64], round_trip: f64, zone: &str) -> Self {
        for &offset in offsets {
            self.add_peer(|_| offset, round_trip / 2.0, zone);
        }
        self
    }

    fn add_peer(&mut self, offset_at: impl Fn(f64) -> f64, error: f64, zone: &str) -> &mut Peer {
        let index = self.peers.len();
        let name = char::from(b'a' + index as u8).to_string();
        let mut history = PeerHistory::new(target(&name));
        (history.zone, history.rank) = (Zone::new(zone), index);
        history.identity = Some(Identity::Exporter(NodeId(index as u64 + 1)));
        for second in (1..=NOW as u8).map(f64::from) {
            history
                .filter
                .offer(sample(second, offset_at(second), error));
            history
                .trail
                .observe(&history.filter.commit(Nanos::ZERO).unwrap());
        }
        self.list.length += 1;
        self.peers.push(Peer {
            standing: Standing::Up,
            several_clocks: false,
            history,
        });
        self.peers.last_mut().unwrap()
    }

    fn standing(mut self, peers: &[usize], standing: Standing) -> Self {
        for &index in peers {
            self.peers[index].standing = standing;
        }
        self
    }

    /// Adds servers that were polled `age` seconds ago. One at NaN is silent.
    fn with_tier(mut self, offsets: &[f64], root_distance: f64, age: f64) -> Self {
        for &offset in offsets {
            let mut filter = Filter::default();
            if !offset.is_nan() {
                filter.offer(sample(NOW - age, offset, 0.1));
                filter.commit(Nanos::ZERO);
            }
            self.servers.push(Server {
                name: target(&format!("ntp-{}", self.servers.len())),
                filter,
                root_distance: ms(root_distance),
                is_own_clock: false,
                failures: Tally::default(),
            });
        }
        self
    }

    fn evidence(&self) -> Evidence<'_> {
        let peers = self.peers.iter().map(|peer| PeerEvidence {
            standing: peer.standing,
            reading: (peer.history.filter.latest()).filter(|_| peer.standing != Standing::Down),
            period: Nanos::from_secs(1),
            several_clocks: peer.several_clocks,
            history: &peer.history,
        });
        let names = self.servers.iter().map(|server| NameEvidence {
            name: &server.name,
            servers: vec![server.evidence()],
            requests: 0,
            failures: &server.failures,
        });
        Evidence {
            clocks: Clocks {
                id: OWN_ID,
                now: Now {
                    wall: WALL,
                    uptime: at(NOW),
                },
                budget: BUDGET,
                list: &self.list,
                peers: peers.collect(),
                servers: self.servers.iter().map(Server::evidence).collect(),
                all_tried: self.all_tried,
                ready: self.ready,
            },
            server_names: names.collect(),
            node_jumps: Jumps::default(),
            activity: Activity::default(),
            stores: self.stores.clone(),
            known_hosts: KnownHosts::default(),
        }
    }

    /// As if all the servers had the first one's name.
    fn under_one_name(&self) -> Evidence<'_> {
        let mut evidence = self.evidence();
        evidence.server_names.truncate(1);
        evidence.server_names[0].servers = evidence.clocks.servers.clone();
        evidence
    }

    fn assess(&self) -> Assessment {
        assess(&self.evidence(), &self.record)
    }

    /// As `check` would exit for the cluster, the zone and ordering.
    fn codes(&self) -> [u8; 3] {
        let Scopes {
            cluster,
            zone,
            ordering,
        } = self.assess().scopes;
        [cluster, zone, ordering].map(|reason| reason.verdict().code())
    }

    /// The outliers' names in a row, with `@` for this host.
    fn named(&self) -> String {
        let assessment = self.assess();
        let peers = assessment
            .peers
            .iter()
            .filter(|peer| peer.outlier == Some(true));
        let own = assessment.cluster.node_outlier.then_some("@");
        own.into_iter()
            .chain(peers.map(|peer| peer.peer.host()))
            .collect()
    }
}

impl Server {
    fn evidence(&self) -> ServerEvidence<'_> {
        ServerEvidence {
            address: Some(SocketAddr::from(([10, 0, 0, 1], 123))),
            failure: None,
            is_own_clock: self.is_own_clock,
            answer: self.filter.latest().map(|reading| ServerAnswer {
                reading,
                filter: &self.filter,
                claims: Claims {
                    stratum: 2,
                    leap: Leap::None,
                    quality: Quality::default(),
                    follows_own_clock: self.is_own_clock,
                },
                root_distance: self.root_distance,
            }),
        }
    }
}
