//! What lies beside an entry. Each part is salted and the entry holds only its digest, so once
//! the part is gone nothing can confirm a guess at it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tallybook_domain::gate::Work;
use tallybook_domain::journal::{Hash, Part, Record};
use tallybook_domain::test_results::TestResults;
use tallybook_domain::{Error, Result};

use super::export::is_left_out;
use super::{Entry, Names};
use crate::Rng;

/// The [`Part::Text`] of an entry. A reason is kept as `body`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Text {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub names: Names,
    /// The entry's `work` with its names, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<Box<Work>>,
    /// An operator's reason for overriding findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub despite: Option<String>,
    /// What the tests of a check did, if that includes any name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestResults>,
    /// The files that changed while a check ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

impl Text {
    /// The erasable text of a run's results. Results that name no test and no file have none.
    pub fn of_results(results: TestResults) -> Self {
        let has_names = results.unreadable.is_some() || !results.failed.is_empty();
        Self { tests: has_names.then_some(results), ..Self::default() }
    }
}

#[derive(Serialize, Deserialize)]
struct Salted<T> {
    salt: String,
    value: T,
}

pub(crate) fn salted(value: &impl Serialize, rng: &mut Rng) -> String {
    let salt = format!("{:032x}", rng.next_u128());
    serde_json::to_string(&Salted { salt, value }).expect("parts serialise")
}

impl Entry {
    /// The value of `part` in `record`, checked against this entry; `None` if it is not there.
    pub(crate) fn open<T: DeserializeOwned>(
        &self,
        record: &Record,
        part: Part,
    ) -> Result<Option<T>> {
        let Some(stored) = record.parts[part].as_deref().filter(|_| !is_left_out(record, part))
        else {
            return Ok(None);
        };
        let intact = self.beside[part] == Some(Hash::of(stored.as_bytes()));
        match serde_json::from_str::<Salted<T>>(stored) {
            Ok(salted) if intact => Ok(Some(salted.value)),
            _ => Err(Error::damaged(format_args!("the {part} of entry {} was changed", self.seq))),
        }
    }
}
