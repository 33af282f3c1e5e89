//! Lets a run go on past a part that fails, and still end in an error.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Result;

#[derive(Default)]
pub struct Failures(RefCell<Vec<String>>);

impl Failures {
    pub fn attempt<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err("it panicked".into()));
        let note = |error| {
            eprintln!("error: {name}: {error}");
            self.0.borrow_mut().push(format!("{name}: {error}"));
        };
        result.map_err(note).ok()
    }

    /// Prints the failures with the tables, so that nobody takes the tables for complete.
    pub fn finish(&self) -> Result<()> {
        let failures = self.0.borrow();
        if failures.is_empty() {
            return Ok(());
        }
        println!("\n## Failed\n");
        failures.iter().for_each(|failure| println!("- {}", failure.trim()));
        Err(format!("{} of the parts failed", failures.len()).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_goes_on_after_an_error_or_a_panic_and_the_run_fails() {
        let failures = Failures::default();
        assert!(failures.finish().is_ok());
        assert_eq!(failures.attempt::<u8>("first", || Err("no".into())), None);
        assert_eq!(failures.attempt::<u8>("second", || panic!("no")), None);
        assert_eq!(failures.attempt("third", || Ok(3)), Some(3));
        assert_eq!(failures.finish().unwrap_err().to_string(), "2 of the parts failed");
    }
}
