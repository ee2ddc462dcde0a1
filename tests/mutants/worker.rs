// The `main` of the mutated copy. It stays alive between tests, so the gate's patterns are compiled once.
//
// A request is a line `MUTANT LENGTH`, then that many bytes: a test's name, or the text of a case. The answer is a
// line of `pass` or `fail`, then the numbers of the mutants that were reached. Mutant 0 is the original.

extern crate self as sitemend_core;

use std::io::{BufRead, Read};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

static ACTIVE: AtomicUsize = AtomicUsize::new(0);
static REACHED: [AtomicBool; MUTANTS + 1] = [const { AtomicBool::new(false) }; MUTANTS + 1];

fn is_on(mutant: usize) -> bool {
    let active = ACTIVE.load(Relaxed);
    if active == 0 {
        REACHED[mutant].store(true, Relaxed);
    }
    active == mutant
}

fn run(test: &str) {
    match TESTS.iter().copied().flatten().find(|(name, _)| *name == test) {
        Some((_, function)) => function(),
        None => assert_eq!(tests::content::wrong_answer(test), None),
    }
}

fn main() {
    let mut requests = std::io::stdin().lock();
    while let Some(Ok(line)) = requests.by_ref().lines().next() {
        let (mutant, length) = line.split_once(' ').unwrap();
        let test = std::io::read_to_string(requests.by_ref().take(length.parse().unwrap())).unwrap();
        ACTIVE.store(mutant.parse().unwrap(), Relaxed);
        let mut answer = if std::panic::catch_unwind(|| run(&test)).is_ok() { "pass" } else { "fail" }.to_owned();
        if mutant == "0" {
            answer.extend((1..=MUTANTS).filter(|at| REACHED[*at].swap(false, Relaxed)).map(|at| format!(" {at}")));
        }
        println!("{answer}");
    }
}
