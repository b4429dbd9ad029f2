//! Runs the exporter until it is told to stop.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::{io, mem};

use anyhow::Context;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::timeout;
use tracing::{error, info, warn};

use crate::clock::Clock;
use crate::config::{self, Flags, Listen, Settings};
use crate::daemon::{self, Daemon, ServiceManager};
use crate::skew::Nanos;
use crate::task::{self, Pool};
use crate::view::log;
use crate::web::{Security, TelemetryPath};

/// The exit code once the prober or the responder is lost.
const LOST: u8 = 1;

/// More than one, so that a read that hangs does not hold up a reload from a mended disk.
static READERS: Pool = Pool::new("config", 4);

#[derive(clap::Args)]
#[group(id = "run")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,

    /// Check the configuration and exit, without contacting anything
    #[arg(long = "config.check")]
    config_check: bool,
}

/// Returns the exit code.
pub fn run(args: Args, clock: Clock) -> anyhow::Result<u8> {
    if args.config_check {
        read(&args.flags)?;
        super::print("The configuration is valid.")?;
        return Ok(0);
    }
    daemon::prepare()?;
    super::block_on(async {
        // Both come before any file is read: an uncaught SIGHUP ends a process.
        let (hangup, stop) = (signal(SignalKind::hangup())?, stop_signal()?);
        let manager = ServiceManager::from_env().context("cannot use NOTIFY_SOCKET")?;
        let code = tokio::select! {
            code = until_stopped(stop) => code,
            Err(error) = serve(Arc::new(args.flags), hangup, &manager, clock) => return Err(error),
        };
        manager.notify("STOPPING=1");
        Ok(code)
    })
}

async fn serve(
    flags: Arc<Flags>,
    hangup: Signal,
    manager: &ServiceManager,
    clock: Clock,
) -> anyhow::Result<Infallible> {
    let overdue = |error: String| warn!(error, "still reading the configuration");
    let (settings, security) = task::watched(load(flags.clone()), overdue).await?;
    let first_listens = listens(&settings);

    let socket = settings.listen.bind_udp()?;
    let mut daemon = Daemon::start(settings, security, socket, clock)?;
    let version = env!("CARGO_PKG_VERSION");
    for web in &daemon.web_addresses {
        info!(%web, peers = %daemon.peers_address, version, "listening");
    }
    if clock.simulated_offset != Nanos::ZERO {
        warn!(
            "every clock reading is shifted by a simulated offset of {:+}",
            clock.simulated_offset
        );
    }
    daemon.keep_journal(log::write);

    tokio::select! {
        never = daemon.keep_watch(manager) => Ok(never),
        never = reload_on(hangup, &daemon, flags, first_listens) => Ok(never),
    }
}

/// Signals that come during a read, even the first, lead to one more.
async fn reload_on(
    mut hangup: Signal,
    daemon: &Daemon,
    flags: Arc<Flags>,
    first_listens: Listens,
) -> Infallible {
    let mut superseded = false;
    loop {
        if !mem::take(&mut superseded) {
            hangup.recv().await;
        }
        let mut loading = pin!(load(flags.clone()));
        let loaded = if let Ok(loaded) = timeout(task::PATIENCE, &mut loading).await {
            loaded
        } else {
            // A starved host will finish, and a hung disk may not.
            daemon.note_refused_reload();
            warn!("the reload is overdue; the running configuration stays meanwhile");
            tokio::select! {
                biased;
                loaded = loading => loaded,
                _ = hangup.recv() => {
                    superseded = true;
                    continue;
                }
            }
        };
        match loaded {
            Ok((settings, security)) => {
                let moved = listens(&settings) != first_listens;
                daemon.reconfigure(settings, security);
                match moved {
                    true => {
                        warn!(
                            "configuration reloaded, but a new listen address needs a restart, as does a new telemetry path"
                        )
                    }
                    false => info!("configuration reloaded"),
                }
            }
            Err(error) => {
                daemon.note_refused_reload();
                let error = format!("{error:#}");
                error!(error, "reload refused; the running configuration stays");
            }
        }
    }
}

/// What only a restart changes.
type Listens = (Vec<Listen>, TelemetryPath, Listen);

fn listens(settings: &Settings) -> Listens {
    let web = settings.web.clone();
    (web.listen, web.telemetry_path, settings.listen.clone())
}

/// Reads on another thread, so that signals and scrapes do not wait for the disk or the parser.
async fn load(flags: Arc<Flags>) -> anyhow::Result<(Settings, Security)> {
    let loaded = READERS.run(move || read(&flags)).await;
    loaded.context("cannot read the configuration")?
}

fn read(flags: &Flags) -> anyhow::Result<(Settings, Security)> {
    let settings = config::load(flags)?;
    let file = settings.web.config_file.as_deref();
    let security = file.map(Security::load).transpose()?.unwrap_or_default();
    Ok((settings, security))
}

/// Catches SIGTERM and SIGINT from now on, and completes when one arrives.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Completes with the exit code on `stop`, or once the process can no longer do its job, so that
/// whatever started it can start it again.
pub async fn until_stopped(stop: impl Future<Output = ()>) -> u8 {
    tokio::select! {
        () = stop => {
            info!("stopping");
            0
        }
        cause = daemon::lost() => {
            error!(cause, "exiting");
            LOST
        }
    }
}
