//! Work kept away from the thread that probes.

use std::{io, thread};

use tokio::sync::oneshot;

/// A future that runs on a thread of its own. Dropping this cancels the future without waiting,
/// so a hung disk or server delays neither a reload nor exit.
pub struct Background<T>(oneshot::Receiver<T>);

impl<T: Send + 'static> Background<T> {
    pub fn spawn(name: &str, work: impl Future<Output = T> + Send + 'static) -> io::Result<Self> {
        let (mut sender, receiver) = oneshot::channel();
        thread::Builder::new().name(name.into()).spawn(move || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let runtime = builder.enable_io().enable_time().build()?;
            runtime.block_on(async {
                tokio::select! {
                    output = work => drop(sender.send(output)),
                    () = sender.closed() => {}
                }
            });
            runtime.shutdown_background();
            io::Result::Ok(())
        })?;
        Ok(Self(receiver))
    }

    pub async fn output(self) -> io::Result<T> {
        self.0.await.map_err(io::Error::other)
    }
}
