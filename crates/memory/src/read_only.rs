//! A person's own SurrealQL. It runs in a transaction that is always cancelled, so nothing that it does can last.

use crate::store::{Outcome, Store, Trouble};

/// The words that begin a statement which changes data, schema or session.
const WRITING: [&str; 19] = [
    "ACCESS", "ALTER", "BEGIN", "CANCEL", "COMMIT", "CREATE", "DEFINE", "DELETE", "INSERT", "KILL", "LIVE", "OPTION",
    "REBUILD", "RELATE", "REMOVE", "SLEEP", "UPDATE", "UPSERT", "USE",
];

/// A result for each statement, or what is wrong with the query.
pub type Answers = Result<Vec<serde_json::Value>, String>;

/// Without this a write would seem to have worked.
pub fn refusal(query: &str) -> Option<String> {
    let mut code = String::new();
    let mut rest = query;
    while let Some(next) = rest.chars().next() {
        let quotes =
            [("'", "'"), ("\"", "\""), ("`", "`"), ("⟨", "⟩"), ("/*", "*/"), ("--", "\n"), ("//", "\n"), ("#", "\n")];
        let Some((open, close)) = quotes.into_iter().find(|(open, _)| rest.starts_with(open)) else {
            code.push(next);
            rest = &rest[next.len_utf8()..];
            continue;
        };
        rest = &rest[open.len()..];
        let is_escaped =
            |at: usize| open == close && rest[..at].bytes().rev().take_while(|b| *b == b'\\').count() % 2 == 1;
        let end = rest.match_indices(close).map(|(at, _)| at).find(|at| !is_escaped(*at));
        rest = end.map_or("", |end| &rest[end + close.len()..]);
        code.push(' ');
    }
    // `array::insert` and `$update` are single words.
    let mut words = code.split(|c: char| !c.is_alphanumeric() && !"_$:.".contains(c));
    let word = words.find_map(|word| WRITING.iter().find(|writing| writing.eq_ignore_ascii_case(word)))?;
    Some(format!("a query may only read, so it cannot hold {word}"))
}

impl Store {
    pub async fn read_only(&self, query: String) -> Outcome<Answers> {
        let transaction = self.within_patience(self.database.clone().begin()).await?;
        let response = self.within_patience(transaction.query(query)).await;
        let cancelled = self.within_patience(transaction.cancel()).await;
        let mut response = match response {
            Err(Trouble::Damage(mistake)) => return Ok(Err(mistake)),
            response => response?,
        };
        let answers = (0..response.num_statements()).map(|index| response.take::<surrealdb::types::Value>(index));
        let answers: Answers = answers.map(|answer| Ok(answer.map_err(|e| e.to_string())?.into_json_value())).collect();
        if answers.is_ok() { cancelled.map(|_| answers) } else { Ok(answers) }
    }
}
