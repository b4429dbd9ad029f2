//! From the measurements to an exit status and its reason.

use std::num::NonZeroUsize;

use super::survey::Survey;
use crate::skew::Verdict;
use crate::snapshot::{NodeReport, PeerState};

pub fn judge(survey: &Survey, min_peers: Option<NonZeroUsize>) -> (Verdict, String) {
    let (report, failed) = (&survey.report, survey.failed_sources.join(", "));
    let cannot_tell = |why: &str| (Verdict::Unknown, format!("Cannot tell: {why}."));
    let (verdict, mut conclusion) = match (min_peers, everything(report)) {
        (Some(wanted), _) => enough_peers(report, wanted.get()),
        (None, (Verdict::Within | Verdict::Unknown, _)) if !failed.is_empty() => {
            cannot_tell(&format!("no peer list could be read from {failed}"))
        }
        (None, (Verdict::Within, _)) if !survey.is_complete() => {
            cannot_tell("the peer list could not be read in full")
        }
        (None, judgement) => judgement,
    };
    if survey.sampled {
        let listed = report.peer_targets;
        conclusion += &format!(" Of the {listed} hosts listed, only the witnesses were probed.");
    }
    (verdict, conclusion)
}

/// Only this host's skew to its peers counts: a quarrel among others must not keep it from starting.
fn enough_peers(report: &NodeReport, wanted: usize) -> (Verdict, String) {
    let count = |state| {
        report
            .peers
            .iter()
            .filter(|peer| peer.state == state)
            .count()
    };
    let (within, all, budget) = (count(PeerState::Within), report.peers.len(), report.budget);
    let tally = format!("{within} of {all} peers proven within {budget} of this host");
    if count(PeerState::Over) > 0 {
        (Verdict::Over, report.conclusion())
    } else if within >= wanted {
        (
            Verdict::Within,
            format!("Within budget: {tally}, and none over."),
        )
    } else {
        (
            Verdict::Unknown,
            format!("Cannot tell: {tally}, but {wanted} needed."),
        )
    }
}

fn everything(report: &NodeReport) -> (Verdict, String) {
    let (servers, budget) = (&report.tier.servers, report.budget);
    let first = |verdict| servers.iter().find(|server| server.verdict == verdict);
    let tier_alone = report.peers.is_empty() && !servers.is_empty();

    if report.verdict == Verdict::Over {
        (Verdict::Over, report.conclusion())
    } else if let Some(server) = first(Some(Verdict::Over)) {
        let name = &server.server;
        (
            Verdict::Over,
            format!("Over budget: this host is more than {budget} from NTP server {name}."),
        )
    } else if report.verdict == Verdict::Unknown && !tier_alone {
        (Verdict::Unknown, report.conclusion())
    } else if let Some(server) = first(None) {
        (
            Verdict::Unknown,
            format!("Cannot tell: NTP server {} is not usable.", server.server),
        )
    } else if let Some(server) = first(Some(Verdict::Unknown)) {
        let name = &server.server;
        (
            Verdict::Unknown,
            format!(
                "Cannot tell: NTP server {name} is neither proven within {budget} nor outside it."
            ),
        )
    } else if tier_alone {
        (
            Verdict::Within,
            format!(
                "Within budget: this host is within {budget} of every NTP server, and no peer was measured."
            ),
        )
    } else {
        (Verdict::Within, report.conclusion())
    }
}
