//! A background task that ends with its test.

use std::thread::{self, JoinHandle};

use tokio::runtime;
use tokio::sync::oneshot;

pub struct Worker(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Worker {
    /// Runs the task on a thread of its own until it ends or this is dropped.
    pub fn spawn(task: impl Future<Output = ()> + Send + 'static) -> Self {
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(|| {
            let runtime = runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                tokio::select! {
                    () = task => {}
                    _ = stopped => {}
                }
            });
        });
        Self(Some((stop, thread)))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let ended_well = thread.join().is_ok();
            assert!(ended_well || thread::panicking(), "a worker panicked");
        }
    }
}
