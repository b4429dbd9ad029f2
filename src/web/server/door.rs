//! A listener that can still let one client in when the process has no descriptor left.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::net::{TcpListener, TcpStream};

pub struct Door<'a> {
    listener: &'a TcpListener,
    /// Held only to be closed.
    spare: Option<OwnedFd>,
}

impl<'a> Door<'a> {
    pub fn new(listener: &'a TcpListener) -> Self {
        let mut door = Self {
            listener,
            spare: None,
        };
        door.restock();
        door
    }

    pub async fn accept(&mut self) -> io::Result<TcpStream> {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => return Ok(stream),
                Err(_) if self.has_spare() && self.has_caller() => self.spare = None,
                Err(error) => return Err(error),
            }
        }
    }

    /// Call it when a connection has closed, before anything else takes its descriptor.
    pub fn restock(&mut self) {
        if !self.has_spare() {
            self.spare = self.listener.as_fd().try_clone_to_owned().ok();
        }
    }

    pub fn has_spare(&self) -> bool {
        self.spare.is_some()
    }

    /// Without a free descriptor `accept` fails even if nobody is waiting.
    pub fn has_caller(&self) -> bool {
        let listener = PollFd::new(self.listener.as_fd(), PollFlags::POLLIN);
        poll(&mut [listener], PollTimeout::ZERO) == Ok(1)
    }
}
