//! One client's connection, from the TLS handshake to the last answer.

use std::pin::pin;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::timeout;
use tower_service::Service;

use super::Limits;
use super::deadline::Deadlines;
use crate::web::Security;

const TOO_SLOW: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\n\r\n\
    The request took too long.\n";
const NEEDS_TLS: &[u8] = b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n\
    This port speaks HTTPS. Use https:// in the address.\n";

pub async fn serve(
    stream: TcpStream,
    routes: Router,
    mut changes: watch::Receiver<Security>,
    limits: Limits,
) {
    let security = changes.borrow_and_update().clone();
    let client = stream.peer_addr().ok().map(tracing::field::display);
    let served = async {
        stream.set_nodelay(true)?;
        let Some(tls) = security.tls() else {
            return exchange(stream, &routes, &security, changes, limits).await;
        };
        // Boxed, so that plain connections do not carry the size of a TLS session.
        let handshake = Box::pin(handshake(stream, tls));
        let stream = timeout(limits.request, handshake).await??;
        exchange(stream, &routes, &security, changes, limits).await
    };
    if let Err(error) = served.await {
        tracing::debug!(client, "HTTP connection failed: {error:#}");
    }
}

async fn handshake(
    mut stream: TcpStream,
    tls: &tokio_rustls::TlsAcceptor,
) -> anyhow::Result<Box<tokio_rustls::server::TlsStream<TcpStream>>> {
    // An HTTP method begins with a capital letter, and a TLS record never does.
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first[0].is_ascii_uppercase() {
        stream.write_all(NEEDS_TLS).await?;
        stream.shutdown().await?;
        // Closing with the request unread would reset the connection and lose the answer.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
        anyhow::bail!("the client spoke plain HTTP");
    }
    Ok(Box::new(tls.accept(stream).await?))
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    routes: &Router,
    security: &Security,
    mut changes: watch::Receiver<Security>,
    limits: Limits,
) -> anyhow::Result<()> {
    let service = service_fn(|request: hyper::Request<_>| async move {
        let mut response = match security.challenge(request.headers()).await {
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
            outcome = &mut connection => outcome,
            _ = changes.changed() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    if stream.request_is_overdue() {
        let mut stream = stream.into_inner();
        let farewell = async {
            stream.write_all(TOO_SLOW).await?;
            stream.shutdown().await
        };
        timeout(limits.hurried().response, farewell).await??;
    }
    Ok(outcome?)
}
