//! Replies a second, with 64 requests in flight.

use std::io::{IoSlice, IoSliceMut};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::socket::{
    MsgFlags, MultiHeaders, SockaddrIn, recvmmsg, sendmmsg, setsockopt, sockopt,
};

use crate::figures::{self, Samples, at_least};
use crate::rivals;
use crate::support::{ANY_PORT, Exporter};

const IN_FLIGHT: usize = 64;
/// Requests go out this many to a call, so that the client is faster than either server.
const BATCH: usize = 16;
const PACKET_LEN: usize = 48;
const TURN: Duration = Duration::from_secs(1);

pub fn run() {
    let exporter = Exporter::start("");
    let chronyd = rivals::ntp_server(Ipv4Addr::LOCALHOST.into());
    let servers = [
        ("clockskew-exporter", exporter.peers),
        ("chronyd", chronyd.address),
        ("Empty replies", empty_replies()),
    ];
    let turns: Vec<_> = (0..figures::duration(30).as_secs() / 2)
        .map(|_| servers.map(|(_, address)| replies_a_second(address)))
        .collect();

    println!(
        "| Server | Replies a second, median of {} turns |",
        turns.len()
    );
    println!("|---|--:|");
    let [ours, theirs, ceiling] = [0, 1, 2].map(|index| {
        let rates: Samples = turns.iter().map(|turn| turn[index]).collect();
        println!("| {} | {:.0} |", servers[index].0, rates.percentile(50));
        rates.percentile(50)
    });
    println!();
    at_least("Replies over chronyd's", ours / theirs, 2.0);
    println!("- Empty replies over chronyd's: {:.2}", ceiling / theirs);
}

/// The ceiling for one thread: a server that works in batches, reads no clock and takes no stamp.
fn empty_replies() -> SocketAddr {
    let socket = UdpSocket::bind(ANY_PORT).unwrap();
    let address = socket.local_addr().unwrap();
    thread::spawn(move || {
        let headers = || MultiHeaders::<SockaddrIn>::preallocate(IN_FLIGHT, None);
        let (fd, mut inbox, mut outbox) = (socket.as_raw_fd(), headers(), headers());
        let mut requests = [[0; PACKET_LEN]; IN_FLIGHT];
        let replies = [[IoSlice::new(&[0; PACKET_LEN])]; IN_FLIGHT];
        loop {
            let mut slots = requests.each_mut().map(|it| [IoSliceMut::new(it)]);
            let batch = recvmmsg(fd, &mut inbox, &mut slots, MsgFlags::MSG_WAITFORONE, None);
            let senders: Vec<_> = batch.unwrap().map(|it| it.address).collect();
            let replies = &replies[..senders.len()];
            sendmmsg(fd, &mut outbox, replies, senders, [], MsgFlags::empty()).unwrap();
        }
    });
    address
}

fn replies_a_second(server: SocketAddr) -> f64 {
    let socket = UdpSocket::bind(ANY_PORT).unwrap();
    socket.connect(server).unwrap();
    socket.set_read_timeout(Some(TURN)).unwrap();
    setsockopt(&socket, sockopt::UdpGsoSegment, &(PACKET_LEN as i32)).unwrap();
    let mut request = [0; PACKET_LEN];
    request[0] = 0x23; // version 4, client
    request[PACKET_LEN - 1] = 1;
    let batch = [request; BATCH];
    let send = || socket.send(batch.as_flattened()).unwrap();

    let (began, mut replies) = (Instant::now(), 0);
    for _ in 0..IN_FLIGHT / BATCH {
        send();
    }
    while began.elapsed() < TURN {
        for _ in 0..BATCH {
            socket.recv(&mut request).expect("no request is lost");
        }
        replies += BATCH;
        send();
    }
    replies as f64 / began.elapsed().as_secs_f64()
}
