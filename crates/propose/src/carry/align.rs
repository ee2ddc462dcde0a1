//! Lays a lesson's text over a place in another site's file.

use std::ops::Range;

use super::lesson::{Lesson, Step};
use super::tokens::{Text, Token};

/// Tokens on either side of the edit that say where it belongs.
const CONTEXT: usize = 30;
/// How many more tokens than the lesson the file may have on each side.
const SLACK: usize = 25;
const SKIP_COST: f64 = 0.12;
/// At this distance from an edit, a token counts half.
const NEAR: f64 = 6.0;
const GLANCE: usize = 5;

pub struct Alignment {
    /// From 0 to 1. A copy with other names comes to about 0.8, another site in the same idiom to about 0.5.
    pub fit: f64,
    /// For each of the lesson's tokens, the file's that stands for it.
    pub pairs: Vec<Option<usize>>,
    /// For each step, the file's tokens that give way.
    pub places: Vec<Range<usize>>,
}

/// A cheap guess, from 0 to 1, at how well the first step would fit at the token `at`.
pub fn glance(lesson: &Lesson, file: &Text, at: usize) -> f64 {
    let (own, first) = (&lesson.before.tokens, &lesson.steps[0].removed);
    let agreement = |offset: isize| {
        Some(
            own.get(first.start.checked_add_signed(offset)?)?
                .agreement(file.tokens.get(at.checked_add_signed(offset)?)?),
        )
    };
    let holds = |offset| agreement(offset).is_some_and(|agreement| agreement > 0.0);
    if !(holds(0) || first.is_empty() && holds(-1)) {
        return 0.0;
    }
    (-(GLANCE as isize)..GLANCE as isize).filter_map(agreement).sum::<f64>() / (2 * GLANCE) as f64
}

/// With the first step at the token `at`. `None` if some step has no place there.
pub fn align(lesson: &Lesson, file: &Text, at: usize) -> Option<Alignment> {
    let (own, start) = (&lesson.before.tokens, lesson.steps[0].removed.start);
    let end = own.len().min(lesson.steps.last()?.removed.end + CONTEXT);
    let weight = |index: usize| {
        let distance =
            |step: &Step| step.removed.start.saturating_sub(index + 1) + index.saturating_sub(step.removed.end);
        1.0 / (1.0 + lesson.steps.iter().map(distance).min().unwrap_or(0) as f64 / NEAR)
    };
    let sides: [(Vec<usize>, Vec<usize>); 2] = [
        ((0..start).rev().take(CONTEXT).collect(), (0..at).rev().take(CONTEXT + SLACK).collect()),
        ((start..end).collect(), (at..file.tokens.len()).take(end - start + SLACK).collect()),
    ];
    let (mut pairs, mut score, mut most) = (vec![None; own.len()], 0.0, 0.0);
    for (ours, theirs) in &sides {
        let weighted: Vec<(&Token, f64)> = ours.iter().map(|&index| (&own[index], weight(index))).collect();
        let (earned, matched) = extend(&weighted, &theirs.iter().map(|&index| &file.tokens[index]).collect::<Vec<_>>());
        matched.into_iter().for_each(|(our, their)| pairs[ours[our]] = Some(theirs[their]));
        score += earned;
        most += weighted.iter().map(|(_, weight)| weight).sum::<f64>();
    }
    let place = |(number, Step { removed, added }): (usize, &Step)| {
        if removed.is_empty() {
            let after_previous = removed.start.checked_sub(1).and_then(|previous| Some(pairs[previous]? + 1));
            let beside = [after_previous, pairs.get(removed.start).copied().flatten()];
            return beside.into_iter().flatten().find(|place| number > 0 || *place == at).map(|place| place..place);
        }
        let place = pairs[removed.start]?..pairs[removed.end - 1]? + 1;
        let is_whole = pairs[removed.clone()].iter().all(Option::is_some) && place.len() == removed.len();
        // What is taken out whole, to go or to move, may be longer or shorter here.
        ((is_whole || added.is_empty()) && (number > 0 || place.start == at)).then_some(place)
    };
    let places: Vec<Range<usize>> = lesson.steps.iter().enumerate().map(place).collect::<Option<_>>()?;
    places.is_sorted_by(|a, b| a.end <= b.start).then_some(Alignment { fit: score / most, pairs, places })
}

/// The best pairing that starts at the first of both and may end anywhere, with its score.
fn extend(ours: &[(&Token, f64)], theirs: &[&Token]) -> (f64, Vec<(usize, usize)>) {
    let width = theirs.len() + 1;
    // For each cell, its score and the cell that it was reached from.
    let mut cells = vec![(0.0, 0); (ours.len() + 1) * width];
    let mut best = 0;
    for cell in 1..cells.len() {
        let (row, column) = (cell / width, cell % width);
        let mut reached = (f64::MIN, 0);
        let mut consider = |from: usize, gain: f64| {
            if cells[from].0 + gain > reached.0 {
                reached = (cells[from].0 + gain, from);
            }
        };
        let weight = if row == 0 { 1.0 } else { ours[row - 1].1 };
        if row > 0 && column > 0 {
            let agreement = ours[row - 1].0.agreement(theirs[column - 1]);
            if agreement > 0.0 {
                consider(cell - width - 1, agreement * weight);
            }
        }
        if row > 0 {
            consider(cell - width, -SKIP_COST * weight);
        }
        if column > 0 {
            consider(cell - 1, -SKIP_COST * weight);
        }
        cells[cell] = reached;
        if reached.0 > cells[best].0 {
            best = cell;
        }
    }
    let path = std::iter::successors(Some(best), |&cell| (cell > 0).then(|| cells[cell].1));
    let paired = path.filter(|&cell| cell > 0 && cell - cells[cell].1 == width + 1);
    (cells[best].0, paired.map(|cell| (cell / width - 1, cell % width - 1)).collect())
}
