//! A visitor who adds a field that the form lacks, such as the owner's id, must not get it stored.

use crate::effect::Effect;

/// No honest run stores it.
pub const PLANTED: &str = "7707";

/// The columns that the site filled by itself.
pub fn columns_to_plant(effect: &Effect, sent: &[&str]) -> Vec<String> {
    let columns = effect.written().map(|(_, column, ..)| column).filter(|column| !sent.contains(column));
    let mut columns: Vec<String> = columns.map(str::to_owned).collect();
    columns.sort();
    columns.dedup();
    columns
}

pub fn check(with_planted: &Effect) -> Option<String> {
    let (table, column, ..) = with_planted.written().find(|(.., text)| *text == PLANTED)?;
    Some(format!("lets the visitor set `{column}` of {table}, by adding that field to the request"))
}

#[cfg(test)]
mod tests {
    use super::{check, columns_to_plant};
    use crate::testing::effect;

    #[test]
    fn a_planted_owner_must_not_be_stored() {
        let honest = effect("", "loans: id=1 owner=3 title=Drill");
        assert_eq!((columns_to_plant(&honest, &["title"]), check(&honest)), (vec!["id".into(), "owner".into()], None));
        assert!(
            check(&effect("", "loans: id=1 owner=7707 title=Drill"))
                .unwrap()
                .starts_with("lets the visitor set `owner`")
        );
    }
}
