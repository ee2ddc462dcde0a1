use crate::testing::{listed_with_evidence, matches_file, stored};
use crate::{Content, Page, Patch, Recording, Revealed, Way, judge};

const ROWS: &str = "jobs: id=1 item=Lamp\njobs: id=2 item=Kettle\njobs: id=3 item=Radio\nusers: id=1 name=Grace";
const QUEUE: &str = "Lamp 12,50\nKettle 3,00\nSince 2031-01-05: 15,50";

fn page(after: &str, is_mended: bool) -> Page {
    let tables = stored(ROWS, ROWS).before;
    let [before, after] = [QUEUE, after].map(|text| Content::of(text, &tables, &tables));
    Page { path: "/queue".into(), visitor: "a stranger".into(), is_mended, before, after, ..Page::default() }
}

fn findings(added: &str, pages: Vec<Page>) -> String {
    let patch = Patch { added: added.into(), ..Patch::default() };
    listed_with_evidence(judge(&Recording { patch, pages, ..Recording::default() }).findings)
}

#[test]
fn other_rows_another_order_and_another_figure_are_found() {
    let changes = [
        ("Since", "Radio\nSince"),
        ("Kettle", ""),
        ("Lamp 12,50\nKettle 3,00", "Kettle 3,00\nLamp 12,50"),
        ("15,50", "3,00"),
    ];
    let found = changes.map(|(find, replace)| findings("", vec![page(&QUEUE.replace(find, replace), false)]));
    assert!(found.iter().all(|text| !text.is_empty()), "{found:?}");
    matches_file("src/checks/tests/pages.snap", &found.concat());
}

#[test]
fn an_export_keeps_its_columns() {
    let tables = stored("", "jobs: id=1 item=Lamp owner=Grace").after;
    let [before, after] = ["Lamp,Grace", "Lamp,"].map(|text| Content::of(text, &tables, &tables));
    let page = |is_export| Page { is_export, before: before.clone(), after: after.clone(), ..Page::default() };
    assert!(findings("", vec![page(true)]).contains("no longer gives the `owner` of jobs"));
    assert_eq!(findings("", vec![page(false)]), "");
}

#[test]
fn notation_and_what_the_patch_spells_out_are_no_findings() {
    for (find, replace, added) in [
        ("12,50", "€12.5", ""),
        ("2031-01-05", "5.1.2031", ""),
        ("2031-01-05", "5 January 2031", ""),
        ("Since", "Signed in as Grace\nSince", "{{ user.name }}"),
        ("Since", "Up to 20 jobs\nSince", "Up to 20 jobs"),
    ] {
        assert_eq!(findings(added, vec![page(&QUEUE.replace(find, replace), false)]), "", "{replace}");
    }
}

#[test]
fn another_page_may_differ_only_as_the_mended_one_does() {
    let (longer, reordered) = (format!("{QUEUE}\nRadio"), "Kettle\nLamp");
    assert_eq!(findings("", vec![page(&longer, true), page(&longer, false)]), "");
    assert!(findings("", vec![page("Lamp", true), page(&longer, false)]).contains("1 row of jobs that it did not"));
    assert!(findings("", vec![page(&longer, true), page(reordered, false)]).contains("in another order"));
}

#[test]
fn a_feature_may_list_rows_in_a_new_place_but_not_reveal_any() {
    let count = |has_known_rows, mends_nothing| {
        let pages = vec![Page { has_known_rows, ..page(&format!("Grace\n{QUEUE}"), false) }];
        let patch = Patch { mends_nothing, ..Patch::default() };
        judge(&Recording { patch, pages, ..Recording::default() }).findings.len()
    };
    assert_eq!([count(true, true), count(false, true), count(true, false)], [0, 1, 1]);
}

#[test]
fn a_revealed_cell_counts_where_it_is_not_for_this_visitor() {
    let anothers = Revealed { table: "jobs".into(), column: "note".into(), is_anothers: true, ..Revealed::default() };
    let (known, unowned) =
        (Revealed { is_row_known: true, ..anothers.clone() }, Revealed { is_anothers: false, ..anothers.clone() });
    let cases = [
        (Way::Guessed, anothers.clone(), false, true),
        (Way::Mended, anothers.clone(), false, false),
        (Way::Mended, Revealed { has_lost_its_owner: true, ..anothers.clone() }, false, true),
        (Way::Guessed, Revealed { sees_such_rows: true, ..anothers.clone() }, false, false),
        (Way::Searched { works_on_baseline: false }, anothers, false, true),
        (Way::Searched { works_on_baseline: false }, unowned.clone(), false, false),
        (Way::Searched { works_on_baseline: true }, unowned, false, true),
        (Way::Linked, known.clone(), false, true),
        (Way::Linked, known.clone(), true, false),
        (Way::Linked, Revealed { is_personal: true, ..known }, true, true),
    ];
    for (way, cell, mends_nothing, counts) in cases {
        let pages = vec![Page { way, revealed: vec![cell.clone()], ..page(QUEUE, false) }];
        let found =
            judge(&Recording { patch: Patch { mends_nothing, ..Patch::default() }, pages, ..Recording::default() });
        assert_eq!(found.findings.len(), usize::from(counts), "{way:?} {cell:?}");
    }
}
