//! Listeners that can still let one client in when the process has no descriptor left.

use std::future::poll_fn;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::task::{Context, Poll};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::net::{TcpListener, TcpStream};

pub struct Door<'a> {
    /// The one that has waited longest for its turn is first.
    listeners: Vec<&'a TcpListener>,
    /// Held only to be closed.
    spare: Option<OwnedFd>,
}

impl<'a> Door<'a> {
    pub fn new(listeners: &'a [TcpListener]) -> Self {
        let mut door = Self {
            listeners: listeners.iter().collect(),
            spare: None,
        };
        door.restock();
        door
    }

    pub async fn accept(&mut self) -> io::Result<TcpStream> {
        loop {
            match poll_fn(|context| self.poll_accept(context)).await {
                Ok(stream) => return Ok(stream),
                Err(_) if self.has_spare() && self.has_caller() => self.spare = None,
                Err(error) => return Err(error),
            }
        }
    }

    /// Listeners take turns, so that a flood at one address does not shut the others.
    fn poll_accept(&mut self, context: &mut Context) -> Poll<io::Result<TcpStream>> {
        for _ in 0..self.listeners.len() {
            let accepted = self.listeners[0].poll_accept(context);
            self.listeners.rotate_left(1);
            if accepted.is_ready() {
                return accepted.map_ok(|(stream, _)| stream);
            }
        }
        Poll::Pending
    }

    /// Call it when a connection has closed, before anything else takes its descriptor.
    pub fn restock(&mut self) {
        if !self.has_spare() {
            let any = self.listeners.first();
            self.spare = any.and_then(|it| it.as_fd().try_clone_to_owned().ok());
        }
    }

    pub fn has_spare(&self) -> bool {
        self.spare.is_some()
    }

    /// Without a free descriptor `accept` fails even if nobody is waiting.
    pub fn has_caller(&self) -> bool {
        self.listeners.iter().any(|listener| {
            let listener = PollFd::new(listener.as_fd(), PollFlags::POLLIN);
            poll(&mut [listener], PollTimeout::ZERO) == Ok(1)
        })
    }
}
