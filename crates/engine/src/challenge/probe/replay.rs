//! Plays a journey's recorded requests against either side without a browser, so that even a baseline whose page is
//! broken can be asked what its server would have done.

use std::collections::BTreeMap;
use std::sync::Arc;

use sitemend_core::traffic::{Exchange, Message};
use sitemend_judge::Mask;
use sitemend_judge::journey_pair::{Entry, JourneyPair, SentRequest, exchanges};
use sitemend_web::outline::Outline;
use sitemend_web::reply::Reply;
use sitemend_web::request::{Request, changes_state};
use sitemend_web::words::{is_id, is_password_name, is_token_name, path_of, pattern, whole_matches};

use crate::challenge::Case;
use crate::challenge::observe::reply::summary;
use crate::session::HttpSession;

/// One submission of the candidate's, with what led up to it.
pub(in crate::challenge) struct Submission<'a> {
    pub pair: &'a JourneyPair<'a>,
    pub step: usize,
    pub request: Request,
    pub entries: Vec<Entry<'a>>,
    /// The texts that the journey expects next.
    pub marks: Vec<String>,
    /// What the candidate answered in its trial.
    pub recorded: sitemend_judge::Reply,
    pub exchange: &'a Exchange,
    lead_up: Vec<&'a Exchange>,
    /// Values that the server handed out, such as tokens and ids; each copy hands out its own.
    issued: Vec<String>,
}

/// A visitor on one side who has been through the lead-up.
#[derive(Clone)]
pub(in crate::challenge) struct Actor {
    pub visitor: HttpSession,
    /// This side's value for each issued one.
    substitutes: BTreeMap<String, String>,
    /// The name and value of the latest token in any form that this side showed.
    shown_token: Option<(String, String)>,
    /// The bodies of the pages on the way.
    pub pages: Arc<Vec<String>>,
    /// The form stands on an item's own page, and they were shown that.
    pub has_opened_the_item: bool,
    /// Those by which a script says who is logged in.
    pub login_headers: Vec<(String, String)>,
}

impl<'a> Submission<'a> {
    /// `None` for one that cannot be sent again, or that was refused. Words alone never tell that.
    pub fn of(case: &Case, pair: &'a JourneyPair<'a>, SentRequest { step, exchange }: SentRequest<'a>) -> Option<Self> {
        if exchange.request.truncated || exchange.has_failed() || pair.asks_for_error(step) {
            return None;
        }
        let mut all = exchanges(pair.after).filter(|other| !other.is_asset() && other.status != Some(101));
        let lead_up: Vec<&Exchange> = all.by_ref().take_while(|other| !std::ptr::eq(*other, exchange)).collect();
        let mut landing = exchange;
        while landing.location.is_some()
            && let Some(next) = all.next()
        {
            landing = next;
        }
        let reply = Reply { first_status: exchange.status?, ..as_reply(landing) };
        let (entries, marks) = (pair.entries(pair.after), pair.steady_texts(step));
        let typed: Vec<&str> = entries.iter().filter(|entry| entry.is_in(exchange)).map(|entry| entry.value).collect();
        let issued = lead_up.iter().chain([&exchange]).flat_map(|sent| issued_values(sent, &entries)).collect();
        Some(Self {
            pair,
            step,
            request: Request { token_name: case.token_name.clone(), ..Request::recorded(exchange) },
            recorded: summary(&reply, &marks, &typed, &Mask::default()),
            entries,
            marks,
            exchange,
            lead_up,
            issued,
        })
    }

    /// What the baseline's page sent in its place.
    pub fn counterpart(&self) -> Option<&'a Exchange> {
        Some(self.pair.counterpart(SentRequest { step: self.step, exchange: self.exchange })?.exchange)
    }

    pub fn is_mended(&self) -> bool {
        self.pair.owes_to_patch(self.step)
    }

    pub fn logs_in(&self) -> bool {
        self.request.fields.iter().any(|(name, value)| {
            is_password_name(name) || self.entry(name, value).is_some_and(|entry| entry.kind() == "password")
        })
    }

    /// It sends a name and a password, and follows no other submission.
    pub fn only_logs_in(&self) -> bool {
        self.logs_in() && self.credentials().count() <= 2 && !self.follows_a_submission()
    }

    /// The fields that the journey typed.
    pub fn credentials(&self) -> impl Iterator<Item = &(String, String)> {
        self.request
            .fields
            .iter()
            .filter(|(name, value)| self.entry(name, value).is_some_and(|entry| !entry.is_choice()))
    }

    /// The one of them that is no password.
    pub fn login_name(&self) -> Option<&str> {
        let is_name =
            |(name, value): &&(String, String)| self.entry(name, value).is_some_and(|entry| entry.kind() != "password");
        self.credentials().find(is_name).map(|(_, value)| value.as_str())
    }

    pub fn is_issued(&self, value: &str) -> bool {
        self.issued.iter().any(|issued| issued == value)
    }

    pub fn follows_a_password(&self) -> bool {
        self.follows_a_submission()
            && self
                .entries
                .iter()
                .any(|entry| entry.kind() == "password" && entry.step < self.step && !entry.is_in(self.exchange))
    }

    fn has_its_credentials_in(&self, fields: &[(String, String)]) -> bool {
        self.credentials().all(|field| fields.contains(field))
    }

    /// That journey logs in as the same user as this login does.
    pub fn logs_into(&self, pair: &JourneyPair) -> bool {
        exchanges(pair.after).any(|sent| self.has_its_credentials_in(&sent.fields))
    }

    pub fn is_the_same_login(&self, other: &Submission) -> bool {
        self.has_its_credentials_in(&other.request.fields)
    }

    /// Of `logins`, the last one before it. A journey may log out, and go on as another user.
    pub fn sender<'l>(&self, logins: &'l [Submission<'l>]) -> Option<&'l Submission<'l>> {
        let sent_in = |sent: &&Exchange| logins.iter().find(|login| login.has_its_credentials_in(&sent.fields));
        let last = self.lead_up.iter().rev().find_map(sent_in);
        last.or_else(|| logins.iter().find(|login| login.logs_into(self.pair) && self.follows_a_submission()))
    }

    pub fn follows_a_submission(&self) -> bool {
        self.earlier_writes() > 0
    }

    pub fn earlier_writes(&self) -> usize {
        self.lead_up.iter().filter(|exchange| changes_state(exchange)).count()
    }

    /// What the journey typed into this field.
    pub fn entry(&self, name: &str, value: &str) -> Option<&Entry<'a>> {
        let fitting =
            || self.entries.iter().rev().filter(|entry| entry.step <= self.step && entry.is_field(name, value));
        fitting().find(|entry| entry.attribute("name") == Some(name)).or_else(|| fitting().next())
    }

    /// Everything before the submission.
    pub async fn lead_in(&self, visitor: HttpSession) -> Actor {
        let mut actor = Actor::new(visitor);
        self.play(&mut actor, &self.lead_up).await;
        actor
    }

    /// Everything before the submission, as the user of `login` if there is one. Also whether a page on the way linked to
    /// the form's.
    pub async fn lead_in_as(&self, visitor: HttpSession, login: Option<&Submission<'_>>) -> (Actor, bool) {
        let mut actor = Actor::new(visitor.clone());
        let owner = if login.is_some() { Some(self.lead_in(visitor).await) } else { None };
        let own_login = login.and_then(|login| {
            // A site may take all its forms at one address.
            let is_a_login = |sent: &&Exchange| {
                let has = |name: &String| sent.fields.iter().any(|(own, _)| own == name);
                (&sent.method, sent.path_only()) == (&login.request.method, path_of(&login.request.path))
                    && login.credentials().all(|(name, _)| has(name))
            };
            self.lead_up.iter().rposition(is_a_login)
        });
        let mut lead_up = self.lead_up.clone();
        if let Some((login, at)) = login.zip(own_login) {
            for (name, theirs) in login.credentials() {
                let own = lead_up[at].fields.iter().find(|(own, _)| own == name);
                actor.substitutes.extend(own.map(|(_, own)| (own.clone(), theirs.clone())));
            }
            // What the first user made on the way would be this one's own.
            lead_up.retain(|sent| !changes_state(sent) || std::ptr::eq(*sent, self.lead_up[at]));
        }
        let replies = self.play(&mut actor, &lead_up).await;
        // They are led to their own items, but the request is to name the first user's.
        if let Some(owner) = owner {
            let fields = self.request.fields.iter().filter(|(name, _)| !self.request.is_token(name));
            for value in self.request.path.split('/').chain(fields.map(|(_, value)| value.as_str())) {
                let theirs = owner.substitutes.get(value).map_or(value, String::as_str);
                actor.substitutes.insert(value.to_owned(), theirs.to_owned());
            }
        }
        // The form's own page may be closed to them, while any other has a token.
        if let Some((name, token)) = actor.shown_token.clone().filter(|_| login.is_some()) {
            let recorded = self.request.fields.iter().filter(|(own, _)| *own == name);
            recorded.for_each(|(_, recorded)| actor.use_token(recorded, token.clone()));
        }
        let page = lead_up.iter().rposition(|sent| sent.destination == "document").unwrap_or_default();
        let links_to = |reply: &Reply, path: &str| {
            whole_matches(&reply.body, path).any(|at| reply.body[at + path.len()..].starts_with(['"', '\'', '>']))
        };
        // A script draws its buttons from the last thing that it fetched.
        let fetched =
            lead_up.iter().rposition(|sent| !changes_state(sent) && sent.status == Some(200)).filter(|at| *at > page);
        let is_drawn = fetched.is_some_and(|at| replies[at].status == 200) && self.exchange.destination != "document";
        let is_offered = is_drawn
            || lead_up.get(page).is_some_and(|sent| {
                // A list shows each user their own forms, at one address.
                let is_on_the_page =
                    links_to(&replies[page], &self.request.path) && !sent.path.split(['/', '=']).any(is_id);
                let is_linked = replies[..page].iter().any(|reply| links_to(reply, &sent.path));
                if self.request.path.split(['/', '=']).any(is_id) && !sent.path.split(['/', '=']).any(is_id) {
                    is_on_the_page
                } else {
                    is_linked
                }
            });
        actor.has_opened_the_item =
            lead_up.get(page).is_some_and(|sent| sent.path.split(['/', '=']).any(is_id) && replies[page].status == 200);
        actor.pages = Arc::new(replies.into_iter().map(|reply| reply.body).collect());
        (actor, is_offered)
    }

    /// Only the pages before the submission, as somebody who has not logged in.
    pub async fn lead_in_as_stranger(&self, visitor: HttpSession) -> Actor {
        let mut actor = Actor::new(visitor);
        self.play(
            &mut actor,
            &self.lead_up.iter().copied().filter(|exchange| !changes_state(exchange)).collect::<Vec<_>>(),
        )
        .await;
        actor
    }

    /// The form's page again, for a token that is good only once. Returns whether the actor was let in.
    pub async fn approach(&self, actor: &mut Actor) -> bool {
        let page = self
            .lead_up
            .iter()
            .rposition(|exchange| exchange.destination == "document" || changes_state(exchange))
            .unwrap_or(0);
        let pages: Vec<_> = self.lead_up[page..].iter().copied().filter(|exchange| !changes_state(exchange)).collect();
        let is_turned_away = |(exchange, reply): (&&Exchange, &Reply)| {
            exchange.status == Some(200) && matches!(reply.status, 302 | 303 | 307 | 401 | 403)
        };
        // Once its item has been dealt with, another stands in its place on the page.
        let ids = path_of(&self.request.path).split('/').filter(|part| is_number(part));
        let ids: Vec<_> =
            ids.map(|id| (id.to_owned(), actor.substitutes.get(id).map_or(id, |own| own).to_owned())).collect();
        let replies = self.play(actor, &pages).await;
        actor.substitutes.extend(ids);
        !pages.iter().zip(&replies).any(is_turned_away)
    }

    /// The lead-up and the submission itself.
    pub async fn enact(&self, visitor: HttpSession) -> HttpSession {
        self.enact_and_tell(visitor).await.0
    }

    /// Also whether it succeeded.
    pub async fn enact_and_tell(&self, visitor: HttpSession) -> (HttpSession, bool) {
        let mut actor = self.lead_in(visitor).await;
        let reply = actor.visitor.follow(&actor.adapt(&self.request)).await;
        let later = exchanges(&self.pair.after[self.step..]).filter_map(|sent| sent.request.header("authorization"));
        actor.visitor.authorization = later.filter_map(|header| header.rsplit_once(' ')).find_map(|(scheme, token)| {
            Some(format!(
                "{scheme} {}",
                counterpart(token, &handed_out(&as_reply(self.exchange)), &handed_out(&reply))?
            ))
        });
        let own = sitemend_judge::Reply {
            echoes: self.recorded.echoes,
            ..summary(&reply, &self.marks, &[], &Mask::default())
        };
        (actor.visitor, self.recorded.is_matched_by(&own) && own.first_status == self.recorded.first_status)
    }

    async fn play(&self, actor: &mut Actor, exchanges: &[&Exchange]) -> Vec<Reply> {
        let mut replies = Vec::new();
        for exchange in exchanges {
            let request =
                actor.adapt(&Request { token_name: self.request.token_name.clone(), ..Request::recorded(exchange) });
            actor.login_headers = request.headers.iter().filter(|(name, _)| name == "authorization").cloned().collect();
            let mut reply = actor.visitor.send(&request).await;
            // Where the fault is a form without its token, the site may still hand one out elsewhere.
            for (_, token) in actor.possible_tokens().into_iter().filter(|_| changes_state(exchange)) {
                if exchange.has_failed()
                    || !matches!(reply.status, 400 | 403 | 419)
                    || request.tokens().next().is_none()
                {
                    break;
                }
                let mut request = request.clone();
                request.tokens_mut().for_each(|(_, own)| own.clone_from(&token));
                reply = actor.visitor.send(&request).await;
            }
            if reply.is_html()
                && (is_token_name(&reply.body) || self.request.token_name.is_some())
                && actor.shown_token.as_ref().is_none_or(|(_, token)| !reply.body.contains(token))
            {
                let outline = Outline::of(&reply.body);
                let token =
                    outline.fields().find(|field| self.request.is_token(field.title()) && !field.value.is_empty());
                actor.shown_token =
                    token.map(|field| (field.title().to_owned(), field.value.clone())).or(actor.shown_token.take());
            }
            let (recorded, replayed) = (handed_out(&as_reply(exchange)), handed_out(&reply));
            // An item that the journey has not made keeps its number, though one side may list it in another place.
            let is_seeded = self.earlier_writes() <= usize::from(self.follows_a_password());
            for value in &self.issued {
                let is_kept = is_seeded && is_number(value) && has_its_address(value, &recorded, &replayed);
                let own = if is_kept { Some(value.clone()) } else { counterpart(value, &recorded, &replayed) };
                actor.substitutes.extend(own.map(|own| (value.clone(), own)));
            }
            replies.push(reply);
        }
        replies
    }
}

impl Actor {
    pub fn new(visitor: HttpSession) -> Self {
        Self {
            visitor,
            substitutes: BTreeMap::new(),
            shown_token: None,
            pages: Arc::default(),
            has_opened_the_item: false,
            login_headers: Vec::new(),
        }
    }

    /// The request with this side's own tokens and ids.
    pub fn adapt(&self, request: &Request) -> Request {
        let swap = |value: &str| self.substitutes.get(value).map_or(value, String::as_str).to_owned();
        let mut request = request.clone();
        let path = path_of(&request.path);
        request.path = path.split('/').map(swap).collect::<Vec<_>>().join("/") + &request.path[path.len()..];
        request.fields.iter_mut().for_each(|(_, value)| *value = swap(value));
        request
            .headers
            .iter_mut()
            .for_each(|(_, value)| *value = value.split(' ').map(swap).collect::<Vec<_>>().join(" "));
        request
    }

    /// For a side whose form lacks the token: what else it has handed out that might be one, with a field's name for it.
    pub fn possible_tokens(&self) -> Vec<(String, String)> {
        let cookies = self.visitor.cookies.values().filter(|(name, _)| is_token_name(name));
        let others = self
            .substitutes
            .values()
            .filter(|value| value.len() >= 8)
            .map(|value| ("csrf_token".to_owned(), value.clone()));
        let cookies = cookies.map(|(name, value)| (name.to_owned(), value.to_owned()));
        self.shown_token.clone().into_iter().chain(cookies).chain(others).take(4).collect()
    }

    pub fn use_token(&mut self, recorded: &str, token: String) {
        self.substitutes.insert(recorded.to_owned(), token);
    }
}

fn as_reply(exchange: &Exchange) -> Reply {
    let (status, Message { headers, body, .. }) = (exchange.status.unwrap_or_default(), &*exchange.response);
    Reply {
        first_status: status,
        status,
        path: exchange.path.clone(),
        headers: headers.clone(),
        body: String::from_utf8_lossy(body).into_owned(),
    }
}

fn issued_values(sent: &Exchange, typed: &[Entry]) -> Vec<String> {
    let is_opaque = |name: &str, value: &str| {
        !value.is_empty() && (is_token_name(name) || (value.len() >= 12 && !value.contains(' ')))
    };
    let fields = sent
        .fields
        .iter()
        .filter(|(name, value)| is_opaque(name, value) && !typed.iter().any(|entry| entry.is_field(name, value)));
    let headers = sent
        .request
        .headers
        .iter()
        .filter(|(name, _)| is_token_name(name) || name == "authorization" || name.starts_with("x-"));
    let values = fields.chain(headers).filter_map(|(_, value)| value.rsplit(' ').next());
    values.chain(sent.path_only().split('/').filter(|part| is_id(part))).map(str::to_owned).collect()
}

/// The parts of a reply in which a server hands out values.
fn handed_out(reply: &Reply) -> String {
    let headers =
        reply.headers.iter().filter(|(name, _)| name == "location" || name == "set-cookie" || is_token_name(name));
    format!(
        "{}\n{}\n",
        reply.body,
        headers.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n")
    )
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

/// Both hold an address with this id in it.
fn has_its_address(id: &str, recorded: &str, replayed: &str) -> bool {
    let addresses = pattern!(r"/[\w./-]+").find_iter(recorded).map(|found| found.as_str());
    let mut with_it = addresses.filter(|address| address.split('/').any(|part| part == id)).take(20);
    with_it.any(|address| whole_matches(replayed, &address[1..]).next().is_some())
}

/// What stands in `replayed` where `value` stood in `recorded`, going by the text that leads up to it.
fn counterpart(value: &str, recorded: &str, replayed: &str) -> Option<String> {
    let is_telling = |at: &usize| value.len() >= 8 || recorded[..*at].ends_with('/');
    whole_matches(recorded, value).filter(is_telling).take(4).find_map(|at| {
        let end = recorded[at + value.len()..].chars().next()?;
        [60, 30, 16].into_iter().find_map(|length| {
            let context = &recorded[recorded.ceil_char_boundary(at.saturating_sub(length))..at];
            let nth = recorded[..at].matches(context).count().checked_sub(1)?;
            let (start, _) = replayed.match_indices(context).nth(nth)?;
            let own = replayed[start + context.len()..].split(end).next()?;
            (!own.is_empty() && !own.contains(char::is_whitespace)).then(|| own.to_owned())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::counterpart;

    #[test]
    fn finds_the_other_sides_token_and_id() {
        let page = |token, id| {
            format!(
                r#"<input type="hidden" name="next" value="/"><input type="hidden" name="csrf" value="{token}"> <a href="/notes/{id}">"#
            )
        };
        let (recorded, replayed) = (page("aaaa1111bbbb", "7"), page("cccc2222", "12"));
        assert_eq!(counterpart("aaaa1111bbbb", &recorded, &replayed).as_deref(), Some("cccc2222"));
        assert_eq!(counterpart("7", &recorded, &replayed).as_deref(), Some("12"));
        assert_eq!(counterpart("aaaa1111bbbb", &recorded, "<p>no form</p>"), None);
    }
}
