//! One SNTP request, with the checks that rsntp leaves to its caller.

use std::net::SocketAddr;

use rsntp::{
    AsyncSntpClient, Config, KissCode, LeapIndicator, ProtocolError, SynchronizationError,
};

use crate::clock::Clock;
use crate::node::ServerAnswer;
use crate::probe::NtpTime;
use crate::probe::socket::any_address_like;
use crate::skew::{Interval, Nanos};
use crate::snapshot::{Failure, Leap};

/// rsntp shows neither the raw timestamps nor their precision, and computes in floating point.
const MARGIN: Nanos = Nanos::from_micros(1);

pub async fn query(
    server: SocketAddr,
    timeout: Nanos,
    clock: Clock,
) -> Result<ServerAnswer, Failure> {
    let config = Config::default()
        .bind_address(any_address_like(server))
        .timeout(timeout.to_duration());
    let before = clock.wall();
    let result = AsyncSntpClient::with_config(config)
        .synchronize(server)
        .await
        .map_err(failure)?;
    let elapsed = clock.wall() - before;

    // rsntp reads the system clock itself, without the simulated offset.
    let offset = Nanos::from_secs_f64(result.clock_offset().as_secs_f64()) - clock.simulated_offset;
    let round_trip = Nanos::from_secs_f64(result.round_trip_delay().as_secs_f64());
    let skew = Interval::around(offset, round_trip.abs() / 2 + MARGIN);

    // rsntp reads an unset timestamp as the moment of the 2036 wrap.
    let unset = skew
        .widen(elapsed)
        .contains(NtpTime::UNSET.near(before) - before);
    if unset || round_trip.abs() > elapsed + MARGIN * 2 {
        return Err(Failure::Invalid);
    }
    Ok(ServerAnswer {
        from: server,
        skew,
        round_trip: round_trip.max(Nanos::ZERO),
        stratum: result.stratum(),
        leap: match result.leap_indicator() {
            LeapIndicator::NoWarning => Leap::None,
            LeapIndicator::LastMinuteHas61Seconds => Leap::Insert,
            LeapIndicator::LastMinuteHas59Seconds => Leap::Delete,
            LeapIndicator::AlarmCondition => return Err(Failure::Unsynchronised),
        },
    })
}

fn failure(error: SynchronizationError) -> Failure {
    match error {
        SynchronizationError::IOError(error) => Failure::from(&error),
        SynchronizationError::ProtocolError(error) => match error {
            ProtocolError::KissODeath(KissCode::RateExceeded) => Failure::Rate,
            ProtocolError::KissODeath(KissCode::AccessDenied) => Failure::Denied,
            ProtocolError::KissODeath(KissCode::ServerAuthenticationFailed) => Failure::Auth,
            // An unsynchronised chronyd sends stratum 0 with no kiss code.
            ProtocolError::KissODeath(_) | ProtocolError::ServerNotSynchronized => {
                Failure::Unsynchronised
            }
            _ => Failure::Invalid,
        },
    }
}
