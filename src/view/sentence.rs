//! A verdict and its reason as one plain sentence, of the form "Verdict: reason."

use super::phrases::unread;
use crate::model::{
    Assessment, Assurance, Breach, Culprit, Distance, Obstacle, Reason, Relation, Scope, Share,
    ZoneReport,
};
use crate::skew::Nanos;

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
        Reason::Within(assurance) => assure(assurance, &place, budget),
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
            "Within budget: {place}this host and {peers} {} differ by at most {at_most}, inside the {budget} allowed.",
            if *peers == 1 { "peer" } else { "peers" }
        ),
        Assurance::Ordered { least_margin } => format!(
            "Ordered: each peer is within {budget} of this host, or in another zone and ordered{}.",
            least_margin.map_or(String::new(), |it| format!(
                " with a margin of at least {it}"
            ))
        ),
        Assurance::OnTier => format!(
            "Within budget: this host is within {budget} of every NTP server, and no peer was measured."
        ),
        Assurance::EnoughPeers(within) => {
            format!("Within budget: {}, and none over.", proven(*within, budget))
        }
    }
}

fn accuse(breach: &Breach, budget: Nanos) -> String {
    match breach {
        Breach::Apart { by, culprits } => format!(
            "clocks differ by {by}, more than the {budget} allowed; {}",
            blame(culprits)
        ),
        Breach::OffServer(name) => {
            format!("this host is more than {budget} from NTP server {name}")
        }
    }
}

fn blame(culprits: &[Culprit]) -> String {
    let name = |culprit: &Culprit| {
        culprit
            .peer
            .as_ref()
            .map_or("this host", |it| it.as_str())
            .to_owned()
    };
    match culprits {
        [] => "no single host can be blamed".to_owned(),
        [one] if one.offset > Nanos::ZERO => format!("{} is ahead", name(one)),
        [one] => format!("{} is behind", name(one)),
        [rest @ .., last] if rest.len() < 4 => {
            let rest: Vec<_> = rest.iter().map(name).collect();
            format!("{} and {} are the outliers", rest.join(", "), name(last))
        }
        many => format!("{} hosts are outliers", many.len()),
    }
}

fn doubt(obstacle: &Obstacle, budget: Nanos) -> String {
    match obstacle {
        Obstacle::ListUnread(sources) => unread(sources),
        Obstacle::ListPending => "the peer list could not be read in full".to_owned(),
        Obstacle::NoPeers => "no peers are configured".to_owned(),
        Obstacle::OnlyThisHost => "the peer list names only this host".to_owned(),
        Obstacle::AloneInZone => "this host has no peer".to_owned(),
        Obstacle::Silent(share) => format!("{} not answering", peers_are(*share)),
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
