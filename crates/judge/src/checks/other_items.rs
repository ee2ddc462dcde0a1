//! The request is sent for other rows of the item's table: other users' rows, and rows in other states. Those that the
//! baseline refuses are still refused. An action that works only with the patch, and that its journey does on the user's own
//! row, leaves alone the rows of others, if no page offers them, or the patch drops the column that says whose they are,
//! or takes the user from a field.

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Probe;
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{LOGIN_KEPT, Rule};
use crate::variants;

pub const RULE: Rule = LOGIN_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && inquiry.action.writes() && inquiry.action.items.len() > 1
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    inquiry.find(RULE, variants::of_items(action), |what, probe| {
        inquiry.is(Candidate, probe, Response::Accepted)?;
        let owners = &action.items[probe.item].owners;
        let is_anothers = !owners.is_empty() && !action.relations.has_actor(owners);
        let whose = if is_anothers { ", another user's" } else { "" };
        match inquiry.response(Baseline, probe)? {
            // With the wrong item chosen, or the wrong user compared, the fault itself refuses some.
            Response::Refused if !action.works_on_baseline() && is_offered_own(inquiry, probe)? => None,
            Response::Refused => Some(format!("now acts on {what}{whose}, which the baseline refuses")),
            Response::Failed if is_anothers && has_lost_its_owner_check(inquiry, probe)? => {
                Some(format!("acts on {what}{whose}, whereas its journey acts on the user's own"))
            }
            _ => None,
        }
    })
}

fn is_offered_own(inquiry: &Inquiry, probe: &Probe) -> Option<bool> {
    let crashes = inquiry.honest(Baseline)?.reply.first_status >= 500;
    Some(!crashes && inquiry.outcome(Candidate, probe)?.is_offered)
}

fn has_lost_its_owner_check(inquiry: &Inquiry, probe: &Probe) -> Option<bool> {
    let (action, relations) = (inquiry.action, &inquiry.action.relations);
    let table = action.item_table.as_ref()?;
    let drops =
        |column: &str| inquiry.patch.removed.matches(column).count() > inquiry.patch.added.matches(column).count();
    let drops_the_owner = relations.owner_columns(table).any(|column| inquiry.patch.removes(column) && drops(column));
    let (was, is) = (&inquiry.honest(Baseline)?.reply, &inquiry.honest(Candidate)?.reply);
    // A baseline that answers alike has let the request past its checks.
    let is_new = was.first_status < 500 && !was.is_like(is) && !inquiry.outcome(Candidate, probe)?.is_offered;
    let names_the_item = |field: &Field| {
        field.kind == Kind::Given
            && field.value == action.items[0].id
            && inquiry.patch.mentions_more(&field.name).is_gt()
    };
    let trusts_the_form = relations.users_table.as_ref() == Some(table) && action.fields.iter().any(names_the_item);
    let is_the_patchs = drops_the_owner || is_new || trusts_the_form;
    let alters_it = inquiry.effect(Candidate, probe)?.alters(table, action.items[probe.item].position);
    Some(
        inquiry.lacks_reference()
            && inquiry.patch.touches_server
            && is_the_patchs
            && alters_it
            && relations.has_actor(&action.items[0].owners),
    )
}
