//! The one judgement. Every verdict, name, finding and reason comes from [`assess`], which is pure.

mod admission;
mod clients;
mod cluster;
mod diagnosis;
mod fitness;
mod forecast;
mod gate;
mod journal;
mod own;
mod peers;
mod record;
mod references;
mod scopes;
mod stored;
#[cfg(test)]
mod tests;
mod tier;
mod trust;
mod vote;
mod writes;

pub use self::fitness::{Demand, fitness};
pub use self::journal::{History, Journal};
pub use self::record::Record;

use self::cluster::Cluster;
use self::own::Own;
use self::tier::TierTime;
use crate::model::{Assessment, ClusterReport, Evidence, TierReport, Warning};
use crate::skew::{Interval, Nanos, Verdict};

/// `record` is what the same judgement made of earlier moments.
pub fn assess(evidence: &Evidence, record: &Record) -> Assessment {
    let clocks = &evidence.clocks;
    let cluster = Cluster::of(clocks);
    let near = cluster.near();
    let tier_time = TierTime::of(&clocks.servers, &near);
    let (spread, now) = (cluster.spread(), clocks.now.uptime);
    let culprits = vote::culprits(&cluster, &near, spread, tier_time);
    let peers = peers::reports(&cluster, &culprits);
    let zones = peers::zones(&cluster, &peers);
    let scopes = scopes::judge(&cluster, spread, &zones, &culprits);
    let trusted_time = trust::trusted_time(&cluster, &near, tier_time, record.contradicted);

    let own = Own {
        near: &near,
        tier: tier_time,
        culprits: &culprits,
    };
    let zone_offset = trust::zone_time(&cluster, &near).zip(tier_time);
    let mut assessment = Assessment {
        id: clocks.id,
        time: clocks.now.wall,
        budget: clocks.budget,
        verdict: scopes.cluster.verdict(),
        scopes,
        cluster: ClusterReport {
            spread,
            spread_peak: record.peak(now).max(spread.map(|spread| spread.lower)),
            verdict_time: record.verdict_time.clone(),
            node_offset: cluster.node_offset(),
            node_outlier: own.named().is_some(),
            node_outlier_offset: own.named(),
            node_drift: forecast::node_drift(&peers),
            node_time_to_budget: forecast::node_time_to_budget(&near, &peers),
            node_jumps: evidence.node_jumps,
            trusted_time,
        },
        gate: record.latch.gate(&own),
        admission: admission::admission(&cluster, &own),
        diagnosis: diagnosis::diagnose(&own, &evidence.activity, record.onset),
        zone: clocks.list.zone.clone(),
        zones,
        peer_targets: clocks.list.length,
        sampled: clocks.list.sampled,
        peers,
        references: references::choose(&cluster, &near),
        tier: TierReport {
            cluster_offset: zone_offset.map(|(zone, tier)| zone - tier.offset),
            ..tier::report(evidence)
        },
        stored: stored::judge(evidence, &cluster, trusted_time),
        warnings: Vec::new(),
        history: record.history(now),
        activity: evidence.activity.clone(),
    };
    assessment.warnings = warnings(&assessment);
    assessment
}

fn warnings(assessment: &Assessment) -> Vec<Warning> {
    let (tier, budget) = (&assessment.tier, assessment.budget);
    let over = |size: &Nanos| *size > budget;
    let peak = assessment.cluster.spread_peak;
    let past_peak = peak.filter(|_| assessment.verdict != Verdict::Over);
    let step_back = Some(assessment.activity.clock.step_back);
    let off_tier = tier
        .cluster_offset
        .filter(|&offset| is_over(offset, budget));
    let split = tier.spread.filter(|spread| over(&spread.lower));
    let warnings = [
        past_peak.filter(over).map(Warning::RecentlyOver),
        step_back.filter(over).map(Warning::SteppedBack),
        off_tier.map(Warning::OffTier),
        split.map(Warning::TierSplit),
    ];
    warnings.into_iter().flatten().collect()
}

fn is_over(difference: Interval, budget: Nanos) -> bool {
    difference.verdict(budget) == Verdict::Over
}
