//! Turns the peer list, and what probing has shown, into the set of targets to probe. Pure.

use std::collections::HashMap;

use super::witnesses::{Policy, Roster};
use super::{Assigned, Assignment, Settings, Standings, ThisHost};
use crate::model::{Addresses, DiscoveryProgress, ListedPeer, PeerList, Standing, Target, Zone};

/// More entries than this with this host's name are no clue to which is its own.
const MOST_NAMESAKES: usize = 4;

#[derive(Debug, Default)]
pub struct Chooser {
    policy: Policy,
    configured_zone: Option<Zone>,
    servers: Vec<Target>,
    host: ThisHost,
    roster: Roster,
    /// The entries with a zone that have this host's name or address.
    lookalikes: Vec<Target>,
    /// What the lookalikes, and any entry that answered with this node's id, turned out to be.
    findings: HashMap<Target, Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Finding {
    ThisNode,
    AnotherNode,
    /// A host often cannot reach its own public address.
    Silent,
}

impl Chooser {
    /// Replaces the settings and the list: the static targets, and those that were `discovered`.
    pub fn set_list(
        &mut self,
        settings: &Settings,
        servers: &[Target],
        discovered: impl IntoIterator<Item = ListedPeer>,
        host: ThisHost,
    ) {
        self.policy = Policy {
            mesh_limit: settings.mesh_limit,
            witnesses: settings.witnesses,
        };
        (self.configured_zone, self.servers) = (settings.zone.clone(), servers.to_vec());
        self.roster = Roster::new(settings.targets.iter().cloned().chain(discovered));
        let zoned = self
            .roster
            .members()
            .iter()
            .filter(|entry| entry.zone.is_some());
        let lookalikes =
            zoned.filter(|entry| settings.zone.is_none() && host.resembles(&entry.target));
        self.lookalikes = lookalikes.map(|entry| entry.target.clone()).collect();
        if self.lookalikes.len() > MOST_NAMESAKES {
            self.lookalikes.retain(|target| target.address().is_some());
        }
        (self.findings).retain(|target, _| self.roster.zone_of(target).is_some());
        self.host = host;
    }

    /// Highest rank first.
    pub fn listed(&self) -> &[ListedPeer] {
        self.roster.members()
    }

    /// `resolve` is asked about each chosen name, and told whether it has stopped answering.
    /// The cost depends only on the probed peers.
    pub fn choose(
        &mut self,
        standings: &Standings,
        discovery: DiscoveryProgress,
        mut resolve: impl FnMut(&Target, bool) -> Addresses,
    ) -> Assignment {
        self.learn(standings);
        let standing = |target: &Target| standings.of(target);
        let zone = self.zone();
        let mut chosen = self.roster.select(self.policy, zone, standing);
        // Only an answer shows whether a name like this host's is this host.
        let untested = |it: &&Target| it.address().is_none() && !self.findings.contains_key(it);
        for lookalike in self.lookalikes.iter().filter(untested) {
            if !chosen.contains(&lookalike) {
                chosen.push(lookalike);
            }
        }

        let mut addresses = |target: &Target, silent| match target.address() {
            Some(address) => Addresses::Known(vec![address]),
            None => resolve(target, silent),
        };
        let peers = chosen.into_iter().map(|target| Assigned {
            target: target.clone(),
            zone: self.roster.zone_of(target).cloned(),
            addresses: addresses(target, standing(target) == Standing::Down),
        });
        let peers: Vec<_> = peers.collect();
        let servers = (self.servers.iter()).map(|name| {
            (
                name.clone(),
                addresses(name, standings.silent_servers.contains(name)),
            )
        });
        let (length, sampled) = (
            self.listed().len(),
            self.listed().len() > self.policy.mesh_limit,
        );
        Assignment {
            list: PeerList {
                length,
                sampled,
                witnesses: self.policy.witnesses,
                discovery,
                zone: zone.cloned(),
                zones: self.roster.zone_count(),
                unprobed_zones: self
                    .roster
                    .zones_without(peers.iter().filter_map(|it| it.zone.as_ref()).chain(zone)),
            },
            peers,
            servers: servers.collect(),
            own_addresses: self.host.addresses.clone(),
        }
    }

    fn learn(&mut self, standings: &Standings) {
        for (target, standing) in &standings.peers {
            let known = self.findings.get(target).copied();
            let finding = match standing {
                Standing::Own => Finding::ThisNode,
                _ if known.is_none() && !self.lookalikes.contains(target) => continue,
                Standing::Up | Standing::Alias | Standing::NtpServer => Finding::AnotherNode,
                Standing::Down => known.unwrap_or(Finding::Silent),
                Standing::Untried => continue,
            };
            self.findings.insert(target.clone(), finding);
        }
    }

    /// `None` also if entries of different zones pass for this node.
    fn zone(&self) -> Option<&Zone> {
        let is = |target: &Target, finding| self.findings.get(target) == Some(&finding);
        let proven = self.findings.keys().filter(|it| is(it, Finding::ThisNode));
        let likely = self.lookalikes.iter().filter(|it| {
            is(it, Finding::Silent) || it.address().is_some() && !is(it, Finding::AnotherNode)
        });
        (self.configured_zone.as_ref())
            .or_else(|| self.common_zone(proven))
            .or_else(|| self.common_zone(likely))
    }

    fn common_zone<'a>(&self, entries: impl Iterator<Item = &'a Target>) -> Option<&Zone> {
        let mut zones = entries.filter_map(|entry| self.roster.zone_of(entry));
        let zone = zones.next()?;
        zones.all(|other| other == zone).then_some(zone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(name: &str) -> Target {
        Target::parse(name, 10123).unwrap()
    }

    /// These entries and a hundred in a third zone, of which one witness is chosen.
    fn chooser(host_name: &str, list: &[(&str, &str)]) -> Chooser {
        let entry = |name: &str, zone| ListedPeer {
            target: target(name),
            zone: Zone::new(zone),
        };
        let settings = Settings {
            targets: list.iter().map(|(name, zone)| entry(name, zone)).collect(),
            witnesses: 1,
            ..Settings::default()
        };
        let host = ThisHost {
            name: host_name.into(),
            addresses: vec![[10, 0, 0, 1].into()],
            listen: ([0, 0, 0, 0], 10123).into(),
        };
        let mut chooser = Chooser::default();
        chooser.set_list(
            &settings,
            &[],
            (0..100).map(|n| entry(&format!("h{n}"), "asia")),
            host,
        );
        chooser
    }

    fn choose(chooser: &mut Chooser, standings: &[(&str, Standing)]) -> Assignment {
        let standings = Standings {
            peers: standings
                .iter()
                .map(|&(name, it)| (target(name), it))
                .collect(),
            silent_servers: Vec::new(),
        };
        chooser.choose(&standings, DiscoveryProgress::COMPLETE, |_, _| {
            Addresses::Pending
        })
    }

    fn zone(
        host_name: &str,
        list: &[(&str, &str)],
        standings: &[(&str, Standing)],
    ) -> Option<Zone> {
        choose(&mut chooser(host_name, list), standings).list.zone
    }

    /// The zone once no entry has answered.
    fn guess(host_name: &str, list: &[(&str, &str)]) -> Option<Zone> {
        let silent: Vec<_> = list
            .iter()
            .map(|&(name, _)| (name, Standing::Down))
            .collect();
        zone(host_name, list, &silent)
    }

    #[test]
    fn the_own_entry_is_found_by_short_name_full_name_or_address() {
        let eu = Zone::new("eu");
        assert_eq!(
            guess("db-1", &[("db-10", "us"), ("db-1.example", "eu")]),
            eu
        );
        assert_eq!(guess("db-1.example", &[("db-1", "eu")]), eu);
        assert_eq!(
            guess("db-1.eu", &[("db-1.us", "us"), ("db-1.eu", "eu")]),
            eu
        );
        assert_eq!(
            zone("x", &[("10.0.0.1:9", "us"), ("10.0.0.1", "eu")], &[]),
            eu
        );
    }

    #[test]
    fn a_name_lends_no_zone_before_it_has_been_tried() {
        assert_eq!(zone("db-1", &[("db-1.eu", "eu")], &[]), None);
    }

    #[test]
    fn a_name_that_fits_two_zones_gives_neither_until_one_of_them_answers() {
        let list = [("db-1.us", "us"), ("db-1.eu", "eu")];
        assert_eq!(guess("db-1", &list), None);
        let with_eu = |standing| {
            zone(
                "db-1",
                &list,
                &[("db-1.us", Standing::Down), ("db-1.eu", standing)],
            )
        };
        assert_eq!(with_eu(Standing::Own), Zone::new("eu"));
        assert_eq!(with_eu(Standing::Up), Zone::new("us"));
    }

    #[test]
    fn a_namesake_is_probed_and_lends_no_zone_once_it_answers_as_another_node() {
        let others = (0..50).map(|n| format!("e{n}")).collect::<Vec<_>>();
        let mut list: Vec<_> = others.iter().map(|name| (name.as_str(), "eu")).collect();
        list.push(("db-1.eu", "eu"));
        let probes_it = |it: &Assignment| it.peers.iter().any(|it| it.target == target("db-1.eu"));
        for (standing, expected) in [(Standing::Up, None), (Standing::Down, Zone::new("eu"))] {
            let mut chooser = chooser("db-1", &list);
            assert!(probes_it(&choose(&mut chooser, &[])));
            choose(&mut chooser, &[("db-1.eu", standing)]);
            let later = choose(&mut chooser, &[]);
            assert!(!probes_it(&later));
            assert_eq!(later.list.zone, expected);
        }
    }

    #[test]
    fn an_entry_that_moves_to_another_host_takes_its_zone_along() {
        let mut chooser = chooser("x", &[("db-1", "eu")]);
        let mut zone_when = |standing| choose(&mut chooser, &[("db-1", standing)]).list.zone;
        assert_eq!(zone_when(Standing::Own), Zone::new("eu"));
        assert_eq!(zone_when(Standing::Down), Zone::new("eu"));
        assert_eq!(zone_when(Standing::Up), None);
    }
}
