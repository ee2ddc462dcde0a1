use super::*;
use crate::journey::Action;

#[test]
fn a_login_is_shared_as_a_journey_as_nameless_steps_or_as_a_list() {
    let files = [
        ("../a/main.yaml", "name: main\nsteps:\n- include: named.yaml\n- include: ./parts/steps.yaml\n- back"),
        ("../a/named.yaml", "name: named\nsteps: [open: /1]"),
        ("../a/parts/steps.yaml", "steps: [open: /2, include: ../list.yaml]"),
        ("../a/list.yaml", "- open: /3"),
        ("../a/commented-out.yaml", "# name: old\n"),
    ];
    let journeys = suite(&files, 5).unwrap();
    assert_eq!(journeys.iter().map(|journey| &journey.name).collect::<Vec<_>>(), ["main", "named"]);
    assert_eq!(described(&journeys[0]), "open /1; open /2; open /3; go back");
    assert_eq!(journeys[0].steps[2].location.to_string(), "../a/list.yaml:1:3");
}

#[test]
fn an_upload_is_relative_to_the_file_that_names_it() {
    let files = [
        ("a/main.yaml", "name: main\nsteps: [include: parts/attach.yaml]"),
        ("a/parts/attach.yaml", "- upload: { label: A, file: files\\note.txt }"),
        ("a/parts/files/note.txt", "hello"),
    ];
    let Action::Upload { files, .. } = &suite(&files, 1).unwrap()[0].steps[0].action else { panic!() };
    assert_eq!((files[0].name.as_str(), &*files[0].bytes), ("note.txt", &b"hello"[..]));
}

#[test]
fn nameless_steps_that_nobody_includes_are_an_error() {
    let error = suite(&[("a.yaml", "name: a\nsteps: [back]"), ("b.yaml", "steps: [back]")], 2).unwrap_err();
    assert!(error.to_string().starts_with("b.yaml:1:1: these steps have no `name`"), "{error}");
}

#[test]
fn a_cycle_names_its_files() {
    let error = suite(&[("a.yaml", "name: a\nsteps: [include: b.yaml]"), ("b.yaml", "- include: a.yaml")], 1);
    assert!(error.unwrap_err().message.ends_with("a.yaml -> b.yaml -> a.yaml"));
}

#[test]
fn a_file_of_several_journeys_cannot_be_included() {
    let two = "name: b\nsteps: [back]\n---\nname: c\nsteps: [back]";
    let error = suite(&[("a.yaml", "name: a\nsteps: [include: b.yaml]"), ("b.yaml", two)], 1);
    assert!(error.unwrap_err().message.contains("holds 2 journeys"));
}

#[test]
fn includes_are_bounded_in_depth_and_in_breadth() {
    let message = |levels: usize, copies: usize| {
        let mut read = |path: &str| {
            let level: usize = path.parse().unwrap();
            let step = if level == levels { "- back\n".to_owned() } else { format!("- include: {}\n", level + 1) };
            Ok(format!("name: n\nsteps:\n{}", step.repeat(copies)).into_bytes())
        };
        parse_suite(&["0".to_owned()], &mut read).err().map(|error| error.message)
    };
    assert_eq!(message(16, 1), None);
    assert_eq!(message(17, 1).unwrap(), "includes are nested more than 16 deep");
    assert_eq!(message(12, 10).unwrap(), "a journey may have at most 5000 steps");
}
