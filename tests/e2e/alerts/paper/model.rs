//! Hosts on paper, and the series that their exporters would publish. Times and offsets are seconds.

use std::collections::BTreeMap;
use std::ops::Range;

const BUDGET: f64 = 0.005;
const NEAR_ERROR: f64 = 0.000_1;
const REFERENCES: usize = 2;
/// What a reference's bounds cover.
const HISTORY: u32 = 75;
const NTP_INTERVAL: u32 = 16;
const AGEING: f64 = 100e-6;

type Clock = Box<dyn Fn(f64) -> f64>;

/// A clock that is off only during these seconds.
pub fn off_during(seconds: Range<f64>, offset: f64) -> impl Fn(f64) -> f64 + Clone {
    move |time| if seconds.contains(&time) { offset } else { 0.0 }
}

pub fn off_from(second: f64, offset: f64) -> impl Fn(f64) -> f64 + Clone {
    off_during(second..f64::MAX, offset)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exporter {
    Current,
    /// With `per_peer = false`.
    Lean,
    /// Without verdicts, zones or references.
    Old,
    Unscraped,
}

pub struct Host {
    pub name: String,
    pub exporter: Exporter,
    site: char,
    clock: Clock,
    /// Their clock and root distance.
    servers: Option<(Clock, f64)>,
    /// `None` probes every other host.
    peers: Option<Vec<String>>,
    outlier: bool,
    stepped: Option<(f64, f64)>,
    outages: Vec<(Outage, Range<u32>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outage {
    /// Its exporter answers neither probes nor scrapes.
    Dead,
    /// It is scraped, and no probe passes.
    CutOff,
    /// It is on no peer list.
    Unlisted,
    /// Prometheus no longer has it as a target.
    Untargeted,
}

pub fn host(name: impl Into<String>) -> Host {
    Host {
        name: name.into(),
        exporter: Exporter::Current,
        site: 'a',
        clock: Box::new(|_| 0.0),
        servers: None,
        peers: None,
        outlier: false,
        stepped: None,
        outages: Vec::new(),
    }
}

pub fn healthy(count: u8) -> impl Iterator<Item = Host> {
    (1..=count).map(|n| host(format!("db-{n}")))
}

impl Host {
    pub fn offset(self, offset: f64) -> Self {
        self.clock(move |_| offset)
    }

    /// The offset from true time at each moment.
    pub fn clock(mut self, clock: impl Fn(f64) -> f64 + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Its clock is set at this second, and it notices.
    pub fn stepped(mut self, second: f64, size: f64) -> Self {
        self.stepped = Some((second, size));
        self.clock(off_from(second, size))
    }

    pub fn site(self, site: char) -> Self {
        Self { site, ..self }
    }

    pub fn exporter(self, exporter: Exporter) -> Self {
        Self { exporter, ..self }
    }

    pub fn servers(mut self, clock: impl Fn(f64) -> f64 + 'static, root_distance: f64) -> Self {
        self.servers = Some((Box::new(clock), root_distance));
        self
    }

    pub fn probing(mut self, peers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.peers = Some(peers.into_iter().map(Into::into).collect());
        self
    }

    /// The exporter's vote names this host whenever it is over budget.
    pub fn outlier(mut self) -> Self {
        self.outlier = true;
        self
    }

    pub fn suffers(mut self, outage: Outage, seconds: Range<u32>) -> Self {
        self.outages.push((outage, seconds));
        self
    }

    fn is(&self, outage: Outage, time: u32) -> bool {
        (self.outages.iter()).any(|(kind, seconds)| *kind == outage && seconds.contains(&time))
    }

    fn at(&self, time: u32) -> f64 {
        (self.clock)(time.into())
    }

    fn lists(&self, other: &Self) -> bool {
        (self.peers.as_ref()).is_none_or(|it| it.contains(&other.name))
    }
}

/// The delay from a site to a later one and back, at each moment; `None` while the link is cut.
pub type Link = fn(u32) -> Option<[f64; 2]>;

pub struct World {
    pub hosts: Vec<Host>,
    pub link: Link,
    /// Whether each site is declared as a zone.
    pub zoned: bool,
}

#[derive(Clone, Copy, Default)]
struct Reading {
    skew: f64,
    error: f64,
}

impl Reading {
    fn low(self) -> f64 {
        self.skew - self.error
    }

    fn high(self) -> f64 {
        self.skew + self.error
    }

    fn state(self) -> &'static str {
        if self.skew.abs() + self.error <= BUDGET {
            "within"
        } else if self.skew.abs() - self.error > BUDGET {
            "over"
        } else {
            "unknown"
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// The lower and upper bound on the spread of these readings and the reader's own clock.
fn spread(readings: impl Iterator<Item = Reading>) -> [f64; 2] {
    let readings: Vec<_> = readings.collect();
    let most = |end: fn(Reading) -> f64| readings.iter().fold(0.0, |most, &it| end(it).max(most));
    [
        most(Reading::low) + most(|it| -it.high()),
        most(Reading::high) + most(|it| -it.low()),
    ]
}

/// Values by metric and labels.
pub type Samples = BTreeMap<(String, String), f64>;

/// One host's exporter at one moment.
pub struct View<'a> {
    pub world: &'a World,
    pub host: &'a Host,
    pub time: u32,
}

impl View<'_> {
    pub fn scrape(&self) -> Samples {
        let up = |value| Samples::from([(("up".into(), String::new()), value)]);
        if self.host.is(Outage::Untargeted, self.time) {
            return Samples::new();
        } else if self.host.is(Outage::Dead, self.time) {
            return up(0.0);
        }
        let mut samples = up(1.0);
        let mut add = |metric: &str, labels: &str, value: f64| {
            let key = (format!("clockskew_{metric}"), labels.to_owned());
            *samples.entry(key).or_default() += value;
        };
        self.released(&mut add);
        self.steps(&mut add);
        self.tier(&mut add);
        if self.host.exporter != Exporter::Old {
            self.verdicts(&mut add);
            self.references(&mut add);
            self.zones(&mut add);
        }
        samples
    }

    fn peers(&self) -> impl Iterator<Item = &Host> {
        let hosts = self.world.hosts.iter();
        let listed = hosts.filter(|it| self.host.lists(it) && !it.is(Outage::Unlisted, self.time));
        listed.filter(|it| it.name != self.host.name)
    }

    fn read(&self, peer: &Host, time: u32) -> Option<Reading> {
        let is_silent = |host: &Host| host.is(Outage::Dead, time) || host.is(Outage::CutOff, time);
        if is_silent(peer) || is_silent(self.host) {
            return None;
        }
        let [out, back] = match peer.site == self.host.site {
            true => [NEAR_ERROR; 2],
            false => (self.world.link)(time)?,
        };
        let direction = f64::from(peer.site.cmp(&self.host.site) as i8);
        Some(Reading {
            skew: peer.at(time) - self.host.at(time) + direction * (out - back) / 2.0,
            error: out.midpoint(back),
        })
    }

    fn readings(&self, time: u32) -> impl Iterator<Item = Reading> {
        self.peers().filter_map(move |peer| self.read(peer, time))
    }

    fn site_median(&self, site: char) -> f64 {
        let hosts = self.world.hosts.iter().filter(|it| it.site == site);
        median(hosts.map(|it| it.at(self.time)))
    }

    fn in_zone(&self, peer: &Host) -> bool {
        !self.world.zoned || peer.site == self.host.site
    }

    fn zone_label(&self) -> String {
        match self.world.zoned {
            true => format!("clock_zone=\"{}\",", self.host.site),
            false => String::new(),
        }
    }

    fn margin(&self, peer: &Host) -> Option<f64> {
        let now = self.read(peer, self.time)?;
        let history = (0..self.time).filter_map(|time| self.read(peer, time));
        let lowest = history.fold(now.error, |lowest, it| it.error.min(lowest));
        Some(now.high().min(-now.low()) - 2.0 * (now.error - lowest))
    }

    fn named(&self) -> bool {
        let is_accused = self.readings(self.time).any(|it| it.state() == "over");
        self.host.outlier && self.host.at(self.time).abs() > BUDGET && is_accused
    }

    fn released(&self, add: &mut impl FnMut(&str, &str, f64)) {
        let time = self.time;
        for state in ["within", "over", "unknown", "down"] {
            add("peers", &format!("state={state:?}"), 0.0);
        }
        for peer in self.peers() {
            let (label, reading) = (format!("peer={:?}", peer.name), self.read(peer, time));
            let state = reading.map_or("down", Reading::state);
            add("peers", &format!("state={state:?}"), 1.0);
            match reading {
                None => {
                    add("peer_up", &label, 0.0);
                    add(
                        "peer_down_info",
                        &format!("{label},reason=\"timeout\""),
                        1.0,
                    );
                }
                Some(_) if self.host.exporter == Exporter::Lean => {}
                Some(Reading { skew, error }) => {
                    add("peer_up", &label, 1.0);
                    add("peer_info", &format!("{label},id={:?}", peer.name), 1.0);
                    add("relative_skew_seconds", &label, skew);
                    add("relative_skew_error_seconds", &label, error);
                }
            }
        }

        let [lower, upper] = spread(self.readings(time));
        let last_minute = time.saturating_sub(60)..=time;
        let peak = last_minute.fold(0.0, |peak, time| spread(self.readings(time))[0].max(peak));
        let offset = self.host.at(time) - self.site_median(self.host.site);
        add("budget_seconds", "", BUDGET);
        add("node_info", &format!("id={:?}", self.host.name), 1.0);
        add("node_offset_seconds", "", offset);
        add("node_offset_error_seconds", "", NEAR_ERROR);
        add("node_outlier", "", self.named().into());
        add("offset_spread_lower_bound_seconds", "", lower);
        add("offset_spread_upper_bound_seconds", "", upper);
        add("offset_spread_peak_seconds", "", peak);
    }

    fn steps(&self, add: &mut impl FnMut(&str, &str, f64)) {
        let now = f64::from(self.time);
        let step = self.host.stepped.filter(|&(second, _)| now >= second);
        add("clock_steps_total", "", step.is_some().into());
        if let Some((second, size)) = step {
            let lead = (second - size - now).max(0.0);
            add("clock_last_step_seconds", "", size);
            add("future_timestamp_seconds", r#"cause="step_back""#, lead);
        }
    }

    fn tier(&self, add: &mut impl FnMut(&str, &str, f64)) {
        let Some((servers, root_distance)) = &self.host.servers else {
            return;
        };
        // All hosts poll in step, so that no host is sharp while another is blurred.
        let age = self.time % NTP_INTERVAL;
        let polled = self.time - age;
        let reading = self.host.at(polled) - servers(polled.into());
        let offset = self.site_median(self.host.site) - self.host.at(self.time) + reading;
        let error = root_distance + NEAR_ERROR + AGEING * f64::from(age);
        add("ntp_cluster_offset_seconds", "", offset);
        add("ntp_cluster_offset_error_seconds", "", error);
        if self.world.zoned && self.host.exporter != Exporter::Old {
            let zone = self.zone_label();
            add(
                "zone_tier_offset_lower_bound_seconds",
                &zone,
                offset - error,
            );
            add(
                "zone_tier_offset_upper_bound_seconds",
                &zone,
                offset + error,
            );
        }
    }

    fn verdicts(&self, add: &mut impl FnMut(&str, &str, f64)) {
        for scope in ["cluster", "zone", "ordering"] {
            let judged = |peer: &&Host| scope != "zone" || self.in_zone(peer);
            let peers: Vec<_> = self.peers().filter(judged).collect();
            let read = |peer: &&Host| self.read(peer, self.time);
            let good = |peer: &&Host| {
                let ordered = !self.in_zone(peer) && self.margin(peer).is_some_and(|it| it > 0.0);
                read(peer).map(Reading::state) == Some("within") || scope == "ordering" && ordered
            };
            let code = match spread(peers.iter().filter_map(read)) {
                [lower, _] if lower > BUDGET => 2.0,
                _ => f64::from(peers.is_empty() || !peers.iter().all(good)),
            };
            add("verdict_code", &format!("scope={scope:?}"), code);
        }
        if self.named() {
            add("node_outlier_offset_seconds", "", self.host.at(self.time));
        }
    }

    fn references(&self, add: &mut impl FnMut(&str, &str, f64)) {
        let listed = || self.world.hosts.iter().filter(|it| self.host.lists(it));
        let near = |peer: &&Host| {
            self.read(peer, self.time)
                .is_some_and(|it| it.error < BUDGET)
        };
        let own = listed().filter(near).filter(|it| self.in_zone(it));
        let chosen = (listed().filter(near).take(REFERENCES)).chain(own.take(REFERENCES));
        let chosen: BTreeMap<_, _> = chosen.map(|it| (&it.name, it)).collect();
        for (name, reference) in chosen {
            let history = self.time.saturating_sub(HISTORY)..=self.time;
            let (mut low, mut high) = (f64::MAX, f64::MIN);
            for reading in history.filter_map(|time| self.read(reference, time)) {
                (low, high) = (low.min(-reading.high()), high.max(-reading.low()));
            }
            if *name == self.host.name {
                (low, high) = (0.0, 0.0);
            }
            let labels = format!("{}id={name:?}", self.zone_label());
            add("reference_offset_lower_bound_seconds", &labels, low);
            add("reference_offset_upper_bound_seconds", &labels, high);
        }
    }

    fn zones(&self, add: &mut impl FnMut(&str, &str, f64)) {
        if !self.world.zoned {
            return;
        }
        add("zone_info", &self.zone_label(), 1.0);
        let mut zones = BTreeMap::<_, Vec<_>>::new();
        for peer in self.peers().filter(|it| !self.in_zone(it)) {
            if let Some(measured) = self.read(peer, self.time).zip(self.margin(peer)) {
                zones.entry(peer.site).or_default().push(measured);
            }
        }
        let own = self.host.at(self.time) - self.site_median(self.host.site);
        for (site, peers) in zones {
            let margin = peers.iter().fold(f64::MAX, |least, it| it.1.min(least));
            let (skew, error) = (median(peers.iter().map(|it| it.0.skew)), peers[0].0.error);
            let peer_zone = format!("peer_zone=\"{site}\"");
            let pair = format!("{}{peer_zone}", self.zone_label());
            add("order_margin_seconds", &peer_zone, margin);
            add("zone_skew_seconds", &pair, skew + own);
            add("zone_skew_error_seconds", &pair, error + NEAR_ERROR);
            add("zone_round_trip_seconds", &pair, 2.0 * error);
        }
    }
}
