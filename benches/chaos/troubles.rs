//! What happens to the host. Each runs on its own seeded schedule, so they overlap in every way.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use nix::poll::{PollFd, PollFlags, poll};
use rand::RngExt;
use rand::seq::IndexedRandom;
use socket2::{Domain, Socket, Type};

use crate::Script;
use crate::host::Host;
use crate::peers::Peer;
use crate::support::faults::{PANIC, inject, oversized_lists};

// The usual sizes.
const WRITES_A_SECOND: usize = 1_000;
const PARTITIONS: usize = 100_000;
const RETRYING_CLIENTS: usize = 4;
const STALLED_CLIENTS: usize = 150;

/// Runs to the end, and says how often it struck.
type Trouble = fn(&Host, Script) -> usize;

pub const ALL: [(&str, Trouble); 10] = [
    ("Writes to the commit log", write),
    ("Reloads, a fifth of them bad", reload),
    ("Peers replaced", churn),
    ("Oversized YAML files", oversize),
    ("Requests with a stale password", retry),
    ("Guessed passwords", guess),
    ("Stalled clients", stall),
    ("Spells with the log unread", ignore_log),
    ("Spells with the disk hung", hang),
    ("Panics, blocked calls and refused threads", tamper),
];

fn write(host: &Host, mut script: Script) -> usize {
    let (began, mut written) = (Instant::now(), 0);
    let (mut log, keys) = (
        host.commit_log.lock().unwrap(),
        0..(PARTITIONS * host.scale) as u32,
    );
    while script.sleep(Duration::from_millis(10)) {
        let due = began.elapsed().as_millis() as usize * WRITES_A_SECOND * host.scale / 1_000;
        log.write((written..due).map(|_| script.dice.random_range(keys.clone())));
        written = due;
    }
    written
}

fn reload(host: &Host, mut script: Script) -> usize {
    let mut reloads = 0;
    while script.rest(2.0..8.0) {
        reloads += 1;
        if script.dice.random_ratio(1, 10) {
            host.files.hash_password();
        }
        match script.dice.random_ratio(1, 5) {
            // The refusal quotes the key, which soon fills the log's queue.
            true => host.reload(&format!("{} = 1", "a".repeat(200_000))),
            false => host.reload(&host.config(reloads)),
        }
    }
    reloads
}

fn churn(host: &Host, mut script: Script) -> usize {
    let (mut peers, mut replaced) = (host.passing.lock().unwrap(), 0);
    while script.rest(2.0..8.0) {
        peers.extend((0..host.scale).map(|_| Peer::start(&host.runtime)));
        replaced += peers.drain(..host.scale).count();
        (host.files).write_list("passing.yml", peers.iter().map(|it| it.address));
    }
    replaced
}

fn oversize(host: &Host, mut script: Script) -> usize {
    let (lists, mut count) = (oversized_lists(), 0);
    while script.rest(20.0..70.0) {
        count += 1;
        host.files
            .replace("oversized.yml", &lists[count % lists.len()].1);
        script.rest(4.0..6.0);
        (host.files).write_list("oversized.yml", [host.exporters[0].peers]);
    }
    count
}

/// Each client asks 20 times a second, from the scraper's address and under its name.
fn retry(host: &Host, script: Script) -> usize {
    let each_second = RETRYING_CLIENTS * host.scale * 20;
    send_passwords(host, script, [127, 0, 0, 1], 10, each_second, |count| {
        count % 4
    })
}

/// Every password is new, so bcrypt takes a whole core meanwhile.
fn guess(host: &Host, script: Script) -> usize {
    send_passwords(host, script, [127, 0, 0, 2], 1, 80 * host.scale, |count| {
        count + 4
    })
}

fn send_passwords(
    host: &Host,
    mut script: Script,
    from: [u8; 4],
    seconds: usize,
    each_second: usize,
    password: fn(usize) -> usize,
) -> usize {
    let mut sent = 0;
    while script.rest(20.0..60.0) {
        let mut open = VecDeque::new();
        for _ in 0..seconds * 20 {
            for _ in 0..each_second / 20 {
                let login = BASE64.encode(format!("scraper:{}", password(sent)));
                let request =
                    format!("GET /metrics HTTP/1.1\r\nauthorization: Basic {login}\r\n\r\n");
                open.push_front(send(host, from, &request));
                sent += 1;
            }
            // Each gives up after a second.
            open.truncate(each_second);
            script.sleep(Duration::from_millis(50));
        }
    }
    sent
}

fn stall(host: &Host, mut script: Script) -> usize {
    let unfinished = format!("GET /metrics HTTP/1.1\r\ncookie: {}", "a".repeat(15_000));
    let mut count = 0;
    while script.rest(30.0..90.0) {
        let arrive = |_| {
            script.sleep(Duration::from_millis(2));
            send(host, [127, 0, 0, 3], &unfinished)
        };
        let clients: Vec<_> = (0..STALLED_CLIENTS * host.scale).map(arrive).collect();
        count += clients.len();
        script.rest(5.0..15.0);
    }
    count
}

fn send(host: &Host, from: [u8; 4], request: &str) -> TcpStream {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from((from, 0)).into()).unwrap();
    socket.connect(&host.web.into()).unwrap();
    // No port is left waiting, or they would run out.
    socket.set_linger(Some(Duration::ZERO)).unwrap();
    let mut stream = TcpStream::from(socket);
    // It may have been evicted already.
    let _ = stream.write_all(request.as_bytes());
    stream
}

fn ignore_log(host: &Host, mut script: Script) -> usize {
    let (mut spells, mut lines) = (0, vec![0; 1 << 16]);
    loop {
        spells += 1;
        if !script.rest(30.0..150.0) {
            return spells;
        }
        let until = Instant::now() + Duration::from_secs(10);
        while Instant::now() < until {
            let pipe = PollFd::new(host.log.as_fd(), PollFlags::POLLIN);
            if poll(&mut [pipe], 100_u8) == Ok(1) {
                assert!((&host.log).read(&mut lines).unwrap() > 0);
            }
        }
    }
}

/// Under the SSTables, the commit log and one discovery file.
fn hang(host: &Host, mut script: Script) -> usize {
    let mut spells = 0;
    while script.rest(60.0..180.0) {
        let _disk = host.mounts.hang(&host.files.path("disk"));
        spells += 1;
        script.rest(12.0..40.0);
    }
    spells
}

fn tamper(host: &Host, mut script: Script) -> usize {
    const FAULTS: [(&str, &str); 6] = [
        ("sstable", PANIC),
        ("commitlog", PANIC),
        ("peers", PANIC),
        ("peers", "clone,clone3:error=EAGAIN"),
        ("prober", "sendto:delay_enter=2s:when=1"),
        ("prober", "clock_adjtime:delay_enter=2s:when=1"),
    ];
    let mut count = 0;
    while script.rest(20.0..60.0) {
        let (thread, fault) = FAULTS.choose(&mut script.dice).unwrap();
        let _strace = inject(&host.node, thread, fault);
        count += 1;
        script.sleep(Duration::from_secs(4));
    }
    count
}
