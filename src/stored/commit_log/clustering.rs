//! The values of a row's clustering columns, or of the first few in the bound of a range.

use super::bytes::{Bytes, Malformed};
use super::layout::Width;

/// Each group of values starts with two bits for each: empty, and null.
const GROUP: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clustering<'a> {
    encoded: &'a [u8],
    widths: &'a [Width],
}

impl<'a> Clustering<'a> {
    pub(super) fn read(bytes: &mut Bytes<'a>, widths: &'a [Width]) -> Result<Self, Malformed> {
        let (start, mut bits) = (*bytes, 0);
        for column in widths.iter().enumerate() {
            value(bytes, &mut bits, column)?;
        }
        let encoded = bytes.since(start);
        Ok(Self { encoded, widths })
    }

    /// The same for every write to a row, so it can be hashed as the row's identity.
    pub fn as_bytes(self) -> &'a [u8] {
        self.encoded
    }

    /// `None` is null.
    pub fn values(self) -> impl Iterator<Item = Option<&'a [u8]>> {
        let (mut bytes, mut bits) = (Bytes(self.encoded), 0);
        let columns = self.widths.iter().enumerate();
        columns.map_while(move |column| value(&mut bytes, &mut bits, column).ok())
    }
}

fn value<'a>(
    bytes: &mut Bytes<'a>,
    bits: &mut u64,
    (index, width): (usize, &Width),
) -> Result<Option<&'a [u8]>, Malformed> {
    if index % GROUP == 0 {
        *bits = bytes.vint()?;
    }
    match *bits >> (index % GROUP * 2) & 0b11 {
        0b00 => width.read(bytes).map(Some),
        0b01 => Ok(Some(&[])),
        _ => Ok(None),
    }
}
