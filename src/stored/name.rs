//! Names of tables and columns as the configuration spells them, and as queries must.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

use crate::model::TableName;

#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub struct NameError(&'static str);

impl TableName {
    pub(super) fn quoted(&self) -> String {
        format!("{}.{}", quote(&self.keyspace), quote(&self.table))
    }
}

impl<'de> Deserialize<'de> for TableName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match split(&String::deserialize(deserializer)?).as_deref() {
            Some([keyspace, table]) => Ok(Self::new(keyspace, table)),
            _ => Err(de::Error::custom(NameError("\"keyspace.table\""))),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ColumnName {
    pub table: TableName,
    pub column: String,
}

impl TryFrom<String> for ColumnName {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        let (table, column) = match split(&text).as_deref() {
            Some([schema, table, column]) => (TableName::new(schema, table), column.clone()),
            Some([table, column]) => (TableName::new("public", table), column.clone()),
            _ => return Err(NameError("\"table.column\" or \"schema.table.column\"")),
        };
        Ok(Self { table, column })
    }
}

impl fmt::Display for ColumnName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.table, self.column)
    }
}

/// `keyspace.table`, where either part may hold wildcards.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct TablePattern {
    keyspace: glob::Pattern,
    table: glob::Pattern,
}

impl TablePattern {
    pub fn matches(&self, name: &TableName) -> bool {
        self.keyspace.matches(&name.keyspace) && self.table.matches(&name.table)
    }
}

impl FromStr for TablePattern {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let parse = || {
            let [keyspace, table] = split(text)?.try_into().ok()?;
            Some(Self {
                keyspace: glob::Pattern::new(&keyspace).ok()?,
                table: glob::Pattern::new(&table).ok()?,
            })
        };
        parse().ok_or(NameError("\"keyspace.table\" or \"keyspace.*\""))
    }
}

impl TryFrom<String> for TablePattern {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        text.parse()
    }
}

/// The `database` label of a connection.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct ConnectionName(String);

impl ConnectionName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ConnectionName {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        match text.trim() {
            "" => Err(NameError("a name that is not empty")),
            name => Ok(Self(name.to_owned())),
        }
    }
}

/// An identifier for CQL or SQL, which share the rule.
pub fn quote(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

/// Splits at the dots outside double quotes, and undoes [`quote`].
fn split(text: &str) -> Option<Vec<String>> {
    let mut quoted = false;
    let parts = text.split(|character| {
        quoted ^= character == '"';
        character == '.' && !quoted
    });
    let parts: Option<_> = parts.map(|part| unquote(part.trim())).collect();
    parts.filter(|_| !quoted)
}

fn unquote(part: &str) -> Option<String> {
    let name = match part.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"')?.replace("\"\"", "\""),
        None => part.to_owned(),
    };
    Some(name).filter(|name| !name.is_empty() && !name.contains('\0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(text: &str) -> Option<String> {
        let name = ColumnName::try_from(text.to_owned()).ok()?;
        Some(format!("{} {}", name.table.quoted(), quote(&name.column)))
    }

    #[test]
    fn names_reach_queries_quoted_however_they_were_typed() {
        for (typed, quoted) in [
            ("orders.at", r#""public"."orders" "at""#),
            (" shop.Orders.createdAt ", r#""shop"."Orders" "createdAt""#),
            (r#""a.b"."c""d; --".e"#, r#""a.b"."c""d; --" "e""#),
        ] {
            assert_eq!(column(typed).unwrap(), quoted);
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        for typed in ["", "orders", "a..b", "a.b.c.d", "\"a.b", "a.b\"", "a.\0"] {
            assert_eq!(column(typed), None, "{typed}");
        }
    }

    #[test]
    fn a_pattern_matches_whole_names() {
        let matches = |pattern: &str| {
            let pattern: TablePattern = pattern.parse().unwrap();
            pattern.matches(&TableName::new("shop", "orders"))
        };
        assert!(matches("shop.orders") && matches("shop.*") && matches("*.ord*"));
        assert!(!matches("shop.order") && !matches("sho.*"));
        assert!("shop".parse::<TablePattern>().is_err());
    }
}
