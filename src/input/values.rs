//! Values that validate themselves while they are read, so that a fault has a line and a key.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Unexpected, Visitor};

use crate::model::{NTP_PORT, Target};
use crate::skew::Nanos;

/// Deserialises a string, without the spaces around it, through `parse`. `expected` describes the
/// value to someone who wrote another type.
pub fn from_text<'de, D: Deserializer<'de>, T, E: Display>(
    deserializer: D,
    expected: &'static str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, D::Error> {
    struct Text<F>(&'static str, F);

    impl<T, E: Display, F: FnOnce(&str) -> Result<T, E>> Visitor<'_> for Text<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<F2: de::Error>(self, text: &str) -> Result<T, F2> {
            (self.1)(text.trim()).map_err(F2::custom)
        }
    }

    deserializer.deserialize_str(Text(expected, parse))
}

const DURATION: &str = r#"a duration with a unit, such as "5ms", "500us" or "30s""#;

/// A duration above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period(pub Nanos);

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().parse() {
            Ok(duration) if duration > Nanos::ZERO => Ok(Self(duration)),
            Ok(_) => Err("expected a duration above zero".into()),
            Err(error) => Err(format!("{error}")),
        }
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, DURATION, str::parse)
    }
}

/// How often something repeats: never so often that it becomes a busy loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace(pub Nanos);

impl<'de> Deserialize<'de> for Pace {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const SHORTEST: Nanos = Nanos::from_millis(10);
        from_text(deserializer, DURATION, |text| match text.parse()? {
            Period(period) if period >= SHORTEST => Ok(Self(period)),
            _ => Err(format!("expected a duration of at least {SHORTEST}")),
        })
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy)]
pub struct Number<const MIN: usize, const MAX: usize>(pub usize);

pub type Port = Number<1, { u16::MAX as usize }>;
pub type KeyId = Number<1, { u32::MAX as usize }>;

impl<'de, const MIN: usize, const MAX: usize> Deserialize<'de> for Number<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bounded<const MIN: usize, const MAX: usize>;

        impl<const MIN: usize, const MAX: usize> Visitor<'_> for Bounded<MIN, MAX> {
            type Value = usize;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a whole number from {MIN} to {MAX}")
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<usize, E> {
                let valid = number.try_into().ok().filter(|n| (MIN..=MAX).contains(n));
                valid.ok_or_else(|| E::invalid_value(Unexpected::Signed(number), &self))
            }

            // Templates often quote every value.
            fn visit_str<E: de::Error>(self, text: &str) -> Result<usize, E> {
                match text.trim().parse() {
                    Ok(number) => self.visit_i64(number),
                    Err(_) => Err(E::invalid_value(Unexpected::Str(text), &self)),
                }
            }
        }

        deserializer.deserialize_any(Bounded::<MIN, MAX>).map(Self)
    }
}

/// A list of at most `MAX` entries, refused as soon as it has more.
pub struct List<T, const MAX: usize>(pub Vec<T>);

impl<T, const MAX: usize> List<T, MAX> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> impl Iterator<Item = U> {
        self.0.into_iter().map(convert)
    }
}

impl<T, const MAX: usize> Default for List<T, MAX> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for List<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Visitor<'de> for List<T, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list in square brackets")
    }

    fn visit_map<A: MapAccess<'de>>(self, _: A) -> Result<Self, A::Error> {
        let problem = "expected a list, or tables with their name in double brackets";
        Err(de::Error::custom(problem))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            if self.0.len() == MAX {
                let problem = format!("expected at most {MAX} entries");
                return Err(de::Error::custom(problem));
            }
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A section. On its own, a derived struct would also read a list, field by field.
#[derive(Default)]
pub struct Table<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Keys<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table, with its name in single brackets")
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table))
            }
        }

        deserializer.deserialize_map(Keys(PhantomData)).map(Self)
    }
}

/// A list entry that is either a table, or a string that stands for the table's main key.
pub struct Entry<T>(pub T);

pub trait Shorthand: Sized {
    const EXPECTED: &str;

    fn expand(text: &str) -> Result<Self, String>;
}

impl<'de, T: Shorthand + Deserialize<'de>> Deserialize<'de> for Entry<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Shorthand + Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(T::EXPECTED)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                T::expand(text.trim()).map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table))
            }
        }

        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

/// A target whose port defaults to `PORT`.
pub struct Address<const PORT: u16>(pub Target);

pub type NtpServer = Address<NTP_PORT>;

impl<'de, const PORT: u16> Deserialize<'de> for Address<PORT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse = |text: &str| Target::parse(text, PORT).map(Self);
        from_text(deserializer, r#""host" or "host:port""#, parse)
    }
}

/// A network, or a single address.
pub struct Network(pub IpNet);

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = r#"an IP address or a network, such as "10.0.0.0/8""#;
        from_text(deserializer, EXPECTED, |text| {
            let single = text.parse().map(|ip: IpAddr| ip.to_canonical().into());
            let network: Result<IpNet, _> = single.or_else(|_| text.parse());
            let network = network.map_err(|_| format!("expected {EXPECTED}"))?;
            Ok::<_, String>(Self(network.trunc()))
        })
    }
}

/// Text that is not blank.
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, "text in quotes", |text| match text {
            "" => Err("expected a value; leave the key out for none"),
            _ => Ok(Self(text.to_owned())),
        })
    }
}
