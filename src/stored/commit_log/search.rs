//! Finds the later updates of a mutation when an earlier one cannot be decoded to its end.
//!
//! Updates carry no length, but all have the same key. So each place where that key stands before
//! possible flags may be one. A value can look the same, so only a count that equals the declared
//! one settles it.

use memchr::memmem::Finder;

use super::bytes::Bytes;
use super::catalog::Catalog;
use super::head::{Head, are_flags};
use super::header::Version;
use crate::model::TableId;

const ID_BYTES: usize = 16;
const LONGEST_VINT: usize = 9;
/// Bounds the work on an entry that repeats its key over and over.
const MAX_MATCHES: usize = 4_096;

/// Where each of the `count` updates after this one starts, if that is certain.
pub fn later_updates<'a>(
    head: &Head<'a>,
    count: usize,
    version: Version,
    catalog: &Catalog,
) -> Option<Vec<Bytes<'a>>> {
    let (rest, key) = (head.rest.0, head.encoded_key);
    let epoch_lengths = match version.has_epochs() {
        true => 1..=LONGEST_VINT,
        false => 0..=0,
    };
    // The update and its table, if its key is at this offset and its epoch has this length.
    let update = |at_key: usize, epoch_bytes: usize| {
        let start = Bytes(&rest[at_key.checked_sub(ID_BYTES + epoch_bytes)?..]);
        let mut bytes = start;
        let table = TableId(u128::from_be_bytes(bytes.array().ok()?));
        let fits =
            epoch_bytes == 0 || bytes.byte().ok()?.leading_ones() as usize == epoch_bytes - 1;
        fits.then_some((start, table))
    };

    let (finder, mut from) = (Finder::new(key), 0);
    let (mut places, mut named) = (Vec::new(), Vec::new());
    for _ in 0..MAX_MATCHES {
        let Some(found) = finder.find(&rest[from..]) else {
            let places = (places.len() == count).then(|| places.into_iter().collect());
            return places.flatten().or((named.len() == count).then_some(named));
        };
        let at_key = from + found;
        from = at_key + 1;
        let flags = rest.get(at_key + key.len());
        if at_key >= ID_BYTES && flags.is_some_and(|&flags| are_flags(flags)) {
            let mut readings = (epoch_lengths.clone()).filter_map(|length| update(at_key, length));
            let known = readings.find(|(_, table)| catalog.names.contains_key(table));
            named.extend(known.map(|(start, _)| start));
            // Nothing else shows where an unknown id ends and its epoch starts.
            let reading = known.or_else(|| update(at_key, head.epoch_bytes));
            places.push(reading.map(|(start, _)| start));
        }
    }
    None
}
