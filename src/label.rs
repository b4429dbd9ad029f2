//! Closed sets of label values, which keep the number of series bounded, and counters over them.

use std::marker::PhantomData;

use serde::{Serialize, Serializer};

/// An enum whose variants are the values of one metric label. Declare one with [`labels!`].
pub trait Label: Copy + 'static {
    const ALL: &'static [Self];

    fn as_str(self) -> &'static str;

    /// The position in [`Self::ALL`].
    fn index(self) -> usize;
}

/// Declares a [`Label`] that has the same spelling in metrics, JSON and logs.
macro_rules! labels {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $crate::label::Label for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            fn index(self) -> usize {
                self as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::label::Label::as_str(*self))
            }
        }
    };
}
pub(crate) use labels;

/// One total for each value of a label, all present from the start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally<L, V = u64> {
    totals: Box<[V]>,
    label: PhantomData<L>,
}

impl<L: Label, V: Copy + std::ops::AddAssign> Tally<L, V> {
    pub fn add(&mut self, label: L, amount: V) {
        self.totals[label.index()] += amount;
    }

    pub fn get(&self, label: L) -> V {
        self.totals[label.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (L, V)> {
        L::ALL.iter().copied().zip(self.totals.iter().copied())
    }
}

impl<L: Label> Tally<L> {
    pub fn count(&mut self, label: L) {
        self.add(label, 1);
    }

    pub fn merge(&mut self, other: &Self) {
        other
            .iter()
            .for_each(|(label, count)| self.add(label, count));
    }
}

impl<L: Label, V: Clone + Default> Default for Tally<L, V> {
    fn default() -> Self {
        Self {
            totals: vec![V::default(); L::ALL.len()].into(),
            label: PhantomData,
        }
    }
}

impl<L: Label> FromIterator<L> for Tally<L> {
    fn from_iter<I: IntoIterator<Item = L>>(labels: I) -> Self {
        let mut tally = Self::default();
        labels.into_iter().for_each(|label| tally.count(label));
        tally
    }
}

impl<L: Label, V: Serialize> Serialize for Tally<L, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(L::ALL.iter().map(|label| label.as_str()).zip(&self.totals))
    }
}
