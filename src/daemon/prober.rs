//! The thread that drives a [`Node`] with real sockets and the real clock.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};

use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};
use nix::sys::eventfd::{EfdFlags, EventFd};

use super::{health, lock};
use crate::clock::chrony::Conversation;
use crate::clock::{self, Clock, StepAlarm, TICK};
use crate::config::Settings;
use crate::judge::{self, Record};
use crate::model::{Assessment, Evidence, Failure, KnownHosts, NodeId, StoreEvidence};
use crate::peers::{Assignment, Standings};
use crate::probe::socket::{Inbox, Queue, Socket};
use crate::probe::{Link, Stamp, Transmit};
use crate::skew::{Nanos, Uptime};

type Node = crate::node::Node<Record>;

/// Epoll tokens that no link has.
const WAKE: u64 = u64::MAX;
const STEP: u64 = u64::MAX - 1;

const CLOCKSOURCE_INTERVAL: Nanos = Nanos::from_secs(30);

/// The other threads' handle on the node.
pub struct Prober {
    clock: Clock,
    node: Mutex<Node>,
    wake: EventFd,
}

impl Prober {
    pub fn start(id: NodeId, settings: &Settings, clock: Clock) -> io::Result<Arc<Self>> {
        let (params, now) = (settings.params(id, clock.resolution()), clock.uptime());
        let prober = Arc::new(Self {
            clock,
            node: Mutex::new(Node::new(params, Record::new(now), now, &mut rand::rng())),
            wake: EventFd::from_flags(EfdFlags::EFD_NONBLOCK | EfdFlags::EFD_CLOEXEC)?,
        });
        let (epoll, alarm) = (
            Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?,
            StepAlarm::new()?,
        );
        epoll.add(&prober.wake, EpollEvent::new(EpollFlags::EPOLLIN, WAKE))?;
        epoll.add(&alarm, EpollEvent::new(EpollFlags::EPOLLIN, STEP))?;
        let mut host = Host::default();
        host.refresh(&mut lock(&prober.node), clock.uptime());

        let shared = prober.clone();
        health::spawn("prober", move || {
            let sockets = Sockets {
                clock,
                epoll,
                open: HashMap::new(),
                inbox: Inbox::new(4),
            };
            shared.drive(sockets, host, &alarm)
        })?;
        Ok(prober)
    }

    pub fn reconfigure(&self, settings: &Settings) {
        self.update(|node, now| {
            let params = settings.params(node.params().id, self.clock.resolution());
            node.configure(params, now);
        });
    }

    pub fn assign(&self, assignment: Assignment) {
        self.update(|node, now| node.assign(assignment, now));
    }

    pub fn tell_chrony(&self, conversation: Option<Conversation>) {
        lock(&self.node).handle_chrony(conversation);
    }

    pub fn standings(&self) -> Standings {
        lock(&self.node).standings(self.clock.uptime())
    }

    /// `stores` must be gathered first, or data that was written meanwhile would be in the future.
    pub fn assess(&self, stores: Vec<StoreEvidence>, known_hosts: KnownHosts) -> Assessment {
        let node = lock(&self.node);
        let evidence = Evidence {
            stores,
            known_hosts,
            ..node.evidence(self.clock.now())
        };
        judge::assess(&evidence, &node.observer())
    }

    pub fn is_ready(&self) -> bool {
        lock(&self.node).is_ready(self.clock.uptime())
    }

    fn update(&self, change: impl FnOnce(&mut Node, Uptime)) {
        let mut node = lock(&self.node);
        node.handle_clock(self.clock.reading());
        change(&mut node, self.clock.uptime());
        drop(node);
        // Should this fail, the next tick does the same job.
        let _ = self.wake.write(1);
    }

    fn drive(
        &self,
        mut sockets: Sockets,
        mut host: Host,
        alarm: &StepAlarm,
    ) -> io::Result<Infallible> {
        let mut events = [EpollEvent::empty(); 64];
        let mut ready = 0;
        loop {
            let mut node = lock(&self.node);
            for event in &events[..ready] {
                match event.data() {
                    WAKE => drop(self.wake.read()),
                    STEP => alarm.rearm(),
                    link => sockets.receive(Link(link), event.events(), &mut node),
                }
            }
            let reading = self.clock.reading();
            node.handle_clock(reading);
            let round_began = node.handle_timeout(reading.now);
            // A round may renew every link, so the old sockets close before the new ones open.
            if host.refresh(&mut node, self.clock.uptime()) || round_began {
                sockets.open.retain(|&link, _| node.uses(link));
            }
            while let Some(transmit) = node.poll_transmit(self.clock.now()) {
                sockets.send(&transmit, &mut node);
            }
            let wait = (node.poll_timeout() - self.clock.uptime()).clamp(Nanos::ZERO, TICK);
            drop(node);

            let millis = wait.0.cast_unsigned().div_ceil(1_000_000) as u16;
            ready = match sockets.epoll.wait(&mut events, EpollTimeout::from(millis)) {
                Err(Errno::EINTR) => 0,
                result => result?,
            };
        }
    }
}

/// The sockets to peers and servers.
struct Sockets {
    clock: Clock,
    epoll: Epoll,
    open: HashMap<Link, Socket>,
    inbox: Inbox,
}

impl Sockets {
    fn send(&mut self, transmit: &Transmit, node: &mut Node) {
        if let Err(error) = self
            .socket(transmit)
            .and_then(|socket| socket.send(&transmit.datagram))
        {
            node.handle_error(transmit.link, Failure::from(&error), self.clock.uptime());
        }
    }

    fn socket(&mut self, transmit: &Transmit) -> io::Result<&mut Socket> {
        Ok(match self.open.entry(transmit.link) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let socket = Socket::connect(transmit.to)?;
                self.epoll.add(
                    &socket,
                    EpollEvent::new(EpollFlags::EPOLLIN, transmit.link.0),
                )?;
                entry.insert(socket)
            }
        })
    }

    /// Reads one batch, so that a flooded socket cannot starve the others.
    fn receive(&mut self, link: Link, readiness: EpollFlags, node: &mut Node) {
        let Some(socket) = self.open.get(&link) else {
            return;
        };
        let (clock, inbox) = (self.clock, &mut self.inbox);

        // The error flag means either a departure time or a refusal, which a plain read reports.
        if readiness.contains(EpollFlags::EPOLLERR) && socket.receive(Queue::Sent, inbox).is_ok() {
            for (frame, time) in inbox.stamped() {
                node.handle_sent(link, frame, clock.shift(time));
            }
            if !inbox.is_empty() && !readiness.contains(EpollFlags::EPOLLIN) {
                return;
            }
        }

        let result = socket.receive(Queue::Ready, inbox);
        let reading = clock.reading();
        node.handle_clock(reading);
        for reply in inbox.iter() {
            let kernel = reply.stamp().map(|time| Stamp::Kernel(clock.shift(time)));
            let arrived = kernel.unwrap_or(Stamp::Userspace(reading.now.wall));
            node.handle_reply(link, reply.bytes(), arrived, reading.now.uptime);
        }
        if let Err(error) = result {
            node.handle_error(link, Failure::from(&error), reading.now.uptime);
        }
    }
}

/// Paces the reading of the kernel's clock state.
#[derive(Default)]
struct Host {
    next_read: Uptime,
    next_clocksource: Uptime,
    refused: bool,
}

impl Host {
    /// Does its work about once a tick, and returns whether it did.
    fn refresh(&mut self, node: &mut Node, now: Uptime) -> bool {
        if now < self.next_read {
            return false;
        }
        self.next_read = now + TICK / 2;
        if !self.refused {
            match clock::kernel_state() {
                Ok(state) => node.handle_kernel(now, state),
                Err(error) => {
                    self.refused = true;
                    tracing::warn!(%error, "adjtimex is refused, so the kernel's clock state is not exported");
                }
            }
        }
        if now >= self.next_clocksource {
            self.next_clocksource = now + CLOCKSOURCE_INTERVAL;
            node.handle_clocksource(clock::clocksource());
        }
        true
    }
}
