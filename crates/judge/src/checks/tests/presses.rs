use crate::testing::{effect, listed_with_evidence, matches_file, stored, typed};
use crate::{Content, Exploration, Press, Reaction, Recording, judge, needs_repeating};

const ROWS: &str = "jobs: id=1 item=Lamp paid=0\njobs: id=2 item=Kettle paid=0";

fn sound() -> Reaction {
    let tables = stored(ROWS, ROWS).before;
    Reaction {
        writes: vec!["POST /jobs/1".into()],
        effect: effect(ROWS, &ROWS.replacen("paid=0", "paid=1", 1)),
        content: Content::of("Lamp 12,50", &tables, &tables),
        ..Reaction::default()
    }
}

fn recording(reactions: Vec<[Reaction; 2]>) -> Recording {
    let press = Press {
        page: "/jobs".into(),
        words: "\"Pay\"".into(),
        typed: typed("note=hall"),
        reactions,
        ..Press::default()
    };
    let exploration = Exploration { visitor: "a stranger".into(), is_exact: true, presses: vec![press] };
    Recording { explorations: vec![exploration], ..Recording::default() }
}

fn other_row() -> Reaction {
    Reaction { effect: effect(ROWS, &ROWS.replace("Kettle paid=0", "Kettle paid=1")), ..sound() }
}

#[test]
fn each_difference_is_named() {
    let tables = stored(ROWS, ROWS).before;
    let pairs = [
        [Reaction { asks: true, ..Reaction::default() }, sound()],
        [sound(), Reaction { error: Some("Uncaught TypeError".into()), ..sound() }],
        [Reaction::default(), Reaction { submits: true, ..sound() }],
        [sound(), Reaction::default()],
        [sound(), other_row()],
        [sound(), Reaction { has_markup: true, ..sound() }],
        [sound(), Reaction { content: Content::of("Lamp 12,00", &tables, &tables), ..sound() }],
    ];
    let found = pairs.map(|pair| listed_with_evidence(judge(&recording(vec![pair.clone(), pair])).findings));
    assert!(found.iter().all(|text| !text.is_empty()), "{found:#?}");
    matches_file("src/checks/tests/presses.snap", &found.concat());
}

#[test]
fn a_difference_has_to_repeat_and_to_be_no_noise() {
    let once = recording(vec![[sound(), other_row()]]);
    assert!(needs_repeating(&once.patch, &once.explorations[0]));
    for again in [[sound(), sound()], [other_row(), sound()]] {
        assert_eq!(judge(&recording(vec![[sound(), other_row()], again])).findings, []);
    }
    let alike = recording(vec![[sound(), sound()]]);
    assert!(!needs_repeating(&alike.patch, &alike.explorations[0]));
}
