//! Headless Chromium, driven over its DevTools pipe. One process serves every test.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::{LazyLock, Mutex};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use nix::unistd::geteuid;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{PATIENCE, tool_path, wait_for, wait_until};

pub const DESKTOP: u32 = 1_100;
pub const PHONE: u32 = 360;

/// It exits when its pipe closes, and so with the tests.
static CHROMIUM: LazyLock<Mutex<Chromium>> = LazyLock::new(|| Mutex::new(Chromium::start()));

struct Chromium {
    _child: Child,
    pipe: BufReader<UnixStream>,
    /// What each session has reported, and its tab has yet to collect.
    events: HashMap<Value, Vec<Value>>,
}

impl Chromium {
    fn start() -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(PATIENCE)).unwrap();
        let log = Path::new(env!("CARGO_TARGET_TMPDIR")).join("chromium.log");
        // Chromium reads commands from descriptor 3 and answers on 4.
        let child = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4<&0 </dev/null >&2"#, "sh"])
            .arg(tool_path("bin/chromium-headless-shell"))
            .args(["--remote-debugging-pipe", "--disable-gpu"])
            .args(["--disable-background-networking", "--no-proxy-server"])
            .args(["--font-render-hinting=none", "--disable-lcd-text"])
            .arg("--hide-scrollbars")
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .stdin(OwnedFd::from(theirs))
            .stderr(fs::File::create(log).unwrap())
            .spawn();
        Self {
            _child: child.unwrap(),
            pipe: BufReader::new(ours),
            events: HashMap::new(),
        }
    }

    /// A null session is the browser's own.
    fn send(&mut self, id: u8, session: &Value, method: &str, params: Value) {
        let mut command = json!({ "id": id, "method": method, "params": params });
        if !session.is_null() {
            command["sessionId"] = session.clone();
        }
        let command = format!("{command}\0");
        self.pipe.get_mut().write_all(command.as_bytes()).unwrap();
    }

    fn call(&mut self, session: &Value, method: &str, params: Value) -> Value {
        self.send(1, session, method, params);
        loop {
            let mut bytes = Vec::new();
            let read = self.pipe.read_until(0, &mut bytes);
            let is_whole = bytes.pop() == Some(0);
            assert!(is_whole, "{method}: {read:?}; see target/tmp/chromium.log");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            let from = message["sessionId"].clone();
            if message["id"] == 1 {
                return message;
            } else if message["method"] == "Fetch.requestPaused" {
                let request = json!({ "requestId": message["params"]["requestId"] });
                self.send(2, &from, "Fetch.continueRequest", request);
            }
            self.events.entry(from).or_default().push(message);
        }
    }
}

/// A tab that shares no passwords or connections with any other.
#[derive(Default)]
pub struct Tab {
    context: Value,
    session: Value,
    events: Vec<Value>,
}

impl Tab {
    pub fn open(url: &str) -> Self {
        let mut tab = Self::blank();
        tab.call("Page.navigate", json!({ "url": url }));
        wait_until("the page loads", || {
            tab.evaluate("location.host != '' && document.readyState == 'complete'")
        });
        tab
    }

    /// Without its script, which would find nothing to refresh from.
    pub fn showing(html: &str) -> Self {
        let mut tab = Self::blank();
        let (html, _) = html.split_once("<script").unwrap();
        let frame = tab.call("Page.getFrameTree", json!({}))["frameTree"]["frame"]["id"].take();
        tab.call(
            "Page.setDocumentContent",
            json!({ "frameId": frame, "html": html }),
        );
        tab
    }

    fn blank() -> Self {
        let mut tab = Self::default();
        tab.context = tab.call("Target.createBrowserContext", json!({}));
        let mut blank = tab.context.clone();
        blank["url"] = "about:blank".into();
        let mut target = tab.call("Target.createTarget", blank);
        target["flatten"] = true.into();
        tab.session = tab.call("Target.attachToTarget", target)["sessionId"].take();
        for domain in ["Log", "Network", "Runtime"] {
            tab.call(&format!("{domain}.enable"), json!({}));
        }
        tab.resize(DESKTOP);
        tab
    }

    /// A request that needs a password then waits, as it does while a person is being asked.
    pub fn prompt_for_passwords(&mut self) {
        self.call("Fetch.enable", json!({ "handleAuthRequests": true }));
    }

    /// Answers the newest prompt, once there have been this many.
    pub fn sign_in(&mut self, prompts: usize, username: &str, password: &str) {
        let request = wait_for("the browser asks for a password", || {
            self.text("title");
            let asked = self.seen("Fetch.authRequired").skip(prompts - 1).last()?;
            Some(asked["requestId"].clone())
        });
        let answer =
            json!({ "response": "ProvideCredentials", "username": username, "password": password });
        let params = json!({ "requestId": request, "authChallengeResponse": answer });
        self.call("Fetch.continueWithAuth", params);
    }

    pub fn resize(&mut self, width: u32) {
        let screen = json!({ "width": width, "height": 400, "deviceScaleFactor": 1, "mobile": width <= PHONE });
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// `light` or `dark`.
    pub fn prefer(&mut self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": features }),
        );
    }

    #[track_caller]
    pub fn evaluate<T: DeserializeOwned>(&mut self, expression: &str) -> T {
        let request = json!({ "expression": expression, "returnByValue": true });
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        serde_json::from_value(answer["result"]["value"].take()).unwrap()
    }

    /// Evaluates an expression of `it` for each visible element that matches.
    #[track_caller]
    pub fn each<T: DeserializeOwned>(&mut self, selector: &str, expression: &str) -> Vec<T> {
        self.evaluate(&format!(
            "[...document.querySelectorAll({selector:?})]
                .filter(it => it.checkVisibility()).map(it => {expression})"
        ))
    }

    /// The visible text of all that matches, on one line.
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.each::<String>(selector, "it.innerText").join(" ");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Returns all of the text.
    #[track_caller]
    pub fn wait_for_text(&mut self, selector: &str, text: &str) -> String {
        wait_for(&format!("{selector} says {text:?}"), || {
            Some(self.text(selector)).filter(|all| all.contains(text))
        })
    }

    #[track_caller]
    pub fn wait_for_refresh(&mut self) {
        let before = self.text("footer");
        wait_until("the page refreshes", || self.text("footer") != before);
    }

    /// Every address that the page has asked for.
    pub fn requests(&self) -> impl Iterator<Item = &str> {
        let requests = self.seen("Network.requestWillBeSent");
        requests.filter_map(|event| event["request"]["url"].as_str())
    }

    /// Script errors, failed requests and breaches of the content security policy.
    pub fn complaints(&self) -> Vec<&Value> {
        let logged = self.seen("Log.entryAdded");
        logged.chain(self.seen("Runtime.exceptionThrown")).collect()
    }

    /// Saves the whole page as `target/tmp/status-page/<name>.png`, for people to look at.
    pub fn screenshot(&mut self, name: &str) {
        let mut clip = self.call("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
        clip["scale"] = 1.into();
        let request = json!({ "clip": clip, "captureBeyondViewport": true });
        let shot = self.call("Page.captureScreenshot", request);
        let png = BASE64.decode(shot["data"].as_str().unwrap()).unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("status-page");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{name}.png")), png).unwrap();
    }

    fn seen(&self, method: &str) -> impl Iterator<Item = &Value> {
        let events = self
            .events
            .iter()
            .filter(move |event| event["method"] == method);
        events.map(|event| &event["params"])
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut answer = {
            let mut chromium = CHROMIUM.lock().unwrap();
            let answer = chromium.call(&self.session, method, params);
            (self.events).extend(chromium.events.remove(&self.session).unwrap_or_default());
            answer
        };
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        if thread::panicking() && !CHROMIUM.is_poisoned() {
            eprintln!("--- the page\n{}", self.text("body"));
        }
        if let Ok(mut chromium) = CHROMIUM.lock() {
            let context = self.context.take();
            chromium.call(&Value::Null, "Target.disposeBrowserContext", context);
        }
    }
}
