//! Headless Chromium, driven over its DevTools pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{PATIENCE, tool_path, wait_until};

pub const DESKTOP: u32 = 1_100;
pub const PHONE: u32 = 360;

/// One tab.
pub struct Browser {
    child: Child,
    pipe: BufReader<UnixStream>,
    session: Option<Value>,
    events: Vec<Value>,
    profile: TempDir,
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let profile = TempDir::new().unwrap();
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(PATIENCE)).unwrap();
        // Chromium reads commands from descriptor 3 and answers on 4.
        let child = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4<&0 </dev/null >&2"#, "sh"])
            .arg(tool_path("bin/chromium-headless-shell"))
            .args([
                "--remote-debugging-pipe",
                "--disable-gpu",
                "--hide-scrollbars",
            ])
            .args(["--disable-background-networking", "--no-proxy-server"])
            .args(["--font-render-hinting=none", "--disable-lcd-text"])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .stdin(OwnedFd::from(theirs))
            .stderr(fs::File::create(profile.path().join("log")).unwrap())
            .process_group(0)
            .spawn()
            .unwrap();
        let mut browser = Self {
            child,
            pipe: BufReader::new(ours),
            session: None,
            events: Vec::new(),
            profile,
        };
        let mut tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        tab["flatten"] = true.into();
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        for domain in ["Log", "Network", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(DESKTOP);
        browser.call("Page.navigate", json!({ "url": url }));
        wait_until("the page loads", || {
            browser.evaluate("location.host != '' && document.readyState == 'complete'")
        });
        browser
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

    #[track_caller]
    pub fn wait_for_text(&mut self, selector: &str, text: &str) {
        wait_until(&format!("{selector} says {text:?}"), || {
            self.text(selector).contains(text)
        });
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
        let mut command = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        let command = format!("{command}\0");
        self.pipe.get_mut().write_all(command.as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            let read = self.pipe.read_until(0, &mut bytes);
            if bytes.pop() != Some(0) {
                let log = fs::read_to_string(self.profile.path().join("log")).unwrap();
                panic!("Chromium did not answer {method}: {read:?}\n{log}");
            }
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = killpg(
            Pid::from_raw(self.child.id().cast_signed()),
            Signal::SIGKILL,
        );
        let _ = self.child.wait();
    }
}
