//! The queries in docs/runbook.md.

use crate::alerts::shipped::text;
use crate::support::Prometheus;

/// Whatever is set as code and names a series.
fn queries(runbook: &str) -> Vec<&str> {
    let code = runbook.split('`').skip(1).step_by(2);
    let queries = code.filter(|it| it.contains("clockskew_"));
    queries
        .map(|it| it.trim_start_matches("promql\n"))
        .collect()
}

pub fn assert_each_query_finds_its_fault(prometheus: &Prometheus) {
    let runbook = text("docs/runbook.md");
    let queries = queries(&runbook);
    assert!(queries.len() >= 10, "{queries:?}");
    for query in queries {
        let found = prometheus.wait_for(query);
        // A ranking must not be filled up with hosts that have done nothing.
        let is_padded = query.contains("topk") && found.iter().any(|it| it.value == 0.0);
        assert!(!is_padded, "{query}: {found:?}");
    }
}
