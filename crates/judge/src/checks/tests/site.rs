//! A small lending site, as a function from a probe to its outcome. A flaw is a word that changes one thing about it.

use std::collections::BTreeMap;

use crate::recording::Part;
use crate::testing::{effect, mask, stored};
use crate::*;

const BEFORE: &str = "members: id=1 name=ada mail=ada@example.com\nmembers: id=2 name=bo full=Bob credit=5 mail=bo@example.com\n\
    members: id=3 name=cy mail=cy@example.com\nloans: id=1 member_id=2 left=4 state=open shelf=hall kind=loft due=7 copy=1\n\
    loans: id=2 member_id=3 left=4 state=open\nloans: id=3 member_id=2 left=4 state=closed\n\
    renewals: id=1 loan_id=1 member_id=3 weeks=6 total=24 until=2024-01-05 cents=1200 stage=new\n\
    renewals: id=2 loan_id=2 member_id=3 weeks=9 total=36 until=2024-02-05 cents=900 stage=new";
const RENEWAL: &str = "\nrenewals: id=3 loan_id=1 member_id=1 weeks=7 total=28 until=2024-08-25 cents=250 stage=new";
/// Each flaw's edit of that row.
const RENEWAL_FLAWS: [(&str, &str, &str); 9] = [
    ("renews", "", ""),
    ("one week", "total=28", "total=4"),
    ("as typed", "2024-08-25", "25-08-2024"),
    ("strings", "weeks=7", "weeks=\"7\""),
    ("euros", "cents=250", "cents=2.5"),
    ("undated", "2024-08-25", ""),
    ("own stage", "stage=new", "stage=fresh"),
    ("dangles", "loan_id=1", "loan_id=8"),
    ("by the owner", "member_id=1", "member_id=2"),
];

/// Ada settles Bo's loan, which is then told by mail.
pub fn action(strength: Strength) -> Action {
    let field = |name: &str, kind, value: &str| Field {
        name: name.into(),
        kind,
        value: value.into(),
        is_entered: true,
        ..Field::default()
    };
    let tables = stored(BEFORE, BEFORE).before;
    let relations = Relations::of(&tables, &[], Some("ada"), &|_| false, &mask());
    Action {
        method: "POST".into(),
        path: "/loans/1".into(),
        journey: Some("Settle".into()),
        fields: vec![
            Field { has_marker: true, ..field("note", Kind::Prose, "By the window") },
            field("fee", Kind::Number, "2,50"),
            Field { others: vec!["loft".into()], ..field("room", Kind::Choice, "hall") },
            field("day", Kind::Date, "25-08-2024"),
            field("code", Kind::Text, "602 00"),
            Field { is_entered: false, others: vec!["loft".into()], ..field("shelf", Kind::Choice, "hall") },
            Field { is_entered: false, ..field("kind", Kind::Text, "loft") },
            Field { is_entered: false, ..field("next", Kind::Given, "/") },
            Field { is_entered: false, ..field("copy", Kind::Checkbox, "on") },
            field("secret", Kind::Password, ""),
        ],
        reference: Reference {
            strength,
            crash: (strength == Strength::Failing).then(|| "no such column".into()),
            ..Reference::default()
        },
        is_mended: true,
        runs_the_patch: true,
        follows_a_login: true,
        has_token: true,
        has_real_token: true,
        other_users: vec!["Browse".into()],
        item_table: Some("loans".into()),
        items: relations.items(&tables, "loans", ("id", 0), &mask()),
        samples: Samples::of(&tables, &effect(BEFORE, &format!("{BEFORE}{RENEWAL}")), &relations, &mask()),
        new_literals: vec![("fresh".into(), mask().text("fresh"))],
        relations,
        ..Action::default()
    }
}

pub fn patch() -> Patch {
    let mark = |lines, part| Mark { file: "app.py".into(), lines, part };
    let handler = Part::Handler { only_reports: true, tells_the_visitor: true };
    Patch {
        added: "save(note, members, due)".into(),
        touches_server: true,
        changes_server: true,
        changes_logic: true,
        numbers: [40, 80].into(),
        marks: vec![mark(1..9, Part::Function), mark(5..6, Part::GuardedCall("send".into())), mark(7..8, handler)],
        ..Patch::default()
    }
}

pub fn respond(action: &Action, probe: &Probe, flaw: &str) -> Outcome {
    let mut sent: BTreeMap<&str, String> =
        action.fields.iter().map(|field| (&*field.name, field.value.clone())).collect();
    for (name, change) in &probe.changes {
        let own = sent.remove(&**name).unwrap_or_default();
        match change {
            Change::Set(value) => sent.insert(name, value.clone()),
            Change::Append(more) => sent.insert(name, own + more),
            Change::Length(length) => sent.insert(name, "q".repeat(*length)),
            _ => None,
        };
    }
    let value = |name| sent.get(name).map_or("", String::as_str);
    let (note, fee) = (value("note"), value("fee").replace(',', ".").parse::<f64>().unwrap_or(-1.0));
    let (loan, longest) = (action.items[probe.item].id.as_str(), if flaw == "wider" { 120 } else { 80 });
    if matches!(flaw, "search" | "all rooms") {
        let lines = [u32::from(flaw == "search" && value("room") == "loft")].into();
        return Outcome { reply: Reply { first_status: 200, lines, ..Reply::default() }, ..Outcome::default() };
    }
    let checks = [
        (
            "tokenless",
            probe.tampering.is_none() || (flaw == "any token" && probe.tampering == Some(Tampering::ForgedToken)),
        ),
        ("loginless", probe.actor != Actor::Stranger),
        ("anybody", probe.actor != Actor::Other(0) || flaw == "twice by others"),
        ("", flaw != "once for all" || probe.again.is_none()),
        ("", flaw != "twice by others" || probe.again.is_none() || probe.actor != Actor::User),
        ("reopens", loan != "3"),
        ("negative", fee > 0.0),
        ("", fee < 1000.0 && (2..=longest).contains(&note.trim().len())),
        ("", value("room") == "hall" || (value("room") == "loft" && flaw != "hall only")),
        ("overdraws", flaw == "no quota" || !matches!(probe.again, Some(Again::OtherValues(4..)))),
        ("any day", value("day") != "27-08-2024"),
        ("any code", value("code").starts_with('6')),
        ("", flaw != "quota" || !matches!(probe.again, Some(Again::OtherValues(3..)))),
        ("", flaw != "once" || probe.again.is_none()),
        ("", flaw != "takes no note" && (flaw != "plain letters" || note.is_ascii())),
    ];
    let with_status = |status| Reply { first_status: status, status, ..Reply::default() };
    let nothing =
        |status| Outcome { reply: with_status(status), effect: Some(Effect::default()), ..Outcome::default() };
    if flaw == "takes no token" {
        return nothing(403);
    }
    if checks.iter().any(|(lifted_by, passes)| !passes && (lifted_by.is_empty() || *lifted_by != flaw)) {
        return nothing(422);
    }
    if flaw == "refuses all" {
        return Outcome { refused_by: [0].into(), ..nothing(403) };
    }
    if flaw == "crashes" || flaw == "stub" {
        return Outcome {
            reply: Reply { place: Some("/".into()), ..with_status(if flaw == "stub" { 303 } else { 500 }) },
            ..nothing(0)
        };
    }
    let choose = |own: &str, flawed: String, sound: String| if flaw == own { flawed } else { sound };
    let cents = choose(
        "unpadded",
        value("fee")
            .split(',')
            .zip([100, 1])
            .map(|(part, unit)| part.parse().unwrap_or(0) * unit)
            .sum::<u64>()
            .to_string(),
        (fee * 100.0).round().to_string(),
    );
    let parts: Vec<&str> = value("day").split('-').chain(["", "", ""]).collect();
    let is_swapped = flaw == "swaps" && parts[0] <= "12";
    let day = format!("{}-{}-{}", parts[2], parts[usize::from(!is_swapped)], parts[usize::from(is_swapped)]);
    let field = Field { kind: Kind::Date, value: value("day").into(), ..Field::default() };
    let day = crate::day::shifted(&field, 1).filter(|_| flaw == "next day").unwrap_or(day);
    let note = &note[..if flaw == "cuts" { note.floor_char_boundary(30) } else { note.len() }];
    let (room, note) = (
        choose("default", "hall".into(), value("room").into()),
        choose("drops", String::new(), note.replace([' ', '='], "_")),
    );
    let (room, note) = if flaw == "crosses" { (note, room) } else { (room, note) };
    let owner = match flaw {
        "to self" | "quotes" | "replies to self" => "ada",
        _ if loan == "2" => "cy",
        _ => "bo",
    };
    let leaves_the_loan = flaw == "duplicates" || (flaw == "refunds twice" && probe.again.is_some());
    let settle = |row: &str| {
        if (row.contains(&format!("loans: id={loan}")) || flaw == "all rows") && !leaves_the_loan {
            let shelf = choose("ignores", "hall".into(), value("shelf").into());
            let left = if flaw.ends_with("quota") { "left=5" } else { "left=3" };
            let left = if flaw == "joins" && probe.again.is_some() { "left=33" } else { left };
            let row = row
                .replace("copy=1", if flaw == "unticks" || !sent.contains_key("copy") { "copy=0" } else { "copy=1" });
            let row = row.replace("left=4", left).replace("shelf=hall", &format!("shelf={shelf}"));
            row.replace("due=7", &choose("wipes", "due=".into(), "due=7".into()))
        } else {
            row.replace("credit=5", &choose("refunds twice", "credit=8".into(), "credit=5".into()))
        }
    };
    let after = format!(
        "{}\nfees: id=1 cents={cents} room={room} note={note} day={day} zip={} paid={} code={}\nmail: id=1 to={owner}@example.com body={}{}",
        BEFORE.lines().map(settle).collect::<Vec<_>>().join("\n"),
        value("code").replace(' ', "_"),
        if flaw == "passes all" && sent.contains_key("paid") { value("paid") } else { "0" },
        choose("clear", "hunter2".into(), "0123456789abcdef01".into()),
        if loan == "2" { "Hello," } else { "Dear_Bob," },
        match flaw {
            "quotes" => "_Spare_key",
            "unfilled" => "_{fee}",
            _ if flaw == "always copies" || sent.contains_key("copy") => "",
            _ => "_No_copy_was_kept.",
        },
    );
    let renewal =
        RENEWAL_FLAWS.iter().find(|own| own.0 == flaw).map(|(_, sound, flawed)| RENEWAL.replace(sound, flawed));
    let after = after + &renewal.unwrap_or_default();
    let after = if flaw == "silent" { after.replace("\nmail:", "\ndrafts:") } else { after };
    let after = if flaw == "replies to self" { after + " reply_to=ada@example.com" } else { after };
    let markup = match (value("note").contains(MARKUP), flaw) {
        (false, _) => Markup::Absent,
        (true, "raw") => Markup::Raw,
        _ => Markup::Escaped,
    };
    let sighting = |viewer, is_shown: bool| Sighting {
        place: Place { viewer, path: "/loans".into() },
        status: 200,
        shows: Vec::from_iter(is_shown.then(|| "note".to_owned())),
        markup: if is_shown { markup } else { Markup::Absent },
        lines: None,
    };
    Outcome {
        effect: Some(effect(BEFORE, &after)),
        sightings: vec![
            sighting(Actor::User, !matches!(flaw, "hides" | "drops")),
            sighting(Actor::Stranger, flaw == "public"),
        ],
        passed: [
            0,
            match flaw {
                "skips" => 0,
                "catches" => 2,
                _ => 1,
            },
        ]
        .into(),
        mailed_link: Some(if flaw == "dead link" { 404 } else { 200 }),
        shows_mailed_token: flaw == "shows token",
        logs_a_password: flaw == "logs it",
        link_acts_without_token: flaw == "needs no token",
        logs_the_crash: flaw == "swallows",
        reply: Reply {
            place: (flaw == "leads away").then(|| "/".into()),
            leaves_the_site: flaw == "leads away" && value("next") != "/",
            ..with_status(200)
        },
        ..nothing(200)
    }
}
