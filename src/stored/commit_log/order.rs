//! How the values of a clustering column sort, which says what a deleted range covers.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub struct Order {
    sort: Option<Sort>,
    pub descending: bool,
}

#[derive(Clone, Copy, Debug)]
enum Sort {
    Bytes,
    Integer,
    Float,
    Uuid,
}

impl Order {
    pub fn of(cql_type: &str) -> Self {
        let sort = match cql_type {
            "ascii" | "blob" | "boolean" | "date" | "inet" | "text" | "time" => Some(Sort::Bytes),
            "bigint" | "int" | "smallint" | "timestamp" | "tinyint" | "varint" => {
                Some(Sort::Integer)
            }
            "double" | "float" => Some(Sort::Float),
            "timeuuid" | "uuid" => Some(Sort::Uuid),
            _ => None,
        };
        Self {
            sort,
            descending: false,
        }
    }

    /// Of two values that differ. `None` where the rules are not known here, as for empty values.
    pub fn compare(self, left: &[u8], right: &[u8]) -> Option<Ordering> {
        let ascending = match self.sort? {
            _ if left.is_empty() || right.is_empty() => return None,
            Sort::Bytes => left.cmp(right),
            Sort::Integer => integer(left)?.cmp(&integer(right)?),
            Sort::Float => float(left)?.partial_cmp(&float(right)?)?,
            Sort::Uuid => uuid(left)?.cmp(&uuid(right)?),
        };
        match ascending {
            Ordering::Equal => None,
            _ if self.descending => Some(ascending.reverse()),
            _ => Some(ascending),
        }
    }
}

fn integer(bytes: &[u8]) -> Option<i128> {
    let (first, rest) = bytes.split_first().filter(|_| bytes.len() <= 16)?;
    let append = |value, &byte| value << 8 | i128::from(byte);
    Some(rest.iter().fold(first.cast_signed().into(), append))
}

fn float(bytes: &[u8]) -> Option<f64> {
    let single = bytes.try_into().map(|it| f32::from_be_bytes(it).into());
    single.or(bytes.try_into().map(f64::from_be_bytes)).ok()
}

/// The version, and then the time for version 1 or else the first half.
fn uuid(bytes: &[u8]) -> Option<(u64, u64)> {
    let half = u64::from_be_bytes(*bytes.first_chunk()?);
    let time = (half & 0xfff) << 48 | (half >> 16 & 0xffff) << 32 | half >> 32;
    let version = half >> 12 & 0xf;
    Some((version, if version == 1 { time } else { half }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_sort_by_their_type_and_not_by_their_bytes() {
        let uuid = |half: u64| [half.to_be_bytes(), [0x80; 8]].concat();
        for (cql_type, low, high) in [
            ("text", b"ab".to_vec(), b"b".to_vec()),
            (
                "int",
                (-1_i32).to_be_bytes().into(),
                1_i32.to_be_bytes().into(),
            ),
            ("varint", vec![0x7f], vec![0, 0x80]),
            (
                "float",
                (-2_f32).to_be_bytes().into(),
                (-1_f32).to_be_bytes().into(),
            ),
            (
                "double",
                (-2_f64).to_be_bytes().into(),
                0_f64.to_be_bytes().into(),
            ),
            ("timeuuid", uuid(0xffff_ffff_0000_1000), uuid(0x0001_1000)),
            ("uuid", uuid(0xffff_ffff_ffff_1fff), uuid(0x4000)),
        ] {
            let mut order = Order::of(cql_type);
            assert_eq!(
                order.compare(&low, &high),
                Some(Ordering::Less),
                "{cql_type}"
            );
            assert_eq!(order.compare(&[], &high), None);
            order.descending = true;
            assert_eq!(order.compare(&low, &high), Some(Ordering::Greater));
        }
        assert_eq!(Order::of("decimal").compare(&[1], &[2]), None);
    }
}
