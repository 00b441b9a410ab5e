//! A share of a campaign's seeds.

use std::fmt;
use std::num::NonZeroU64;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Every `N`th batch of seeds. It is written `I/N`, where `0/N` and `N/N` are the same, so that
/// shards may be numbered from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    remainder: u64,
    count: NonZeroU64,
}

impl Shard {
    /// All the seeds.
    pub const WHOLE: Self = Self { remainder: 0, count: NonZeroU64::MIN };

    /// How many shards there are.
    pub fn count(self) -> u64 {
        self.count.get()
    }

    /// Its batches, from the one numbered `start`.
    pub(super) fn batches(self, start: u64) -> impl Iterator<Item = u64> {
        let (count, behind) = (self.count(), start % self.count);
        let ahead =
            self.remainder.checked_sub(behind).unwrap_or_else(|| count - behind + self.remainder);
        std::iter::successors(start.checked_add(ahead), move |batch| batch.checked_add(count))
    }

    /// Whether every batch of `other` is its own too.
    pub(super) fn contains(self, other: Self) -> bool {
        other.count().is_multiple_of(self.count()) && other.remainder % self.count == self.remainder
    }

    /// Whether some batch belongs to both.
    pub(super) fn meets(self, other: Self) -> bool {
        let (mut divisor, mut rest) = (self.count(), other.count());
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        self.remainder % divisor == other.remainder % divisor
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some::<(u64, NonZeroU64)>((index, count)) if index <= count.get() => {
                Ok(Self { remainder: index % count, count })
            }
            _ => Err("expected I/N, such as 2/4, with I no larger than N"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.remainder, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
