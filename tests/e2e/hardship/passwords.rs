//! Wrong passwords that come faster than bcrypt can refuse them.

use std::collections::VecDeque;
use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use tempfile::NamedTempFile;

use crate::support::{Exporter, http};

/// Without optimisation this is slower than cost 10 in a release.
const COST: u32 = 8;

/// The statuses of the scraper's first two requests, amid 80 wrong ones a second from its address.
fn scrapes_amid(wrong_password: fn(usize) -> String) -> [u16; 2] {
    let (file, hash) = (NamedTempFile::new().unwrap(), bcrypt::hash("right", COST));
    fs::write(&file, format!("basic_auth_users: {{a: {}}}", hash.unwrap())).unwrap();
    let node = Exporter::builder().arg("--web.config.file");
    let node = node.arg(file.path()).start();

    let mut clients = VecDeque::new();
    let mut knock = |count| {
        let login = BASE64.encode(format!("a:{}", wrong_password(count)));
        let request = format!("GET /metrics HTTP/1.1\r\nauthorization: Basic {login}\r\n\r\n");
        let mut client = TcpStream::connect(node.web).unwrap();
        client.write_all(request.as_bytes()).unwrap();
        clients.push_front(client);
        clients.truncate(200);
    };
    (0..200).for_each(&mut knock);
    thread::scope(|scope| {
        let (_scraping, finished) = mpsc::channel::<()>();
        let pause = Duration::from_micros(12_500);
        let goes_on = move |_: &_| finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
        scope.spawn(|| (200..).take_while(goes_on).for_each(knock));
        [(); 2].map(|()| http::get(&format!("http://a:right@{}/metrics", node.web)).status)
    })
}

#[test]
fn clients_that_retry_a_wrong_password_do_not_keep_the_scraper_out() {
    assert_eq!(scrapes_amid(|count| format!("{}", count % 4)), [200, 200]);
}

#[test]
fn a_guesser_with_the_scraper_s_address_and_name_costs_it_one_request_at_most() {
    let statuses = scrapes_amid(|count| format!("{count}"));
    assert!(matches!(statuses, [200 | 429, 200]), "{statuses:?}");
}
