//! The thread that drives a [`Node`] with real sockets and the real clock.
//!
//! Scrapes need the node too, so it is never locked during a system call. Clocks are read under
//! the lock, which keeps the readings that it is given in order.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};

use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};
use nix::sys::eventfd::{EfdFlags, EventFd};

use super::health::{self, Pulse};
use super::lock;
use crate::clock::chrony::Conversation;
use crate::clock::{self, Clock, StepAlarm, TICK};
use crate::config::Settings;
use crate::judge::{self, Record};
use crate::model::{Assessment, Evidence, Failure, KnownHosts, NodeId, StoreEvidence};
use crate::peers::{Assignment, Standings};
use crate::probe::socket::{Inbox, Queue, Socket};
use crate::probe::{Link, Stamp, Transmit};
use crate::skew::{Nanos, Uptime};
use crate::task::Descriptors;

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
    pub(super) pulse: Pulse,
}

impl Prober {
    pub fn start(id: NodeId, settings: &Settings, clock: Clock) -> io::Result<Arc<Self>> {
        let (params, now) = (settings.params(id, clock.resolution()), clock.uptime());
        let prober = Arc::new(Self {
            clock,
            node: Mutex::new(Node::new(params, Record::new(now), now, &mut rand::rng())),
            wake: EventFd::from_flags(EfdFlags::EFD_NONBLOCK | EfdFlags::EFD_CLOEXEC)?,
            pulse: Pulse::before_first_beat(),
        });
        let (epoll, alarm) = (
            Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?,
            StepAlarm::new()?,
        );
        epoll.add(&prober.wake, EpollEvent::new(EpollFlags::EPOLLIN, WAKE))?;
        epoll.add(&alarm, EpollEvent::new(EpollFlags::EPOLLIN, STEP))?;
        let mut host = Host::default();
        host.refresh(&prober.node, clock);

        let shared = prober.clone();
        health::spawn("prober", move || {
            let sockets = Sockets {
                clock,
                epoll,
                open: HashMap::new(),
                inbox: Inbox::new(4),
                short_of: None,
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
            self.pulse.beat();
            for event in &events[..ready] {
                match event.data() {
                    WAKE => drop(self.wake.read()),
                    STEP => alarm.rearm(),
                    link => sockets.receive(Link(link), event.events(), &self.node),
                }
            }
            let round_began = {
                let mut node = lock(&self.node);
                let reading = self.clock.reading();
                node.handle_clock(reading);
                node.handle_timeout(reading.now)
            };
            // A round may renew every link, so the old sockets close before the new ones open.
            if host.refresh(&self.node, self.clock) || round_began {
                sockets.close_unused(&self.node);
            }
            while let Some(transmit) = self.poll_transmit() {
                sockets.send(&transmit, &self.node);
            }

            let due = lock(&self.node).poll_timeout();
            let wait = (due - self.clock.uptime()).clamp(Nanos::ZERO, TICK);
            let millis = wait.0.cast_unsigned().div_ceil(1_000_000) as u16;
            ready = match sockets.epoll.wait(&mut events, EpollTimeout::from(millis)) {
                Err(Errno::EINTR) => 0,
                result => result?,
            };
        }
    }

    fn poll_transmit(&self) -> Option<Transmit> {
        lock(&self.node).poll_transmit(self.clock.now())
    }
}

/// The sockets to peers and servers.
struct Sockets {
    clock: Clock,
    epoll: Epoll,
    open: HashMap<Link, Socket>,
    inbox: Inbox,
    /// The limit on descriptors that was last found too low, and logged.
    short_of: Option<usize>,
}

impl Sockets {
    fn send(&mut self, transmit: &Transmit, node: &Mutex<Node>) {
        let sent = self
            .socket(transmit)
            .and_then(|it| it.send(&transmit.datagram));
        if let Err(error) = sent {
            lock(node).handle_error(transmit.link, Failure::from(&error), self.clock.uptime());
        }
    }

    fn socket(&mut self, transmit: &Transmit) -> io::Result<&Socket> {
        let Transmit { link, to, .. } = *transmit;
        if !self.open.contains_key(&link) {
            self.check_share()?;
            let socket = Socket::connect(to)?;
            (self.epoll).add(&socket, EpollEvent::new(EpollFlags::EPOLLIN, link.0))?;
            self.open.insert(link, socket);
        }
        Ok(&self.open[&link])
    }

    /// Probes that took every descriptor would measure what nobody could scrape.
    fn check_share(&mut self) -> io::Result<()> {
        let descriptors @ Descriptors(limit) = Descriptors::now();
        let sockets = descriptors.for_probes();
        if self.open.len() < sockets {
            return Ok(());
        }
        if self.short_of.replace(limit) != Some(limit) {
            tracing::warn!(
                limit,
                sockets,
                "too few descriptors to probe every target; raise the limit on open files"
            );
        }
        Err(Errno::EMFILE.into())
    }

    fn close_unused(&mut self, node: &Mutex<Node>) {
        let node = lock(node);
        let unused: Vec<_> = self.open.extract_if(|&link, _| !node.uses(link)).collect();
        drop(node);
        drop(unused);
    }

    /// Reads one batch, so that a flooded socket cannot starve the others.
    fn receive(&mut self, link: Link, readiness: EpollFlags, node: &Mutex<Node>) {
        let Some(socket) = self.open.get(&link) else {
            return;
        };
        let (clock, inbox) = (self.clock, &mut self.inbox);

        // The error flag means either a departure time or a refusal, which a plain read reports.
        if readiness.contains(EpollFlags::EPOLLERR) && socket.receive(Queue::Sent, inbox).is_ok() {
            for (frame, time) in inbox.stamped() {
                lock(node).handle_sent(link, frame, clock.shift(time));
            }
            if !inbox.is_empty() && !readiness.contains(EpollFlags::EPOLLIN) {
                return;
            }
        }

        let result = socket.receive(Queue::Ready, inbox);
        let mut node = lock(node);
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
    fn refresh(&mut self, node: &Mutex<Node>, clock: Clock) -> bool {
        let now = clock.uptime();
        if now < self.next_read {
            return false;
        }
        self.next_read = now + TICK / 2;
        if !self.refused {
            match clock::kernel_state() {
                Ok(state) => lock(node).handle_kernel(now, state),
                Err(error) => {
                    self.refused = true;
                    tracing::warn!(%error, "adjtimex is refused, so the kernel's clock state is not exported");
                }
            }
        }
        if now >= self.next_clocksource {
            self.next_clocksource = now + CLOCKSOURCE_INTERVAL;
            let name = clock::clocksource();
            lock(node).handle_clocksource(name);
        }
        true
    }
}
