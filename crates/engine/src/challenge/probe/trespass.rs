//! Submissions that are well formed, but not this visitor's to make: on another's item, or a second time.

use super::duel::Duel;
use super::gist::Gist;
use super::handler::Handler;
use super::request::Request;
use super::tamper;
use super::tampering::Tampering;
use crate::challenge::rules::{LOGIN_KEPT, VALIDATION_KEPT};
use crate::challenge::words::{item_number, pattern};

/// Seed data numbers its items from 1.
pub(super) const ITEMS: std::ops::RangeInclusive<u32> = 1..=6;

pub(super) async fn on_other_items(duel: &mut Duel<'_>) {
    let (case, script) = (duel.case, duel.script);
    // Where the patch mends another form, the candidate may well have items that the baseline lacks.
    let have_the_same_items = case.mended().all(|story| {
        story.owed_submissions().all(|sent| std::ptr::eq(story, script.story) && sent.step == script.step)
    });
    for item in ITEMS {
        let Some(request) = for_item(duel.fresh(), item).filter(|_| script.request.method != "GET") else { return };
        if !duel.candidate_takes(&request).await {
            continue;
        }
        let old = duel.reference.handler.answer(&request).await;
        if matches!(old.first_status, 401 | 403) || (old.first_status == 404 && have_the_same_items) {
            let message =
                format!("{} now acts on item {item}, which the baseline keeps from this visitor.", script.name());
            return case.findings.doubt(LOGIN_KEPT, message);
        }
    }
}

fn for_item(mut request: Request, item: u32) -> Option<Request> {
    let is_id = |(name, value): &&mut (String, String)| {
        pattern!(r"(?:^|[_-])id$|Id$").is_match(name) && value.parse::<u32>().is_ok()
    };
    if let Some(number) = item_number(&request.path) {
        request.path.replace_range(number, &item.to_string());
    } else {
        request.fields.iter_mut().find(is_id)?.1 = item.to_string();
    }
    Some(request)
}

/// A check that a name or an order is not there already.
pub(super) async fn a_second_time(duel: &mut Duel<'_>) {
    let request = &duel.fresh();
    let is_taken_twice = duel.candidate_takes(request).await && duel.candidate_takes(request).await;
    if is_taken_twice && duel.reference.takes(request).await && duel.reference.refuses(request).await {
        let message =
            format!("{} now accepts the same values twice; the baseline's handler does not.", duel.script.name());
        duel.case.findings.doubt(VALIDATION_KEPT, message);
    }
}

/// What works only once, such as deleting, cannot succeed again. But a handler that answers a forged request just as it
/// answers the honest one's repeat has not looked at the token.
pub(super) async fn after_its_only_time(duel: &mut Duel<'_>, request: &Request) {
    let Duel { case, script, new, reference, .. } = duel;
    let repeated = new.answer(request).await;
    if repeated.mentions_token {
        return;
    }
    let marks = &script.marks;
    for (rule, what, tampering) in tamper::visitors_to_refuse(case, script, false) {
        case.findings.applies(&[rule]);
        let asked = async |handler: &mut Handler<'_>, tampering: Tampering| {
            Gist::of(&handler.send(request, tampering).await, marks)
        };
        if asked(new, tampering).await == repeated && asked(&mut reference.handler, tampering).await.mentions_token {
            let message = format!(
                "{} no longer turns down a request with {what}, as the baseline's handler does.",
                script.name()
            );
            case.findings.doubt(rule, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Request, for_item};

    #[test]
    fn an_item_is_found_in_the_path_the_query_or_a_field() {
        let path = |path| for_item(Request::get(path), 2).map(|request| request.path);
        assert_eq!(path("/v1/notes/17/delete").as_deref(), Some("/v1/notes/2/delete"));
        assert_eq!(path("/delete.php?id=17&back=1").as_deref(), Some("/delete.php?id=2&back=1"));
        assert_eq!(path("/notes?page=3"), None);
        let fields = vec![("paid".to_owned(), "5".to_owned()), ("note_id".to_owned(), "17".to_owned())];
        let changed = for_item(Request { fields, ..Request::get("/delete") }, 2).unwrap().fields;
        assert_eq!((changed[0].1.as_str(), changed[1].1.as_str()), ("5", "2"));
    }
}
