//! Dates, times and durations, each of which is an integer in the model.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use regex::Regex;

pub const DAY: i64 = 86_400;
/// The years 1 to 9999.
const DAYS: Range<i64> = -719_162..2_932_897;

static SECONDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^-?P(?:([0-9]+)D)?(?:T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+)S)?)?$")
        .expect("valid")
});
static MONTHS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^-?P(?:([0-9]+)Y)?(?:([0-9]+)M)?$").expect("valid"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Temporal {
    /// Days since 1970.
    Date,
    /// Seconds since midnight.
    Time,
    /// Seconds since 1970.
    DateTime,
    Seconds,
    Months,
}

impl Temporal {
    pub const ALL: [Temporal; 5] =
        [Self::Date, Self::Time, Self::DateTime, Self::Seconds, Self::Months];

    pub fn name(self) -> &'static str {
        match self {
            Self::Date => "date",
            Self::Time => "time",
            Self::DateTime => "date and time",
            Self::Seconds => "days and time duration",
            Self::Months => "years and months duration",
        }
    }

    pub fn form(self) -> &'static str {
        match self {
            Self::Date => r#"a date such as "2024-02-29""#,
            Self::Time => r#"a time such as "13:30:00", in whole seconds and without a zone"#,
            Self::DateTime => {
                r#"a date and time such as "2024-02-29T13:30:00", in whole seconds and without a zone"#
            }
            Self::Seconds => r#"a duration such as "P2DT12H", in whole seconds"#,
            Self::Months => r#"a duration such as "P1Y6M""#,
        }
    }

    /// The values that an input can have, unless it is any integer.
    pub fn range(self) -> Option<Range<i64>> {
        match self {
            Self::Date => Some(DAYS),
            Self::Time => Some(0..DAY),
            Self::DateTime => Some(DAYS.start * DAY..DAYS.end * DAY),
            Self::Seconds | Self::Months => None,
        }
    }

    pub fn read(self, text: &str) -> Option<i64> {
        let whole =
            |time: NaiveDateTime| (time.nanosecond() == 0).then(|| time.and_utc().timestamp());
        let midnight = || whole(text.parse::<NaiveDate>().ok()?.into());
        let value = match self {
            Self::Date => midnight()? / DAY,
            Self::Time => whole(NaiveDate::default().and_time(text.parse::<NaiveTime>().ok()?))?,
            Self::DateTime => text.parse().map_or_else(|_| midnight(), whole)?,
            Self::Seconds => duration(text, &SECONDS, &[DAY, 3600, 60, 1])?,
            Self::Months => duration(text, &MONTHS, &[12, 1])?,
        };
        self.range().is_none_or(|range| range.contains(&value)).then_some(value)
    }

    pub fn write(self, value: i64) -> Option<String> {
        let (sign, size) = (if value < 0 { "-" } else { "" }, value.checked_abs()?);
        let part = |n: i64, unit: char| if n == 0 { String::new() } else { format!("{n}{unit}") };
        let moment = |seconds| DateTime::from_timestamp(seconds, 0).map(|time| time.naive_utc());
        Some(match self {
            Self::Date => moment(value.checked_mul(DAY)?)?.date().to_string(),
            Self::Time => moment(value)?.time().to_string(),
            Self::DateTime => format!("{:?}", moment(value)?),
            Self::Seconds if value == 0 => "PT0S".to_owned(),
            Self::Months if value == 0 => "P0M".to_owned(),
            Self::Seconds => {
                let time = part(size % DAY / 3600, 'H')
                    + &part(size / 60 % 60, 'M')
                    + &part(size % 60, 'S');
                format!("{sign}P{}T{time}", part(size / DAY, 'D')).trim_end_matches('T').to_owned()
            }
            Self::Months => format!("{sign}P{}{}", part(size / 12, 'Y'), part(size % 12, 'M')),
        })
    }
}

fn duration(text: &str, form: &Regex, units: &[i64]) -> Option<i64> {
    let parts = form.captures(text).filter(|_| !text.ends_with(['P', 'T']))?;
    let size = parts.iter().skip(1).zip(units).try_fold(0i64, |sum, (part, unit)| {
        let count = part.map_or(Ok(0), |part| part.as_str().parse::<i64>()).ok()?;
        sum.checked_add(count.checked_mul(*unit)?)
    })?;
    Some(if text.starts_with('-') { -size } else { size })
}
