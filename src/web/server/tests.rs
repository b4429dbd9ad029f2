//! The limits, shrunk so that they are reached quickly.

use std::net::SocketAddr;

use axum::routing::get;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::*;

const SHORT: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(60);
/// Limits that no test reaches unless it lowers one.
const ROOMY: Limits = Limits {
    request: Duration::from_secs(600),
    response: Duration::from_secs(600),
    ..Limits::STATED
};

const REQUEST: &[u8] = b"GET / HTTP/1.1\r\n\r\n";
/// More than the kernel buffers for a client that does not read.
const LARGE: usize = 64 << 20;

fn start(limits: Limits) -> (Server, SocketAddr) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let routes = Router::new()
        .route("/", get("hello\n"))
        .route("/large", get(async || vec![0_u8; LARGE]));
    let server = Server::with_limits(vec![listener], routes, Security::default(), limits);
    (server.unwrap(), address)
}

async fn send(address: SocketAddr, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(bytes).await.unwrap();
    stream
}

/// A small answer, which arrives in one piece; empty once the server has closed.
async fn answer(stream: &mut TcpStream) -> String {
    let mut bytes = Vec::with_capacity(1024);
    let read = timeout(PATIENCE, stream.read_buf(&mut bytes)).await;
    read.expect("the server answers or closes").unwrap();
    String::from_utf8(bytes).unwrap()
}

async fn status(stream: &mut TcpStream) -> u16 {
    answer(stream).await["HTTP/1.1 ".len()..][..3]
        .parse()
        .unwrap()
}

#[tokio::test]
async fn keep_alive_outlasts_the_time_allowed_for_a_request() {
    let (_server, address) = start(Limits {
        request: SHORT * 3,
        ..ROOMY
    });
    let mut client = send(address, REQUEST).await;
    assert_eq!(status(&mut client).await, 200);
    sleep(SHORT * 4).await;
    client.write_all(REQUEST).await.unwrap();
    assert_eq!(status(&mut client).await, 200);
}

#[tokio::test]
async fn an_idle_connection_is_closed_without_a_word() {
    let (_server, address) = start(Limits {
        idle: SHORT,
        ..ROOMY
    });
    let mut client = send(address, REQUEST).await;
    assert_eq!(status(&mut client).await, 200);
    assert_eq!(answer(&mut client).await, "");
}

#[tokio::test]
async fn a_silent_client_times_out() {
    let (_server, address) = start(Limits {
        request: SHORT,
        ..ROOMY
    });
    assert_eq!(status(&mut send(address, b"").await).await, 408);
}

#[tokio::test]
async fn trickling_a_later_request_does_not_extend_its_time() {
    let (_server, address) = start(Limits {
        request: SHORT * 3,
        ..ROOMY
    });
    let mut client = send(address, REQUEST).await;
    assert_eq!(status(&mut client).await, 200);
    client.write_all(b"GET /").await.unwrap();
    while timeout(SHORT / 3, client.peek(&mut [0])).await.is_err() {
        client.write_all(b"a").await.unwrap();
    }
    assert_eq!(status(&mut client).await, 408);
}

#[tokio::test]
async fn headers_are_accepted_up_to_the_limit_and_refused_past_it() {
    let (_server, address) = start(ROOMY);
    let limit = ROOMY.header_bytes;
    for (cookie, expected) in [(limit - 100, 200), (limit, 431), (limit * 4, 431)] {
        let request = format!("GET / HTTP/1.1\r\ncookie: {}\r\n\r\n", "a".repeat(cookie));
        let mut client = send(address, request.as_bytes()).await;
        assert_eq!(status(&mut client).await, expected, "{cookie} bytes");
    }
}

#[tokio::test]
async fn past_the_connection_limit_the_quietest_client_is_told_to_leave() {
    let (_server, address) = start(Limits {
        connections: 3,
        ..ROOMY
    });
    let mut scraper = send(address, b"").await;
    let mut stalled = send(address, b"GET").await;
    let mut idle = send(address, REQUEST).await;
    assert_eq!(status(&mut idle).await, 200);
    scraper.write_all(REQUEST).await.unwrap();
    assert_eq!(status(&mut scraper).await, 200);

    let mut first = send(address, REQUEST).await;
    assert_eq!(status(&mut first).await, 200);
    let refusal = answer(&mut stalled).await;
    assert!(refusal.starts_with("HTTP/1.1 503"), "{refusal}");
    assert!(refusal.contains("limit on connections"), "{refusal}");

    // Words on an idle connection could pass for the answer to its next request.
    assert_eq!(status(&mut send(address, REQUEST).await).await, 200);
    assert_eq!(answer(&mut idle).await, "");

    scraper.write_all(REQUEST).await.unwrap();
    assert_eq!(status(&mut scraper).await, 200);
}

#[tokio::test]
async fn a_client_that_reads_too_slowly_loses_its_connection() {
    let (_server, address) = start(Limits {
        response: SHORT,
        ..ROOMY
    });
    let mut client = send(address, b"GET /large HTTP/1.1\r\n\r\n").await;
    let (mut sip, mut received) = (vec![0; LARGE / 100], 0);
    while let length @ 1.. = client.read(&mut sip).await.unwrap() {
        received += length;
        assert!(received < LARGE);
        sleep(SHORT / 30).await;
    }
    assert!(received > 0);
}

#[tokio::test]
async fn a_client_that_closes_its_half_still_gets_the_answer() {
    let (_server, address) = start(ROOMY);
    let mut client = send(address, REQUEST).await;
    client.shutdown().await.unwrap();
    assert_eq!(status(&mut client).await, 200);
    assert_eq!(answer(&mut client).await, "");
}

#[tokio::test]
async fn dropping_the_server_closes_its_connections() {
    let (server, address) = start(ROOMY);
    let mut client = send(address, REQUEST).await;
    assert_eq!(status(&mut client).await, 200);
    drop(server);
    assert_eq!(answer(&mut client).await, "");
}
