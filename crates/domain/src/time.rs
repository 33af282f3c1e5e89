//! Times and durations as plain values. This crate never reads a clock.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::civil;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::Offset;

use crate::names::ParseError;

/// A moment in UTC, to the millisecond. Written as RFC 3339 with three decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(with = "String", inline, extend("format" = "date-time")))]
pub struct Timestamp(i64);

impl Timestamp {
    const LAST_MS: i64 = 253_402_000_000_000;

    /// Converts milliseconds since the Unix epoch, clamping them to the years 1970 to 9999.
    pub fn from_unix_ms(ms: i64) -> Self {
        Self(ms.clamp(0, Self::LAST_MS))
    }

    /// Returns the milliseconds since the Unix epoch.
    pub fn unix_ms(self) -> i64 {
        self.0
    }

    /// Adds `span`, stopping at the latest time that can be represented.
    pub fn plus(self, span: Duration) -> Self {
        Self::from_unix_ms(self.0.saturating_add(millis(span)))
    }

    /// Subtracts `span`, stopping at the Unix epoch.
    pub fn minus(self, span: Duration) -> Self {
        Self::from_unix_ms(self.0.saturating_sub(millis(span)))
    }

    /// The UTC date as the number `YYYYMMDD`.
    pub fn date_digits(self) -> u32 {
        let date = Offset::UTC.to_datetime(self.instant()).date();
        date.year() as u32 * 10_000 + date.month() as u32 * 100 + date.day() as u32
    }

    fn instant(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).expect("clamped to a valid range")
    }
}

fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        PRINTER.print_timestamp(&self.instant(), jiff::fmt::StdFmtWrite(f)).map_err(|_| fmt::Error)
    }
}

const BAD_TIMESTAMP: ParseError =
    ParseError("expected a time such as 2027-01-02T15:04:05Z or 2027-01-02");

impl FromStr for Timestamp {
    type Err = ParseError;

    /// Reads ISO 8601. A time with no offset, or a date alone, is taken as UTC.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        text.parse::<jiff::Timestamp>()
            .or_else(|_| Offset::UTC.to_timestamp(text.parse::<civil::DateTime>()?))
            .map(|instant| Self::from_unix_ms(instant.as_millisecond()))
            .map_err(|_| BAD_TIMESTAMP)
    }
}

serde_as_text!(Timestamp);

const BAD_DURATION: ParseError =
    ParseError("expected a whole number and a unit (s, m, h or d), such as 30m");

/// Reads `45s`, `30m`, `2h` or `7d`.
pub fn parse_duration(text: &str) -> Result<Duration, ParseError> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit_seconds) = [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400)]
        .into_iter()
        .find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))
        .ok_or(BAD_DURATION)?;
    let number: u32 = number.parse().map_err(|_| BAD_DURATION)?;
    Ok(Duration::from_secs(u64::from(number) * unit_seconds))
}

const AMBIGUOUS_AGE: ParseError = ParseError(
    "`m` could mean minutes or months; write minutes as 6min, and months in days, as 180d",
);
const BAD_AGE: ParseError =
    ParseError("expected a whole number and a unit (s, min, h or d), such as 30d");

/// Reads the age past which data is destroyed: `45s`, `30min`, `2h` or `30d`.
pub fn parse_age(text: &str) -> Result<Duration, ParseError> {
    let text = text.trim().to_ascii_lowercase();
    let spelled_out = text.strip_suffix("in").filter(|short| short.ends_with('m'));
    let age = parse_duration(spelled_out.unwrap_or(&text)).map_err(|_| BAD_AGE)?;
    if text.ends_with('m') { Err(AMBIGUOUS_AGE) } else { Ok(age) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        for text in ["2027-01-02", "2027-01-02 00:00", "2027-01-02T08:00:00+08:00"] {
            let moment: Timestamp = text.parse().unwrap();
            assert_eq!(moment.to_string(), "2027-01-02T00:00:00.000Z");
            assert_eq!(moment.date_digits(), 20270102);
        }
        assert_eq!("01/02/2027".parse::<Timestamp>(), Err(BAD_TIMESTAMP));
    }

    #[test]
    fn the_last_moment_still_prints() {
        assert!(Timestamp::default().plus(Duration::MAX).to_string().starts_with("9999-"));
    }

    #[test]
    fn an_age_never_takes_months_for_minutes() {
        assert_eq!(parse_age("6MIN"), Ok(Duration::from_secs(360)));
        assert_eq!(parse_age("30D"), parse_age("720h"));
        assert_eq!(["6M", "6m"].map(parse_age), [Err(AMBIGUOUS_AGE), Err(AMBIGUOUS_AGE)]);
        for text in ["6", "6mo", "6ms", "1y", "6din", "min"] {
            assert_eq!(parse_age(text), Err(BAD_AGE), "{text}");
        }
    }

    #[test]
    fn durations_need_a_unit() {
        assert_eq!(parse_duration("2H"), Ok(Duration::from_secs(7_200)));
        for text in ["30", "m", "-1s", "1.5h", "3é"] {
            assert_eq!(parse_duration(text), Err(BAD_DURATION));
        }
    }
}
