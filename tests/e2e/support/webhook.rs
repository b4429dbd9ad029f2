//! A receiver for Alertmanager's notifications.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use axum::{Json, Router};
use serde_json::Value;

use super::ports::ANY_PORT;
use super::wait::wait_for;
use super::worker::Worker;

/// Accepts JSON on any path. A notification's `receiver` field tells the routes apart.
pub struct Webhook {
    pub address: SocketAddr,
    received: Arc<Mutex<Vec<Value>>>,
    server: Worker,
}

impl Webhook {
    pub fn start() -> Self {
        let listener = TcpListener::bind(ANY_PORT).unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let received = Arc::new(Mutex::new(Vec::new()));
        let inbox = Arc::clone(&received);
        let router = Router::new().fallback(move |Json(notification): Json<Value>| async move {
            inbox.lock().unwrap().push(notification);
        });
        let server = Worker::spawn(async {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            axum::serve(listener, router).await.unwrap();
        });
        Self {
            address,
            received,
            server,
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Every notification so far, oldest first.
    pub fn notifications(&self) -> Vec<Value> {
        self.received.lock().unwrap().clone()
    }

    /// The first notification that matches.
    #[track_caller]
    pub fn wait_for(&self, what: &str, matches: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || self.notifications().into_iter().find(&matches))
    }
}
