//! Other days, written as a field writes its own.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::action::{Field, Kind};

/// With a slash, the month may come first.
const FORMATS: [&str; 3] = ["%Y-%m-%d", "%d.%m.%Y", "%d-%m-%Y"];

/// The field's value, this many days later.
pub(crate) fn shifted(field: &Field, days: i64) -> Option<String> {
    let (day, time) = field.value.split_at_checked(10).filter(|_| field.kind == Kind::Date)?;
    let (format, date) = FORMATS
        .iter()
        .find_map(|format| Some((format, Date::strptime(format, day).ok().filter(|date| date.year() > 1000)?)))?;
    Some(format!("{}{time}", date.checked_add(days.days()).ok()?.strftime(format)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_keeps_its_notation_and_its_time() {
        let later = |value: &str| shifted(&Field { kind: Kind::Date, value: value.into(), ..Field::default() }, 3);
        assert_eq!(later("2031-02-27T10:30").unwrap(), "2031-03-02T10:30");
        assert_eq!(later("30-12-2031").unwrap(), "02-01-2032");
        assert_eq!(later("03/04/2031"), None);
    }
}
