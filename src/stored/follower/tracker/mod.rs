//! Finds the future writes, the lost ones and the gaps among a log's entries. It has no I/O, and
//! its memory is fixed.

mod history;
mod memory;
mod ranges;
mod sampling;
mod sighting;
mod table;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use self::history::{Arrival, History};
use self::table::{TABLE_BYTES, Table};
use super::entry::Entry;
use super::settings::Allowance;
use crate::model::{
    Followed, LASTING_LEAD, Missed, Newest, PartitionWrite, ScanFailure, ScanReason, Sight,
    TableId, TableName, Timestamp, UpdateState, Yardstick,
};
use crate::skew::{Nanos, Uptime};
use crate::stored::TablePattern;
use crate::stored::commit_log::{Catalog, Change, Layout, Reading, Update, decode};

/// The most tables that are reported.
const MAX_LISTED: usize = 100;
const MAX_KEY_BYTES: usize = 48;
/// Sampling leaves room for this long's cells, so that hardly any goes in half the time.
const HORIZON: Nanos = Nanos::from_secs(20);
/// A change of the schema is logged before it is applied, and often comes with others.
const SCHEMA_DELAY: Nanos = Nanos::from_secs(1);
/// How long an update that the schema does not fit leaves a doubt.
const MISFIT_DOUBT: Nanos = Nanos::from_secs(300);

const SCHEMA_KEYSPACE: &str = "system_schema";
/// A future write matters in these, but their timestamps do not tell the time.
const SYSTEM_KEYSPACES: [&str; 2] = [SCHEMA_KEYSPACE, "system_auth"];
/// `system.local`, where a `TRUNCATE` leaves its table's id in a map.
const LOCAL: TableId = TableId(0x7ad54392_bcdd_35a6_8417_4e047860b377);
const TRUNCATED_AT: &[u8] = b"truncated_at";

pub struct Tracker {
    exclude: Vec<TablePattern>,
    show_keys: bool,
    catalog: Arc<Catalog>,
    excluded: HashSet<TableId>,
    tables: HashMap<TableId, Table>,
    max_tables: usize,
    history: History,
    sight: Sight,
    last_tick: Option<Uptime>,
    /// The tables that the catalog has been refreshed for since the schema last changed.
    asked: HashSet<TableId>,
    refresh: Option<Uptime>,
    /// The last update that could not be read in full although there is a schema.
    misfit: Option<(Uptime, TableId)>,
    /// The tables whose updates are already counted, of an entry that is to come again.
    handled: Vec<TableId>,
}

impl Tracker {
    pub fn new(allowance: Allowance, exclude: Vec<TablePattern>, show_keys: bool) -> Self {
        Self {
            exclude,
            show_keys,
            catalog: Arc::default(),
            excluded: HashSet::new(),
            tables: HashMap::new(),
            max_tables: allowance.table_bytes() / TABLE_BYTES,
            history: History::new(allowance),
            sight: Sight::default(),
            last_tick: None,
            asked: HashSet::new(),
            refresh: None,
            misfit: None,
            handled: Vec::new(),
        }
    }

    pub fn handle_catalog(&mut self, mut catalog: Catalog) {
        self.sight.has_schema = !catalog.layouts.is_empty();
        let truncations = || Layout::new([], [(TRUNCATED_AT, "map<uuid, blob>")]);
        catalog.layouts.entry(LOCAL).or_insert_with(truncations);
        (catalog.names).insert(LOCAL, TableName::new("system", "local"));
        self.excluded = catalog.excluded(&self.exclude);
        self.tables.retain(|id, table| {
            if let Some(name) = catalog.names.get(id) {
                (table.name, table.has_overwrites) = (name.clone(), has_overwrites(&catalog, *id));
            }
            let was_dropped =
                self.catalog.layouts.contains_key(id) && !catalog.layouts.contains_key(id);
            !was_dropped && !self.excluded.contains(id)
        });
        self.catalog = Arc::new(catalog);
    }

    /// Breaks if a newer schema may show more of the entry, which must then be the next to come.
    /// That happens at most once for each table and change of the schema.
    pub fn handle_entry(&mut self, entry: Entry, yardstick: &Yardstick) -> ControlFlow<()> {
        let (catalog, mut flow) = (self.catalog.clone(), ControlFlow::Continue(()));
        let decoded = decode(entry.mutation, entry.version, &catalog, |update| {
            if self.handled.contains(&update.table) {
                return;
            }
            if self.asks_about(update, &entry) && self.sight.has_schema {
                flow = ControlFlow::Break(());
            } else {
                self.handle_update(update, &entry, &catalog, yardstick);
                if self.handled.len() < self.max_tables {
                    self.handled.push(update.table);
                }
            }
        });
        flow?;
        self.handled.clear();
        if decoded.is_err() {
            self.sight.missed.count(Missed::Undecoded);
        }
        ControlFlow::Continue(())
    }

    /// Call this a few times a second, with a new yardstick.
    pub fn handle_tick(&mut self, yardstick: &Yardstick, is_behind: bool) {
        (self.tables.values_mut()).for_each(|table| table.handle_tick(yardstick));
        if let Some(last) = self.last_tick.replace(yardstick.made) {
            let part = (yardstick.made - last).as_secs_f64() / HORIZON.as_secs_f64();
            let room = (self.history.scopes() as f64 * part) as u64;
            let shares = self.tables.values_mut().map(|table| &mut table.share);
            sampling::rebalance(shares.collect(), room, is_behind);
        }
    }

    pub fn has_schema(&self) -> bool {
        self.sight.has_schema
    }

    /// Why a future write could have been among the latest entries unseen.
    pub fn failure(&self, now: Uptime) -> Option<ScanFailure> {
        let (_, table) = (self.misfit).filter(|&(seen, _)| now - seen < MISFIT_DOUBT)?;
        let name = self.catalog.name_or_id(table);
        let message = format!("the schema does not fit the updates of {name} in the log");
        Some(ScanFailure::new(ScanReason::Schema, message))
    }

    /// When to load the catalog again.
    pub fn poll_refresh(&mut self) -> Option<Uptime> {
        self.refresh.take()
    }

    /// Each table's highest write that led by over a minute, and all else.
    pub fn report(&self, now: Uptime) -> (Vec<Newest>, Followed) {
        let mut tables: Vec<_> = self.tables.values().collect();
        // Two ids have one name if the table was created again and no schema says so.
        tables.sort_unstable_by_key(|&table| (&table.name, std::cmp::Reverse(table.written)));
        tables.dedup_by_key(|table| &table.name);
        tables.retain(|table| table.has_overwrites || table.has_findings());
        tables.sort_by_cached_key(|table| table.rank());
        let listed = tables.iter().take(MAX_LISTED);
        let followed = Followed {
            tables: listed.map(|table| table.report(now)).collect(),
            sight: Sight {
                omitted_tables: tables.len().saturating_sub(MAX_LISTED),
                ..self.sight.clone()
            },
        };
        (
            tables.iter().filter_map(|it| it.lasting()).collect(),
            followed,
        )
    }

    fn asks_about(&mut self, update: &Update, entry: &Entry) -> bool {
        let is_known = match self.sight.has_schema {
            true => update.reading == Reading::Whole,
            false => self.catalog.names.contains_key(&update.table),
        };
        let asks = !is_known
            && entry.unseen.is_some()
            && !self.excluded.contains(&update.table)
            && self.asked.len() < self.max_tables
            && self.asked.insert(update.table);
        if asks {
            self.refresh = Some(entry.seen);
        }
        asks
    }

    fn handle_update(
        &mut self,
        update: &Update,
        entry: &Entry,
        catalog: &Catalog,
        yardstick: &Yardstick,
    ) {
        if update.table == LOCAL {
            self.find_truncations(update, entry);
        }
        if self.excluded.contains(&update.table) {
            return self.sight.updates.count(UpdateState::Excluded);
        }
        self.sight.updates.count(update.reading.into());
        if update.reading != Reading::Whole && self.sight.has_schema {
            self.misfit = Some((entry.seen, update.table));
        }
        if entry.unseen.is_none() {
            self.sight.missed.count(Missed::Backlog);
        }
        let Some((timestamp, kind)) = update.newest() else {
            return;
        };
        let now = yardstick.latest_at(entry.seen);
        let lead = Some(timestamp.lead_over(now)).filter(|it| it.exceeds(yardstick.tolerance));
        let table = admit(
            &mut self.tables,
            self.max_tables,
            update.table,
            catalog,
            lead.is_some(),
        );
        let Some(table) = table else {
            return self.sight.missed.count(Missed::TooManyTables);
        };
        if entry.unseen.is_some() {
            table.written = entry.seen;
            if !table.has_overwrites && table.name.keyspace == SCHEMA_KEYSPACE {
                self.asked.clear();
                self.refresh.get_or_insert(entry.seen + SCHEMA_DELAY);
            }
        } else if lead.is_none() || entry.segment < table.truncated_in {
            return;
        }

        let partition = memory::hash((update.table, table.generation, update.key));
        let arrival = Arrival {
            partition,
            layout: table
                .ceiling
                .and_then(|_| catalog.layouts.get(&update.table)),
            is_sampled: table.share.has(partition),
            ceiling: table.ceiling,
            unseen: entry.unseen,
            seen: entry.seen,
            now,
            yardstick,
        };
        let example = |lead| {
            let write = PartitionWrite {
                token: catalog.token(update.key),
                key_hex: self.show_keys.then(|| key_hex(update.key)),
                kind,
                timestamp,
                lead,
            };
            (partition, write)
        };
        if let Some(lead) = lead {
            table.note_future(example(lead), entry.segment);
            if entry.unseen.is_some() {
                table.claim_future(lead, arrival.sighting(timestamp));
            }
        }
        // Outside the sample only future writes matter, and what they may still be shadowing.
        let is_recent = |ceiling: Timestamp| ceiling.lead_over(now).exceeds(-LASTING_LEAD);
        if !table.has_overwrites || !(arrival.is_sampled || table.ceiling.is_some_and(is_recent)) {
            return;
        }
        let outcome = self.history.handle(update, &arrival);
        table.share.used += outcome.scopes;
        if outcome.has_evicted {
            self.sight.missed.count(Missed::Forgotten);
        }
        if let Some((lead, winner)) = outcome.shadow {
            table.claim_shadowed(example(lead), winner, entry.seen);
        } else if arrival.is_sampled {
            table.late += u64::from(outcome.is_superseded);
            if let Some(gap) = outcome.gap.filter(|_| update.reading == Reading::Whole) {
                table.gaps.add(gap);
            }
        }
    }

    fn find_truncations(&mut self, update: &Update, entry: &Entry) {
        update.writes(|write| {
            if let Change::Cell {
                column: TRUNCATED_AT,
                path: Some(id),
                deleted: false,
                ..
            } = write.change
                && let Ok(id) = id.try_into().map(|id| TableId(u128::from_be_bytes(id)))
                && !self.excluded.contains(&id)
                && let Some(table) =
                    admit(&mut self.tables, self.max_tables, id, &self.catalog, false)
            {
                table.truncate(entry.segment);
            }
        });
    }
}

/// Where there is no room, a table with a future write takes the place of one without.
fn admit<'a>(
    tables: &'a mut HashMap<TableId, Table>,
    most: usize,
    id: TableId,
    catalog: &Catalog,
    is_future: bool,
) -> Option<&'a mut Table> {
    if tables.len() >= most && !tables.contains_key(&id) {
        let mut others = is_future.then(|| tables.iter())?;
        let (&quiet, _) = others.find(|(_, table)| !table.has_findings())?;
        tables.remove(&quiet);
    }
    let new = || Table::new(catalog.name_or_id(id), has_overwrites(catalog, id));
    Some(tables.entry(id).or_insert_with(new))
}

/// Counters merge, and a view repeats the writes of its table.
fn has_overwrites(catalog: &Catalog, id: TableId) -> bool {
    let is_system = |name: &TableName| SYSTEM_KEYSPACES.contains(&&*name.keyspace);
    !(catalog.views.contains(&id)
        || catalog.layouts.get(&id).is_some_and(Layout::has_counters)
        || catalog.names.get(&id).is_some_and(is_system))
}

fn key_hex(key: &[u8]) -> String {
    let digits = key
        .iter()
        .take(MAX_KEY_BYTES)
        .map(|byte| format!("{byte:02x}"));
    digits
        .chain((key.len() > MAX_KEY_BYTES).then(|| "…".into()))
        .collect()
}
