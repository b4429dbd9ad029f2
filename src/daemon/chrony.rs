//! The task that asks this host's chronyd.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Prober;
use crate::clock::Clock;
use crate::clock::chrony::{self, Conversation, Outcome, Reply, Settings};
use crate::probe::socket::any_address_like;
use crate::task::Task;

const INTERVAL: Duration = Duration::from_secs(1);

/// Asks until it is dropped.
pub struct Asking {
    settings: watch::Sender<Settings>,
    _task: Task,
}

impl Asking {
    pub fn start(settings: Settings, prober: Arc<Prober>, clock: Clock) -> Self {
        let (settings, current) = watch::channel(settings);
        let told = prober.clone();
        let work = move || follow(current.clone(), prober.clone(), clock);
        Self {
            settings,
            _task: Task::supervised("chrony", work, move |_| told.tell_chrony(None)),
        }
    }

    /// The same address keeps what is known of its daemon.
    pub fn reconfigure(&self, settings: Settings) {
        (self.settings).send_if_modified(|old| std::mem::replace(old, settings) != settings);
    }
}

async fn follow(mut settings: watch::Receiver<Settings>, prober: Arc<Prober>, clock: Clock) {
    loop {
        prober.tell_chrony(None);
        let address = settings.borrow_and_update().address;
        tokio::select! {
            Some(never) = async { Some(converse(address?, &prober, clock).await) } => match never {},
            Ok(()) = settings.changed() => {}
            else => return,
        }
    }
}

async fn converse(address: SocketAddr, prober: &Prober, clock: Clock) -> Infallible {
    let mut conversation = Conversation::default();
    loop {
        let outcome = match timeout(INTERVAL, ask(address)).await {
            Ok(Ok(reply)) => Outcome::Answered(reply),
            Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused => Outcome::Refused,
            _ => Outcome::Unanswered,
        };
        conversation.handle(outcome, clock.now(), clock.simulated_offset);
        prober.tell_chrony(Some(conversation.clone()));
        sleep(INTERVAL).await;
    }
}

async fn ask(address: SocketAddr) -> io::Result<Reply> {
    let socket = UdpSocket::bind(any_address_like(address)).await?;
    socket.connect(address).await?;
    let (sequence, mut bytes) = (rand::random(), [0; chrony::PACKET_LEN]);
    socket.send(&chrony::request(sequence)).await?;
    socket.ready(Interest::READABLE | Interest::ERROR).await?;
    if let Some(refusal) = socket.take_error()? {
        return Err(refusal);
    }
    let length = socket.recv(&mut bytes).await?;
    Reply::parse(&bytes[..length], sequence).ok_or(io::ErrorKind::InvalidData.into())
}
