use sitemend_core::bisection::{Boundary, Search, Sight};

/// The boundary found, and the tries that it took.
fn search(length: usize, spare: usize, truth: impl Fn(usize) -> Sight) -> (Option<Boundary>, usize) {
    let (mut search, mut tried) = (Search::new(length, 1, spare), Vec::new());
    while let Some(revision) = search.choose() {
        assert!(revision > 0 && revision < length && !tried.contains(&revision), "{revision} after {tried:?}");
        tried.push(revision);
        search.record(revision, truth(revision));
    }
    (search.boundary(), tried.len())
}

fn at(bad: usize) -> Option<Boundary> {
    Some(Boundary { bad, good: bad + 1 })
}

#[test]
fn any_break_is_found_in_twice_the_logarithm_of_its_age() {
    for bad in 0..999 {
        let (found, tries) = search(1000, 0, |age| if age <= bad { Sight::Bad(1) } else { Sight::Good });
        assert_eq!(found, at(bad));
        assert!(tries <= 2 * (bad + 1).ilog2() as usize + 2, "{tries} tries for {bad}");
    }
}

#[test]
fn one_good_revision_is_found_between_the_break_and_the_time_before_the_feature() {
    for good in 1..199 {
        let truth = |age: usize| [Sight::Bad(1), Sight::Good, Sight::Bad(2)][(age.cmp(&good) as isize + 1) as usize];
        assert_eq!(search(200, 9, truth).0, at(good - 1), "{good}");
    }
}

#[test]
fn a_window_between_failures_that_look_alike_is_found_with_spare_tries() {
    let truth = |age| if (21..27).contains(&age) { Sight::Good } else { Sight::Bad(1) };
    assert_eq!(search(60, 0, truth).0, None);
    assert_eq!(search(60, 7, truth).0, at(20));
}

#[test]
fn an_older_fault_that_was_mended_is_not_blamed() {
    let truth = |age| match age {
        0..=9 => Sight::Bad(1),
        12..=40 => Sight::Bad(2),
        _ => Sight::Good,
    };
    assert_eq!(search(100, 8, truth).0, at(9));
}

#[test]
fn skipped_revisions_cost_little_and_leave_a_gap_only_beside_the_break() {
    let truth = |skipped: std::ops::Range<usize>| {
        move |age| match age {
            _ if skipped.contains(&age) => Sight::Skipped,
            0..=300 => Sight::Bad(1),
            _ => Sight::Good,
        }
    };
    for skipped in [2..299, 302..1000] {
        let (found, tries) = search(1000, 10, truth(skipped));
        assert_eq!(found, at(300));
        assert!(tries <= 40, "{tries}");
    }
    let (found, tries) = search(1000, 10, truth(270..400));
    assert_eq!(found, Some(Boundary { bad: 269, good: 400 }));
    assert!(tries <= 40, "{tries}");
}

#[test]
fn a_history_that_never_passed_costs_the_logarithm_and_the_spare_tries() {
    assert_eq!(search(1024, 5, |age| Sight::Bad(age as u64)), (None, 16));
    assert_eq!(search(1, 5, |_| Sight::Good), (None, 0));
}
