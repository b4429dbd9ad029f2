//! What to do about this host's clock: the gate, the likely cause, and what its chronyd follows.

use super::Exposition;
use crate::label::Label;
use crate::model::{Assessment, ChronyReport};

pub fn write(out: &mut Exposition, node: &Assessment) {
    out.single(
        "clockskew_gate_open",
        "0 while /-/gate answers 503, else 1.",
        node.gate.is_open(),
    );
    let diagnosis = node.diagnosis.as_ref();
    out.family(
        "clockskew_likely_cause_info",
        "Why this host's clock is wrong. Absent unless it is, and the evidence shows why.",
        ["cause", "source"],
        diagnosis.map(|it| {
            (
                [it.cause.as_str(), it.source.as_deref().unwrap_or("")],
                true,
            )
        }),
    );
    out.single(
        "clockskew_recovery_seconds",
        "Time until this clock is back within budget. Absent unless it is slewing back.",
        diagnosis.map(|diagnosis| diagnosis.recovery),
    );
    if let Some(chrony) = &node.activity.clock.chrony {
        write_chrony(out, chrony);
    }
}

fn write_chrony(out: &mut Exposition, chrony: &ChronyReport) {
    out.single(
        "clockskew_chrony_up",
        "1 while this host's chronyd answers on its command port.",
        chrony.up,
    );
    let Some(tracking) = &chrony.tracking else {
        return;
    };
    out.family(
        "clockskew_time_source_info",
        "What chronyd follows: an address, a reference clock's id, or local.",
        ["source"],
        [([tracking.source.to_string().as_str()], true)],
    );
    out.single(
        "clockskew_time_source_stratum",
        "chronyd's own stratum, which is one more than its source's.",
        tracking.stratum,
    );
    out.single(
        "clockskew_time_source_update_age_seconds",
        "Time since chronyd last updated the clock from its source.",
        tracking.update_age,
    );
    out.single(
        "clockskew_time_source_correction_seconds",
        "What chronyd has yet to slew. Positive: it will move this clock ahead.",
        tracking.correction,
    );
}
