//! What the kernel has counted.

use std::fs;
use std::time::Duration;

use crate::support::Process;

/// To the nanosecond, where `/proc/PID/stat` has only ticks.
pub fn cpu_time(process: &Process) -> Duration {
    let clock = nix::time::clock_getcpuclockid(process.pid()).unwrap();
    clock.now().unwrap().into()
}

pub fn resident_mebibytes(process: &Process) -> f64 {
    process.resident_bytes() as f64 / f64::from(1 << 20)
}

/// UDP datagrams sent on this private network so far.
pub fn datagrams_sent() -> u64 {
    let table = fs::read_to_string("/proc/thread-self/net/snmp").unwrap();
    let mut rows = table.lines().filter(|line| line.starts_with("Udp:"));
    let (names, values) = (rows.next().unwrap(), rows.next().unwrap());
    let mut columns = names.split(' ').zip(values.split(' '));
    let (_, sent) = columns.find(|&(name, _)| name == "OutDatagrams").unwrap();
    sent.parse().unwrap()
}
