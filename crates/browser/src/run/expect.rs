//! One look at whether an expectation holds.

use serde_json::json;
use sitemend_core::evidence::{Failure, Level};
use sitemend_core::journey::{By, ElementState, Expectation, Locator, RequestPattern, Text};
use sitemend_core::traffic::Exchange;
use url::Url;

use super::explain::{EXCERPT_CHARACTERS, excerpt, nearest};
use super::wait::AFTERMATH;
use super::{Runner, Stop, Try, seeing};
use crate::page::{Answer, FieldState, Heading, Matches};

impl Runner<'_> {
    pub(super) async fn expect(&mut self, expectation: &Expectation) -> Try {
        self.look(expectation).await?;
        if could_be_undone(expectation) {
            self.settle(AFTERMATH, self.limit()).await?;
            self.look(expectation).await?;
        }
        // What held on a page that is being left says nothing about the next.
        if self.tab_state().is_navigating() && self.tab_state().dialog.is_none() {
            Err(Stop::Interrupted)
        } else {
            Ok(())
        }
    }

    async fn look(&mut self, expectation: &Expectation) -> Try {
        let tab = self.tab_state();
        match (expectation, &tab.dialog) {
            (Expectation::Request(pattern), _) => self.expect_request(pattern),
            (Expectation::Status(status), _) => self.expect_status(*status),
            (Expectation::NoError(text), _) => self.expect_no_error(text),
            (Expectation::Text(text), Some(dialog)) if holds(&dialog.message, &self.run.values.resolve(text)) => {
                self.inputs += 1;
                Ok(())
            }
            (_, Some(dialog)) => Err(Stop::Failed(seeing(format!("a dialog covers the page: \"{}\"", dialog.message)))),
            (Expectation::Text(text), _) => self.expect_text(text).await,
            (Expectation::NoText(text), _) => {
                let (seen, _) = self.visible_text().await?;
                let unwanted = self.run.values.resolve(text);
                let line = seen.lines().find(|line| holds(line, &unwanted)).unwrap_or(&unwanted);
                ensure(!holds(&seen, &unwanted), || format!("the page shows \"{}\"", excerpt(&self.masked(line))))
            }
            (Expectation::Title(text), _) => {
                let Heading { title, .. } = self.ask(&self.top(), "heading", json!([])).await?;
                ensure(holds(&title, &self.run.values.resolve(text)), || format!("the title is \"{title}\""))
            }
            (Expectation::WholeTitle(text), _) => {
                let Heading { title, .. } = self.ask(&self.top(), "heading", json!([])).await?;
                ensure(reads(&title, &self.run.values.resolve(text)), || format!("the title is \"{title}\""))
            }
            (Expectation::Url(text), _) => {
                let Heading { url, .. } = self.ask(&self.top(), "heading", json!([])).await?;
                let url = if url.starts_with("http") { url } else { tab.document.url.clone() };
                let wanted = self.address(text)?;
                let matches = Url::parse(&url).is_ok_and(|url| is_at(&url, &wanted));
                ensure(matches, || format!("the address is {}", self.relative(&url)))
            }
            (Expectation::Element { target, state }, _) => self.expect_element(target, state).await,
        }
    }

    async fn expect_text(&mut self, text: &Text) -> Try {
        let wanted = self.run.values.resolve(text);
        let (around, cover): (String, String) = self.ask(&self.top(), "textAround", json!([wanted])).await?;
        if !cover.is_empty() {
            return Err(Stop::NotYet(seeing(format!("the text is there but hidden (under {cover})"))));
        }
        if holds(&around, &wanted) {
            return Ok(());
        }
        let (seen, _) = self.visible_text().await?;
        if holds(&seen, &wanted) {
            return Ok(());
        }
        let query = self.query(&By::Text(text.clone()).into(), false);
        let seen = self.masked(&seen);
        let saw = match self.ask::<Answer<Matches>>(&self.top(), "list", json!([query])).await? {
            Answer::Missed { miss } if miss.culprit.is_some() => miss.saw,
            _ if seen.is_empty() => "the page is blank".to_owned(),
            _ if seen.len() <= EXCERPT_CHARACTERS => format!("the page shows \"{}\"", excerpt(&seen)),
            _ => {
                let navigation: Vec<String> = self.ask(&self.top(), "navigationLines", json!([])).await?;
                let navigation: Vec<String> = navigation.iter().map(|line| self.masked(line)).collect();
                let own: Vec<&str> = seen.lines().filter(|line| navigation.iter().all(|own| own != line)).collect();
                format!("the page shows \"{}\"", excerpt(&if own.is_empty() { seen.clone() } else { own.join("\n") }))
            }
        };
        let lines = seen.lines().map(|line| (line.to_owned(), format!("text \"{}\"", excerpt(line))));
        Err(Stop::NotYet(Box::new(Failure { saw, nearest: nearest(&wanted, lines), ..Failure::default() })))
    }

    async fn expect_element(&mut self, target: &Locator, state: &ElementState) -> Try {
        if let ElementState::Count(wanted) = *state {
            let matches = match self.search::<Matches>(target, "list", "").await? {
                Ok((_, matches)) => matches,
                Err(miss) if miss.absent && wanted == 0 => Matches::default(),
                Err(miss) => return Err(self.missed(*miss, target)),
            };
            let saw = format!("{} visible", matches.count);
            let failure = Failure { saw, nearest: matches.first, ..Failure::default() };
            return if matches.count == wanted { Ok(()) } else { Err(Stop::NotYet(Box::new(failure))) };
        }
        if let ElementState::WholeText(text, wanted) = state {
            let found = self.search::<String>(target, "reading", "").await?;
            let (_, shown) = found.map_err(|miss| self.missed(*miss, target))?;
            let is_as_wanted = reads(&shown, &self.run.values.resolve(text)) == *wanted;
            return ensure(is_as_wanted, || format!("it reads \"{}\"", excerpt(&self.masked(&shown))));
        }
        let usage = if *state == ElementState::Visible { "" } else { "read" };
        let FieldState { words, values, labels, checked, .. } = match self.search(target, "inspect", usage).await? {
            Ok((_, field)) => field,
            Err(miss) => return Err(self.missed(*miss, target)),
        };
        match state {
            ElementState::Value(value) => {
                let wanted = self.run.values.resolve(value).replace("\r\n", "\n");
                let matches = values.contains(&wanted) || labels.contains(&wanted);
                let is_secret = value.secret_names().next().is_some() || words.contains("type=\"password\"");
                ensure(matches, || match values.as_slice() {
                    [] => format!("{words} has no value"),
                    _ if is_secret => format!("{words} holds something else"),
                    _ => format!("{words} holds \"{}\"", values.join("\", \"")),
                })
            }
            ElementState::Checked(wanted) => ensure(checked == Some(*wanted), || match checked {
                Some(true) => format!("{words} is checked"),
                Some(false) => format!("{words} is unchecked"),
                None => format!("{words} is not a checkbox or a radio button"),
            }),
            ElementState::Visible | ElementState::Count(_) | ElementState::WholeText(..) => Ok(()),
        }
    }

    fn expect_no_error(&self, text: &Text) -> Try {
        let (unwanted, state) = (self.run.values.resolve(text), self.watch.borrow());
        let mut logged = self.records.iter().flat_map(|record| &record.console).chain(&state.console);
        match logged.find(|entry| entry.level == Level::Error && holds(&entry.message, &unwanted)) {
            Some(entry) => {
                Err(Stop::Failed(seeing(format!("the console has \"{}\"", excerpt(&self.masked(&entry.message))))))
            }
            None => Ok(()),
        }
    }

    fn expect_status(&self, wanted: u16) -> Try {
        if !self.replies.is_empty() {
            let answers: Vec<String> = self.replies.iter().map(ToString::to_string).collect();
            let all_match = self.replies.iter().all(|reply| reply.has(wanted));
            let saw = format!("the site answered {}", answers.join(", "));
            return if all_match { Ok(()) } else { Err(Stop::Failed(seeing(saw))) };
        }
        let document = self.tab_state().document;
        ensure(document.status == Some(wanted), || match document.status {
            Some(status) => format!("{} answered {status}", self.relative(&document.url)),
            None => "no page has been loaded".to_owned(),
        })
    }

    fn expect_request(&self, pattern: &RequestPattern) -> Try {
        let path = pattern.path.as_ref().map(|path| self.address(path)).transpose()?;
        let differences = |exchange: &Exchange| {
            let mut found = Vec::new();
            if pattern.method.as_ref().is_some_and(|method| *method != exchange.method) {
                found.push("another method".to_owned());
            }
            let url = Url::parse(&format!("{}{}", self.origin, exchange.path));
            if path.as_ref().is_some_and(|path| !url.is_ok_and(|url| is_at(&url, path))) {
                found.push("another path".to_owned());
            }
            found
                .extend(pattern.fields.iter().filter_map(|(name, value)| self.field_difference(exchange, name, value)));
            if pattern.status.is_some_and(|status| exchange.status != Some(status)) {
                found.push("another status".to_owned());
            }
            found
        };
        let mut compared: Vec<(Vec<String>, String)> = self.run.traffic.read(|exchanges| {
            let compared = exchanges.iter().map(|exchange| (differences(exchange), exchange));
            let telling = compared.filter(|(differences, exchange)| differences.is_empty() || !exchange.is_asset());
            telling.rev().map(|(differences, exchange)| (differences, exchange.to_string())).collect()
        });
        let count = compared.iter().filter(|(differences, _)| differences.is_empty()).count();
        if pattern.count.map_or(count > 0, |wanted| count == wanted) {
            return Ok(());
        }
        compared.sort_by_key(|(differences, _)| differences.len());
        let listed = compared.into_iter().take(if count > 0 { count.min(10) } else { 3 });
        let nearest = listed.map(|(differences, exchange)| match differences.as_slice() {
            [] => exchange,
            _ => format!("{exchange} ({})", differences.join(", ")),
        });
        let saw = match count {
            0 => "no such request reached the site".to_owned(),
            1 => "1 such request reached the site".to_owned(),
            _ => format!("{count} such requests reached the site"),
        };
        Err(Stop::NotYet(Box::new(Failure { saw, nearest: nearest.collect(), ..Failure::default() })))
    }

    fn field_difference(&self, exchange: &Exchange, name: &str, value: &Text) -> Option<String> {
        // Forms send line ends as CRLF.
        let wanted = self.run.values.resolve(value).replace("\r\n", "\n");
        let sent: Vec<&String> =
            exchange.fields.iter().filter(|(key, _)| key == name || name == "*").map(|(_, sent)| sent).collect();
        match sent.first() {
            _ if sent.iter().any(|sent| sent.replace("\r\n", "\n") == wanted) => None,
            _ if name == "*" => Some("no field has that value".to_owned()),
            None => Some(format!("no field {name}")),
            Some(_) if value.secret_names().next().is_some() => Some(format!("another {name}")),
            Some(sent) => Some(format!("{name} is \"{}\"", excerpt(&self.masked(sent)))),
        }
    }
}

/// These hold before the page has reacted at all, or until it does one thing more.
fn could_be_undone(expectation: &Expectation) -> bool {
    matches!(
        expectation,
        Expectation::NoText(_)
            | Expectation::NoError(_)
            | Expectation::Request(RequestPattern { count: Some(_), .. })
            | Expectation::Element { state: ElementState::Count(_) | ElementState::WholeText(_, false), .. }
    )
}

/// Letter case and white space are the style sheet's to change.
fn reads(shown: &str, wanted: &str) -> bool {
    let bare = |text: &str| text.to_lowercase().replace(char::is_whitespace, "");
    bare(shown) == bare(wanted)
}

fn ensure(holds: bool, saw: impl FnOnce() -> String) -> Try {
    if holds { Ok(()) } else { Err(Stop::NotYet(seeing(saw()))) }
}

/// Ignores case and the kind and amount of white space.
pub(super) fn holds(text: &str, part: &str) -> bool {
    let fold = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    fold(text).contains(&fold(part))
}

/// The query and the fragment count only where `wanted` has them; the query's order and encoding never do.
fn is_at(url: &Url, wanted: &Url) -> bool {
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).collect::<Vec<u8>>();
    let pairs = |url: &Url| {
        let mut pairs: Vec<(String, String)> = url.query_pairs().into_owned().collect();
        pairs.sort();
        pairs
    };
    url.origin() == wanted.origin()
        && decoded(url.path()) == decoded(wanted.path())
        && (wanted.query().is_none() || pairs(url) == pairs(wanted))
        && wanted.fragment().is_none_or(|fragment| decoded(url.fragment().unwrap_or_default()) == decoded(fragment))
}
