use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::{IpAddr, UdpSocket};
use std::sync::Mutex;
use std::time::Duration;

use super::witnesses::Roster;
use super::*;
use crate::model::{Standing, Target, Zone};
use crate::skew::Nanos;

/// Records what it is told, and reports the standings that the test gives it.
#[derive(Default)]
struct Recorder {
    assignments: Mutex<Vec<Assignment>>,
    standings: Mutex<HashMap<Target, Standing>>,
    known: Mutex<Arc<HashSet<IpAddr>>>,
}

impl Assignee for Recorder {
    fn assign(&self, assignment: Assignment) {
        self.assignments.lock().unwrap().push(assignment);
    }

    fn standings(&self) -> Standings {
        Standings {
            peers: self.standings.lock().unwrap().clone(),
            silent_servers: Vec::new(),
        }
    }

    fn admit(&self, known: Arc<HashSet<IpAddr>>) {
        *self.known.lock().unwrap() = known;
    }
}

impl Recorder {
    fn last(&self) -> Assignment {
        self.assignments.lock().unwrap().last().unwrap().clone()
    }

    fn set(&self, target: &Target, standing: Standing) {
        self.standings
            .lock()
            .unwrap()
            .insert(target.clone(), standing);
    }
}

async fn until(holds: impl Fn() -> bool) {
    let polling = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), polling)
        .await
        .unwrap();
}

fn fleet(size: u8) -> Settings {
    let target = |host| Target::parse(&format!("127.0.1.{host}"), 9).unwrap();
    Settings {
        targets: (1..=size).map(|host| target(host).into()).collect(),
        ..Settings::default()
    }
}

fn plan(settings: &Settings) -> Plan {
    Plan {
        settings: settings.clone(),
        servers: Vec::new(),
        cassandra: Vec::new(),
        listen: ([0, 0, 0, 0], 10123).into(),
        interval: Nanos::from_millis(10),
    }
}

fn start(settings: &Settings) -> (Peers, Arc<Recorder>) {
    let prober = Arc::new(Recorder::default());
    (Peers::start(plan(settings), prober.clone()), prober)
}

#[tokio::test]
async fn witnesses_are_assigned_at_once_and_then_only_on_change() {
    let (_peers, prober) = start(&fleet(100));
    let first = prober.last();
    assert_eq!(
        (
            first.list.length,
            first.list.discovery.all_tried,
            first.peers.len()
        ),
        (100, true, 16)
    );
    assert_eq!(prober.known.lock().unwrap().len(), 100);

    prober.set(&first.peers[3].target, Standing::Down);
    until(|| prober.last().peers.len() == 17).await;
    prober.set(&first.peers[3].target, Standing::Up);
    until(|| prober.last() == first).await;
    assert_eq!(prober.assignments.lock().unwrap().len(), 3);
}

#[tokio::test]
async fn a_node_learns_its_zone_from_the_entry_that_answers_with_its_own_id() {
    let mut settings = fleet(100);
    let mut members = Roster::new(settings.targets).members().to_vec();
    for position in [0, 99] {
        members[position].zone = Zone::new("far");
    }
    settings.targets = members.clone();
    let (_peers, prober) = start(&settings);
    let probes_neighbour = || prober.last().peers.last().unwrap().target == members[99].target;

    assert!(!probes_neighbour());
    prober.set(&members[0].target, Standing::Own);
    until(probes_neighbour).await;
}

#[tokio::test]
async fn a_reload_keeps_the_last_good_list_of_an_unchanged_source() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "- targets: [127.0.2.1:9100]").unwrap();
    let mut settings = fleet(1);
    settings.refresh_interval = Nanos::from_millis(10);
    let glob = file.path().display().to_string();
    settings.files = vec![FilePattern {
        glob,
        port: Some(9),
        zone: None,
    }];
    let (peers, prober) = start(&settings);
    assert!(!prober.last().list.discovery.all_tried);
    until(|| prober.last().list.discovery.all_tried).await;
    let discovered = Target::parse("127.0.2.1", 9).unwrap();
    assert!(
        prober
            .last()
            .peers
            .iter()
            .any(|peer| peer.target == discovered)
    );

    fs::write(&file, "").unwrap();
    until(|| !peers.report()[0].up).await;
    settings.targets = fleet(3).targets;
    peers.reconfigure(plan(&settings));
    until(|| prober.last().list.length == 4).await;

    peers.reconfigure(plan(&fleet(3)));
    until(|| prober.last().list.length == 3 && peers.report().is_empty()).await;
}

#[tokio::test]
async fn a_silent_name_server_delays_no_other_source() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "- targets: [127.0.2.1]").unwrap();
    let mut settings = fleet(1);
    settings.dns = vec![DnsQuery {
        name: "peers.test".into(),
        records: Records::A,
        port: None,
        zone: None,
        name_server: silent.local_addr().ok(),
    }];
    let glob = file.path().display().to_string();
    let pattern = |port| FilePattern {
        glob: glob.clone(),
        port,
        zone: None,
    };
    settings.files = vec![pattern(None), pattern(Some(9))];
    let (peers, prober) = start(&settings);

    until(|| prober.last().list.length == 3).await;
    assert!(!prober.last().list.discovery.all_tried);
    let sources: Vec<_> = peers.report().into_iter().map(|it| it.source).collect();
    assert_eq!(sources, [glob.clone(), format!("{glob} #2")]);
}

#[tokio::test]
async fn dropping_it_stops_its_tasks() {
    let (peers, prober) = start(&fleet(3));
    until(|| Arc::strong_count(&prober) > 2).await;
    drop(peers);
    until(|| Arc::strong_count(&prober) == 1).await;
}
