//! The identifiers of tasks, sessions and journal entries.

use std::fmt;
use std::str::FromStr;

use ulid::Ulid;

use crate::time::Timestamp;
use crate::{Error, Result};

/// A ULID. An entry's id contains the entry's `seq`, so the entry can be found without an index. An
/// attempt, report, review or EVAL has the id of the entry that created it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(with = "String", inline))]
pub struct Id(Ulid);

const RANDOM_BITS: u32 = 40;
const RANDOM_MASK: u128 = (1 << RANDOM_BITS) - 1;

impl Id {
    /// Makes an id for the time `at`. The caller supplies `random`, of which 80 bits are used.
    pub fn new(at: Timestamp, random: u128) -> Self {
        Self(Ulid::from_parts(at.unix_ms() as u64, random))
    }

    /// Makes the id of the journal entry at `seq`, using 40 bits of `random`.
    pub fn of_entry(at: Timestamp, seq: u64, random: u128) -> Self {
        Self::new(at, u128::from(seq) << RANDOM_BITS | random & RANDOM_MASK)
    }

    /// Returns when the id was made. For an entry's id, that is the time of the entry.
    pub fn time(self) -> Timestamp {
        Timestamp::from_unix_ms(self.0.timestamp_ms() as i64)
    }

    /// Returns the entry's position in the journal. The value is meaningful only for an entry's id.
    pub fn seq(self) -> u64 {
        (self.0.random() >> RANDOM_BITS) as u64
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.array_to_str(&mut [0; ulid::ULID_LEN]))
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        // The decoder drops the high bits of the first digit, which would give one id four names.
        let id = Ulid::from_string(text).ok().filter(|_| text < "8");
        id.map(Self).ok_or_else(|| Error::not_found("an id has 26 letters and digits"))
    }
}

serde_as_text!(Id);

/// `TASK-YYYYMMDD-NNN`: the UTC date of creation, and a number that counts across the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(with = "String", inline))]
pub struct TaskId {
    /// The task's number, which is unique in its ledger.
    pub number: u64,
    /// The UTC date of creation, as the number `YYYYMMDD`.
    pub date: u32,
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TASK-{:08}-{:03}", self.date, self.number)
    }
}

impl FromStr for TaskId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (prefix, rest) = text.split_once('-')?;
            let (date, number) = rest.split_once('-')?;
            let id = Self { number: number.parse().ok()?, date: date.parse().ok()? };
            prefix.eq_ignore_ascii_case("TASK").then_some(id)
        };
        parse().ok_or_else(|| Error::invalid("a task id looks like TASK-20270102-001"))
    }
}

serde_as_text!(TaskId);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_id_names_its_place_and_time_and_reads_in_any_case() {
        let id = Id::of_entry(Timestamp::from_unix_ms(5), 77, u128::MAX);
        assert_eq!((id.seq(), id.time().unix_ms()), (77, 5));
        assert_eq!(id.to_string().to_lowercase().parse(), Ok(id));
        assert!(id.to_string().replacen('0', "8", 1).parse::<Id>().is_err());
    }

    #[test]
    fn task_numbers_grow_past_three_digits() {
        for text in ["TASK-20270102-007", "TASK-20270102-1000"] {
            assert_eq!(text.to_lowercase().parse::<TaskId>().unwrap().to_string(), text);
        }
    }
}
