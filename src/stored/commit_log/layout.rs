//! The little that is needed of a table's schema: how long its values are, and how its rows sort.

use std::cmp::Ordering;
use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::bytes::{Bytes, Malformed};
use super::order::Order;

const VARIABLE: [&str; 13] = [
    "ascii", "blob", "counter", "date", "decimal", "duration", "inet", "smallint", "text", "time",
    "tinyint", "varchar", "varint",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Fixed(usize),
    /// Each value has its length before it, as even some types of one size do.
    Variable,
}

impl Width {
    #[inline]
    pub fn read<'a>(self, bytes: &mut Bytes<'a>) -> Result<&'a [u8], Malformed> {
        match self {
            Self::Fixed(length) => bytes.take(length),
            Self::Variable => bytes.with_length(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Simple(Width),
    /// A collection or user-defined type that is not frozen, with a cell for each element.
    Complex,
}

impl Shape {
    /// Of a type as `system_schema` spells it. `None` if it is not known.
    fn of(cql_type: &str) -> Option<Self> {
        let (mut element, mut copies) = (cql_type, 1_usize);
        while let Some(inner) = element.strip_prefix("vector<") {
            let (inner, dimension) = inner.strip_suffix('>')?.rsplit_once(',')?;
            copies = copies.checked_mul(dimension.trim().parse().ok()?)?;
            element = inner;
        }
        Some(match Self::of_element(element)? {
            Self::Simple(Width::Fixed(one)) => Self::Simple(Width::Fixed(one.checked_mul(copies)?)),
            shape if element == cql_type => shape,
            _ => Self::Simple(Width::Variable),
        })
    }

    fn of_element(cql_type: &str) -> Option<Self> {
        let is_word = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let width = match cql_type.split('<').next()? {
            "empty" => Width::Fixed(0),
            "boolean" => Width::Fixed(1),
            "int" | "float" => Width::Fixed(4),
            "bigint" | "double" | "timestamp" => Width::Fixed(8),
            "uuid" | "timeuuid" => Width::Fixed(16),
            "'org.apache.cassandra.db.marshal.DateType'" => Width::Fixed(8),
            "'org.apache.cassandra.db.marshal.LexicalUUIDType'" => Width::Fixed(16),
            "frozen" | "tuple" if cql_type.ends_with('>') => Width::Variable,
            name if VARIABLE.contains(&name) => Width::Variable,
            "list" | "set" | "map" => return Some(Self::Complex),
            // The name of a user-defined type.
            _ => return (cql_type.starts_with('"') || is_word(cql_type)).then_some(Self::Complex),
        };
        Some(Self::Simple(width))
    }
}

/// A type that is not known is `None`, and no update that uses it is decoded.
#[derive(Clone, Debug)]
pub struct Layout {
    clustering: Option<Vec<Width>>,
    order: Vec<Order>,
    columns: HashMap<Vec<u8>, Option<Shape>, RandomState>,
    has_counters: bool,
}

impl Layout {
    /// From the types of the clustering columns in order, and the names and types of the regular,
    /// static and dropped columns. Of two columns with one name, the later counts.
    pub fn new<'a>(
        clustering: impl IntoIterator<Item = &'a str>,
        columns: impl IntoIterator<Item = (&'a [u8], &'a str)>,
    ) -> Self {
        let width = |cql_type| match Shape::of(cql_type)? {
            Shape::Simple(width) => Some(width),
            Shape::Complex => None,
        };
        let column = |(name, cql_type): (&[u8], _)| (name.to_vec(), Shape::of(cql_type));
        let (clustering, columns) = (Vec::from_iter(clustering), Vec::from_iter(columns));
        Self {
            order: clustering.iter().copied().map(Order::of).collect(),
            clustering: clustering.into_iter().map(width).collect(),
            has_counters: columns.iter().any(|&(_, cql_type)| cql_type == "counter"),
            columns: columns.into_iter().map(column).collect(),
        }
    }

    /// Says of each clustering column whether it is `DESC`.
    pub fn descending(mut self, columns: impl IntoIterator<Item = bool>) -> Self {
        (self.order.iter_mut().zip(columns)).for_each(|(order, is)| order.descending = is);
        self
    }

    pub fn has_counters(&self) -> bool {
        self.has_counters
    }

    /// How two rows or bounds are stored, going by the columns that both have, if that is known.
    pub fn compare<'a>(
        &self,
        pairs: impl Iterator<Item = (Option<&'a [u8]>, Option<&'a [u8]>)>,
    ) -> Option<Ordering> {
        let mut columns = self.order.iter().zip(pairs);
        match columns.find(|(_, (left, right))| left != right) {
            Some((order, (left, right))) => order.compare(left?, right?),
            None => Some(Ordering::Equal),
        }
    }

    pub(super) fn clustering(&self) -> Result<&[Width], Malformed> {
        self.clustering.as_deref().ok_or(Malformed)
    }

    pub(super) fn column_count(&self) -> usize {
        self.columns.len()
    }

    pub(super) fn shape(&self, column: &[u8]) -> Result<Shape, Malformed> {
        self.columns.get(column).copied().flatten().ok_or(Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_gives_its_shape_or_none() {
        let fixed = |length| Some(Shape::Simple(Width::Fixed(length)));
        let variable = Some(Shape::Simple(Width::Variable));
        for (cql_type, shape) in [
            ("int", fixed(4)),
            ("smallint", variable),
            ("vector<vector<double, 2>, 3>", fixed(48)),
            ("vector<date, 2>", variable),
            ("vector<frozen<map<int, int>>, 2>", variable),
            ("vector<address, 2>", variable),
            ("frozen<list<int>>", variable),
            ("map<int, frozen<set<int>>>", Some(Shape::Complex)),
            ("address", Some(Shape::Complex)),
            ("\"int<\"", Some(Shape::Complex)),
            ("'org.apache.cassandra.db.marshal.DateType'", fixed(8)),
            ("'com.example.Custom'", None),
            ("vector<'com.example.Custom', 2>", None),
            ("vector<uuid, 18446744073709551615>", None),
            ("matrix<int>", None),
        ] {
            assert_eq!(Shape::of(cql_type), shape, "{cql_type}");
        }
    }
}
