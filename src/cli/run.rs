//! Runs the exporter until it is told to stop.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tracing::{error, info, warn};

use crate::clock::Clock;
use crate::config::{self, Flags, Settings};
use crate::daemon::{self, Daemon};
use crate::skew::Nanos;
use crate::view::log;

#[derive(clap::Args)]
#[group(id = "run")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,

    /// Check the configuration and exit, without contacting anything
    #[arg(long = "config.check")]
    config_check: bool,
}

pub fn run(args: &Args, clock: Clock) -> anyhow::Result<()> {
    let settings = config::load(&args.flags)?;
    if args.config_check {
        daemon::security(&settings)?;
        return Ok(super::print("The configuration is valid.")?);
    }
    daemon::watch_for_panics();
    super::block_on(serve(settings, &args.flags, clock))
}

async fn serve(settings: Settings, flags: &Flags, clock: Clock) -> anyhow::Result<()> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let mut hangup = signal(SignalKind::hangup())?;
    let listens = |settings: &Settings| (settings.web.listen.address, settings.listen.address);
    let first_listens = listens(&settings);

    let socket = settings.listen.bind_udp()?;
    let mut daemon = Daemon::start(settings, socket, clock)?;
    let version = env!("CARGO_PKG_VERSION");
    info!(web = %daemon.web_address, peers = %daemon.peers_address, version, "listening");
    if clock.simulated_offset != Nanos::ZERO {
        warn!(
            "every clock reading is shifted by a simulated offset of {:+}",
            clock.simulated_offset
        );
    }
    daemon.keep_journal(log::write);

    loop {
        tokio::select! {
            () = &mut stop => break,
            _ = hangup.recv() => {}
        }
        let settings = config::load(flags).map_err(Into::into);
        let moved = settings
            .as_ref()
            .is_ok_and(|new| listens(new) != first_listens);
        match daemon.reload(settings) {
            Ok(()) if moved => {
                warn!("configuration reloaded, but a new listen address needs a restart")
            }
            Ok(()) => info!("configuration reloaded"),
            Err(error) => error!(
                error = format!("{error:#}"),
                "reload refused; the running configuration stays"
            ),
        }
    }
    info!("stopping");
    Ok(())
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
