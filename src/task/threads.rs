//! Threads for work that blocks, in bounded numbers.
//!
//! Tokio's own pool would let one kind of work hold every thread, and panics if it can start none.

use std::thread;

use tokio::sync::{Semaphore, SemaphorePermit, oneshot};

use super::Fault;

/// More than any configuration has sources. Only threads that hang across reloads can use it up.
static SOURCES: Pool = Pool::new("source", 256);

/// A bound on how much work of one kind runs at once. The rest waits its turn, in order.
pub struct Pool {
    name: &'static str,
    places: Semaphore,
}

impl Pool {
    pub const fn new(name: &'static str, most: usize) -> Self {
        Self {
            name,
            places: Semaphore::const_new(most),
        }
    }

    /// Runs `work` on a new thread, which keeps its place until it ends, whether or not the caller
    /// is still waiting.
    pub async fn run<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        self.turn(1).await.run(work).await
    }

    /// Waits for this many of the pool's places.
    pub async fn turn(&'static self, places: u32) -> Turn {
        let places = self.places.acquire_many(places).await;
        Turn {
            name: self.name,
            _places: places.expect("a pool is never closed"),
        }
    }
}

/// Places in a [`Pool`], which are free again once this is dropped.
pub struct Turn {
    name: &'static str,
    _places: SemaphorePermit<'static>,
}

impl Turn {
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        let (sender, output) = oneshot::channel();
        let thread = thread::Builder::new().name(self.name.into());
        let work = move || {
            let _turn = self;
            drop(sender.send(work()));
        };
        thread.spawn(work).map_err(Fault::Starved)?;
        output.await.or(Err(Fault::Panicked))
    }
}

/// Runs `work` on a thread and a runtime of its own, and ends whatever it spawned there. Dropping
/// the future cancels it without waiting, so a hung disk or server delays neither a reload nor exit.
pub async fn apart<T: Send + 'static>(
    name: &'static str,
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, Fault> {
    let (_wanted, unwanted) = oneshot::channel::<()>();
    let drive = move || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().build().map_err(Fault::Starved)?;
        let output = runtime.block_on(async {
            tokio::select! {
                output = work => Some(output),
                _ = unwanted => None,
            }
        });
        runtime.shutdown_background();
        Ok(output)
    };
    let turn = Turn {
        name,
        ..SOURCES.turn(1).await
    };
    let output = turn.run(drive).await??;
    Ok(output.expect("work is cancelled only when nobody waits for it"))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn a_hung_thread_keeps_its_place_after_its_caller_has_left() {
        static POOL: Pool = Pool::new("test", 1);
        let moment = Duration::from_millis(50);
        let (release, hang) = mpsc::channel::<()>();
        let hung = timeout(moment, POOL.run(move || hang.recv())).await;
        assert!(hung.is_err());
        assert!(timeout(moment, POOL.run(|| ())).await.is_err());
        drop(release);
        assert_eq!(POOL.run(|| 7).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn a_panic_is_a_fault_and_frees_its_place() {
        static POOL: Pool = Pool::new("test", 1);
        let panicked = POOL.run(|| panic!("planted")).await;
        assert!(matches!(panicked, Err::<(), _>(Fault::Panicked)));
        assert_eq!(POOL.run(|| 7).await.unwrap(), 7);
    }
}
