//! One client's connection, from the TLS handshake to the last answer.

use std::net::IpAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::{anyhow, bail};
use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_rustls::server::TlsStream;
use tower_service::Service;

use super::Limits;
use super::deadline::Deadlines;
use super::seats::Seat;
use crate::web::security::{Acceptor, Security};

/// How long a client that is turned away has to take the answer.
const FAREWELL: Duration = Duration::from_secs(1);

const CROWDED: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\n\r\n\
    The limit on connections is reached, and this one was quiet for longest.\n";
const TOO_SLOW: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\n\r\n\
    The request took too long.\n";
const NEEDS_TLS: &[u8] = b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n\
    This port speaks HTTPS. Use https:// in the address.\n";
const WRONG_NAME: &[u8] = b"HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n\
    No name in the client certificate is in client_allowed_sans.\n";

pub async fn serve(
    stream: TcpStream,
    seat: Seat,
    routes: Router,
    mut changes: watch::Receiver<Security>,
    limits: Limits,
) {
    let security = changes.borrow_and_update().clone();
    let client = stream.peer_addr().ok();
    let host = client.map(|address| address.ip());
    let served = async {
        stream.set_nodelay(true)?;
        let Some(tls) = security.tls() else {
            return exchange(stream, host, &seat, &routes, &security, changes, limits).await;
        };
        // Boxed, so that plain connections do not carry the size of a TLS session.
        let handshake = Box::pin(handshake(stream, tls));
        let stream = timeout(limits.request, handshake).await??;
        exchange(stream, host, &seat, &routes, &security, changes, limits).await
    };
    let outcome = tokio::select! {
        // An evicted connection gets one last poll, in which to tell its client why.
        biased;
        outcome = served => outcome,
        () = seat.evicted() => Err(anyhow!("closed to make room for another")),
    };
    if let Err(error) = outcome {
        let client = client.map(tracing::field::display);
        tracing::debug!(client, "HTTP connection failed: {error:#}");
    }
}

async fn handshake(stream: TcpStream, tls: &Acceptor) -> anyhow::Result<Box<TlsStream<TcpStream>>> {
    // An HTTP method begins with a capital letter, and a TLS record never does.
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first[0].is_ascii_uppercase() {
        turn_away(stream, NEEDS_TLS).await;
        bail!("the client spoke plain HTTP");
    }
    let stream = Box::new(tls.handshake.accept(stream).await?);
    if !tls.admits(stream.get_ref().1) {
        turn_away(stream, WRONG_NAME).await;
        bail!("the client certificate holds no allowed name");
    }
    Ok(stream)
}

/// Gives a last answer to a client that may still be sending.
async fn turn_away(mut stream: impl AsyncRead + AsyncWrite + Unpin, answer: &[u8]) {
    let farewell = async {
        stream.write_all(answer).await?;
        stream.shutdown().await?;
        // Closing with bytes unread would reset the connection and could lose the answer.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    // The connection ends either way, and the caller reports why.
    let _ = timeout(FAREWELL, farewell).await;
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    host: Option<IpAddr>,
    seat: &Seat,
    routes: &Router,
    security: &Security,
    mut changes: watch::Receiver<Security>,
    limits: Limits,
) -> anyhow::Result<()> {
    let service = service_fn(|request: hyper::Request<_>| async move {
        seat.note_request();
        let challenge = security
            .challenge(request.headers(), host, || seat.note_waiting())
            .await;
        seat.note_request();
        let mut response = match challenge {
            Some(challenge) => challenge,
            None => routes.clone().call(request).await?,
        };
        security.add_headers(response.headers_mut());
        Ok::<_, std::convert::Infallible>(response)
    });
    let mut stream = Deadlines::new(stream, limits);
    let outcome = {
        let mut connection = pin!(
            http1::Builder::new()
                // Hyper's own timer also counts idle time, which would end keep-alive.
                .header_read_timeout(None)
                .max_header_size(limits.header_bytes)
                .max_buf_size(limits.header_bytes)
                // `printf 'GET ...' | nc` closes its half before the answer comes.
                .half_close(true)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        tokio::select! {
            outcome = &mut connection => Some(outcome),
            () = seat.evicted() => None,
            _ = changes.changed() => {
                connection.as_mut().graceful_shutdown();
                Some(connection.await)
            }
        }
    };
    let last_word: Option<&[u8]> = match &outcome {
        None if stream.awaits_request() => Some(CROWDED),
        Some(Err(_)) if stream.awaits_request() && stream.is_overdue() => Some(TOO_SLOW),
        // Hyper has answered this one itself.
        Some(Err(error)) if error.is_parse() => Some(b""),
        _ => None,
    };
    if let Some(answer) = last_word {
        turn_away(stream.into_inner(), answer).await;
    }
    Ok(outcome.unwrap_or(Ok(()))?)
}
