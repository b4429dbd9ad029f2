//! A verdict and its reason as one plain sentence, of the form "Verdict: reason."

use std::collections::BTreeMap;

use super::phrases::unread;
use crate::model::{
    Assessment, Assurance, Breach, Culprit, Distance, Failure, Obstacle, Reason, Relation, Scope,
    Share, Silence, Target, ZoneReport,
};
use crate::skew::Nanos;

/// The most hosts that one clause names.
const NAMES_SHOWN: usize = 3;

/// That of the cluster scope.
pub fn conclusion(assessment: &Assessment) -> String {
    sentence(&assessment.scopes.cluster, Scope::Cluster, assessment)
}

pub fn sentence(reason: &Reason, scope: Scope, assessment: &Assessment) -> String {
    let budget = assessment.budget;
    let own_zone = assessment
        .zone
        .as_ref()
        .filter(|_| !assessment.zones.is_empty());
    // Where the whole cluster is not proven, these are all that the ordering scope speaks of.
    let place = match (own_zone, scope, reason) {
        (Some(zone), Scope::Zone, _) => format!("in zone {zone}, "),
        (Some(zone), Scope::Ordering, Reason::Unknown(_)) if *reason == assessment.scopes.zone => {
            format!("in zone {zone}, ")
        }
        _ => String::new(),
    };
    match reason {
        Reason::Within(assurance) => format!(
            "{}{}.",
            assure(assurance, &place, budget),
            reach(assessment)
        ),
        Reason::Over(breach) => format!("Over budget: {place}{}.", accuse(breach, budget)),
        Reason::Unknown(obstacle) => format!("Cannot tell: {place}{}.", doubt(obstacle, budget)),
    }
}

/// What holds between this host and another zone.
pub fn relation(zone: &ZoneReport) -> String {
    match (zone.relation, zone.order_margin, zone.skew) {
        (Relation::Within, ..) => "proven within budget of this host".to_owned(),
        (Relation::Ordered, Some(margin), _) => format!(
            "ordered with a margin of {margin}, so a write that follows one made there wins"
        ),
        (Relation::Over, _, Some(skew)) => {
            format!("over budget; its median is {skew} from this zone's")
        }
        (relation, ..) => shortfall(relation).to_owned(),
    }
}

fn shortfall(relation: Relation) -> &'static str {
    match relation {
        Relation::Unmeasured => "not measured in full",
        _ => "neither proven within budget nor ordered",
    }
}

fn assure(assurance: &Assurance, place: &str, budget: Nanos) -> String {
    match assurance {
        Assurance::Together { peers, at_most } => format!(
            "Within budget: {place}this host and {peers} {} differ by at most {at_most}, inside the {budget} allowed",
            if *peers == 1 { "peer" } else { "peers" }
        ),
        Assurance::Ordered { least_margin } => format!(
            "Ordered: each peer is within {budget} of this host, or in another zone and ordered{}",
            least_margin.map_or(String::new(), |it| format!(
                " with a margin of at least {it}"
            ))
        ),
        Assurance::OnTier => format!(
            "Within budget: this host is within {budget} of every NTP server, and no peer was measured"
        ),
        Assurance::EnoughPeers(within) => {
            format!("Within budget: {}, and none over", proven(*within, budget))
        }
    }
}

/// Good news must not pass for news of hosts that are not probed.
fn reach(assessment: &Assessment) -> String {
    let (probed, listed) = (assessment.peers.len(), assessment.peer_targets);
    match assessment.sampled {
        true => format!("; only {probed} of the {listed} listed hosts are probed from here"),
        false => String::new(),
    }
}

fn accuse(breach: &Breach, budget: Nanos) -> String {
    match breach {
        Breach::Apart { by, culprits, ends } => format!(
            "clocks differ by {by}, more than the {budget} allowed; {}",
            blame(culprits, ends)
        ),
        Breach::OffServer(name) => {
            format!("this host is more than {budget} from NTP server {name}")
        }
    }
}

fn blame(culprits: &[Culprit], [slowest, fastest]: &[Option<Target>; 2]) -> String {
    let [worst, others @ ..] = culprits else {
        let (fastest, slowest) = (host(fastest), host(slowest));
        return format!("no single host can be blamed, but {fastest} leads {slowest}");
    };
    let (name, size) = (host(&worst.peer), worst.offset.abs());
    let side = match worst.offset > Nanos::ZERO {
        true => "ahead",
        false => "behind",
    };
    let also = names(others.iter().map(|culprit| host(&culprit.peer)));
    match others {
        [] => format!("{name} is {side} by {size}"),
        [_] => format!("{name} is {side} by {size}, and {also} is an outlier too"),
        _ => format!("{name} is {side} by {size}, and {also} are outliers too"),
    }
}

fn host(peer: &Option<Target>) -> &str {
    peer.as_ref().map_or("this host", Target::as_str)
}

/// As in "a, b and c", or "a, b, c and 7 more".
fn names<'a>(all: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = all.len().saturating_sub(NAMES_SHOWN);
    let shown: Vec<_> = all.take(NAMES_SHOWN).collect();
    match (&shown[..], more) {
        ([rest @ .., last], 0) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        (_, 0) => shown.concat(),
        _ => format!("{} and {more} more", shown.join(", ")),
    }
}

/// One clause for each cause, since a peer with the wrong key does answer.
fn unmeasured(silences: &[Silence], of: usize) -> String {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for Silence { peer, failure } in silences {
        let cause = match failure {
            None | Some(Failure::Timeout | Failure::Refused | Failure::Network) => "not answering",
            Some(Failure::Resolve) => "not found by name",
            Some(Failure::Auth) => "not using the same key as this host",
            Some(Failure::Rate | Failure::Denied) => "refusing this host's probes",
            Some(Failure::Unsynchronised) => "plain NTP, and not synchronised",
            Some(Failure::Invalid) => "answering with impossible timestamps",
            Some(Failure::Step) => "not measured since this clock stepped",
        };
        by_cause.entry(cause).or_default().push(peer.as_str());
    }
    let clauses = by_cause.into_iter().map(|(cause, peers)| {
        let some = peers.len();
        let (subject, names) = (peers_are(Share { some, of }), names(peers.into_iter()));
        format!("{subject} {cause} ({names})")
    });
    clauses.collect::<Vec<_>>().join("; ")
}

fn doubt(obstacle: &Obstacle, budget: Nanos) -> String {
    match obstacle {
        Obstacle::ListUnread(sources) => unread(sources),
        Obstacle::ListPending => "the peer list could not be read in full".to_owned(),
        Obstacle::NoPeers => "no peers are configured".to_owned(),
        Obstacle::OnlyThisHost => "the peer list names only this host".to_owned(),
        Obstacle::AloneInZone => "this host has no peer".to_owned(),
        Obstacle::Silent { peers, of } => unmeasured(peers, *of),
        Obstacle::SeveralClocks(peer) => {
            format!(
                "several clocks answer at {peer}, as behind a balancer; list each host by itself"
            )
        }
        Obstacle::PlainNtp(share) => format!(
            "{} plain NTP, which may not show a host's system clock",
            peers_are(*share)
        ),
        Obstacle::Undecided { spread, distance } => format!(
            "clocks differ by between {} and {}, which neither proves nor rules out the {budget} budget{}",
            spread.lower,
            spread.upper,
            distance.map_or("", advice)
        ),
        Obstacle::NotOrdered(zone, relation) => format!("zone {zone} is {}", shortfall(*relation)),
        Obstacle::UnprobedZones(count) => {
            format!("the list has too many zones, and no peer is probed in {count} of them")
        }
        Obstacle::ServerUnusable(name) => format!("NTP server {name} is not usable"),
        Obstacle::ServerUndecided(name) => {
            format!("NTP server {name} is neither proven within {budget} nor outside it")
        }
        Obstacle::NoWitness => {
            "no peer was measured, and the only NTP servers follow this host's own clock".to_owned()
        }
        Obstacle::TooFewPeers { within, wanted } => {
            format!("{}, but {wanted} needed", proven(*within, budget))
        }
    }
}

fn advice(distance: Distance) -> &'static str {
    match distance {
        Distance::Declared => "; other zones are too far away for that, so see the ordering scope",
        Distance::Undeclared => {
            "; some peers are too far away for that, so declare zones if they are at another site"
        }
        Distance::OwnZoneUnknown => {
            "; some peers are too far away for that, and this host's zone is unknown, so set peers.zone"
        }
    }
}

fn proven(Share { some, of }: Share, budget: Nanos) -> String {
    format!("{some} of {of} peers proven within {budget} of this host")
}

fn peers_are(Share { some, of }: Share) -> String {
    match (some, of) {
        (1, 1) => "the only peer is".to_owned(),
        (1, _) => format!("1 of {of} peers is"),
        _ if some == of => format!("all {of} peers are"),
        _ => format!("{some} of {of} peers are"),
    }
}
