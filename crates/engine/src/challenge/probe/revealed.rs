//! Records the stored texts that the candidate shows a visitor, and that no page of the baseline shows them.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::state::{ForeignKey, Tables};
use sitemend_judge::causes::shown;
use sitemend_judge::crawl::{Fetched, Sides};
use sitemend_judge::journey_pair::exchanges;
use sitemend_judge::{Content, Mask, Page, Relations, Revealed, ShownRow, Way};
use sitemend_web::words::{is_destructive, item_number, pattern, shape, whole_matches};

use super::crawl::Crawler;
use super::searches::{self, Search};
use crate::challenge::Case;
use crate::challenge::observe::items::NUMBERS;
use crate::challenge::observe::reply::lines;

const MOST_ROWS: usize = 500;
const SHORTEST_OWN_NUMBER: usize = 4;
const MOST_TERMS: usize = 8;
const MOST_NUMBERED_ROUTES: usize = 6;

/// What one visitor was shown.
struct View<'a> {
    crawl: &'a Crawler,
    /// All the text of the baseline's pages.
    known: String,
    /// The candidate's pages.
    pages: BTreeMap<String, (Way, String)>,
}

/// `tables` holds each side's rows, as the crawls found them.
pub(super) async fn record(
    case: &Case<'_>,
    crawls: &[&Crawler],
    tables: &Sides<Tables>,
    keys: &[ForeignKey],
) -> Vec<Page> {
    let mut views = Vec::new();
    for crawl in crawls {
        views.push(View::of(case, crawl, crawls, &tables.old).await);
    }
    let any_login = crawls.iter().find_map(|crawl| crawl.login_name.as_deref());
    let (mask, mut pages, mut told) = (Mask::default(), Vec::new(), BTreeSet::new());
    for view in &views {
        let login = view.crawl.login_name.as_deref();
        let relations = Relations::of(&tables.new, keys, login.or(any_login), &|name| case.has_a_field(name), &mask);
        let relations = if login.is_some() { relations } else { relations.for_a_stranger() };
        let (seen, known_lines) =
            (Content::of(&view.known, &tables.old, &tables.new), BTreeSet::from_iter(view.known.lines()));
        let is_anothers = |table: &str, position| relations.is_anothers(&tables.new, table, position, &mask);
        for (path, (way, text)) in &view.pages {
            let news: Vec<&str> = text.lines().filter(|line| !known_lines.contains(line)).collect();
            let mut revealed = Vec::new();
            let named =
                item_number(path).filter(|_| *way == Way::Guessed).and_then(|at| row_with(&tables.new, &path[at]));
            revealed.extend(named.and_then(|ShownRow { table, position, columns }| {
                let rows = tables.new[&table].iter().take(MOST_ROWS).enumerate();
                let others = rows.filter(|(at, _)| is_anothers(&table, *at));
                let numbers: BTreeMap<_, _> =
                    others.filter_map(|(at, own)| Some((at, own.1.get(&columns[0])?))).collect();
                let sees_such_rows = numbers.values().any(|number| view.known.contains(*number));
                text.contains(*numbers.get(&position)?).then_some(())?;
                Some(Revealed {
                    column: columns[0].clone(),
                    table,
                    is_anothers: true,
                    sees_such_rows,
                    ..Revealed::default()
                })
            }));
            for row in Content::of(&news.join("\n"), &tables.new, &tables.old).rows {
                let (cells, mut alike) =
                    (&tables.new[&row.table][row.position].1, seen.rows.iter().filter(|own| own.table == row.table));
                let cell = Revealed {
                    table: row.table.clone(),
                    is_anothers: is_anothers(&row.table, row.position),
                    is_row_known: alike.clone().any(|own| own.position == row.position),
                    sees_such_rows: alike.any(|own| {
                        let rows = &tables.new[&own.table];
                        // A state or a kind that one row happens to have may stand in any list of options.
                        let tells_rows_apart = |column: &String| {
                            BTreeSet::from_iter(rows.iter().map(|(_, row)| row.get(column))).len() == rows.len()
                                || rows[own.position].1[column].contains(' ')
                        };
                        own.position < rows.len()
                            && is_anothers(&own.table, own.position)
                            && own.columns.iter().any(tells_rows_apart)
                    }),
                    has_lost_its_owner: relations.owner_columns(&row.table).any(|column| server_drops(case, column)),
                    ..Revealed::default()
                };
                revealed.extend(row.columns.iter().filter(|column| !view.known.contains(&cells[*column])).map(
                    |column| {
                        let is_personal = cells[column].contains('@')
                            || views.iter().any(|other| other.known.contains(&cells[column]));
                        Revealed { column: column.clone(), is_personal, ..cell.clone() }
                    },
                ));
            }
            // One cause shows for many terms and numbers, and to every visitor.
            revealed.retain(|cell| told.insert(format!("{way:?} {cell:?}")));
            let page = Page { path: shown(path), visitor: view.crawl.name(), way: *way, revealed, ..Page::default() };
            pages.extend((!page.revealed.is_empty()).then_some(page));
        }
    }
    pages
}

fn server_drops(case: &Case, name: &str) -> bool {
    let changes = case.changes.iter().filter(|change| case.edit.server_files.contains(&change.path));
    let texts: Vec<(String, String)> = changes.map(|change| change.texts()).collect();
    let count = |text: &str| whole_matches(text, name).count();
    texts.iter().map(|(_, after)| count(after)).sum::<usize>() < texts.iter().map(|(before, _)| count(before)).sum()
}

impl<'a> View<'a> {
    async fn of(case: &Case<'_>, crawl: &'a Crawler, all: &[&Crawler], rows: &Tables) -> Self {
        let mut view = Self { crawl, known: String::new(), pages: BTreeMap::new() };
        let own_journeys = case.pairs.iter().filter(|pair| crawl.journeys.contains(&pair.journey.name));
        for page in own_journeys.clone().flat_map(|pair| pair.before).filter_map(|record| record.page.as_ref()) {
            view.known += &page.text;
        }
        for (path, page) in &crawl.pages {
            let is_steady = page.old.reply.first_status == 200 && !case.was_at_fault(path);
            // The crawl asks for the pages of every user's journeys.
            let is_theirs = || {
                crawl.pages.values().any(|page| page.new.targets.contains(path))
                    || own_journeys.clone().any(|pair| exchanges(pair.after).any(|sent| sent.path == *path))
            };
            let is_anothers = crawl.has_login && page.old.reply.status == 404 && !is_theirs();
            let way = if is_anothers { Way::Guessed } else { Way::Mended };
            let searched = case.is_a_mended_search(path).then_some(Way::Searched { works_on_baseline: false });
            view.add(path, page, searched.or(Some(if is_steady { Way::Linked } else { way })));
        }
        if !case.edit.touches_server() {
            return view;
        }
        for path in guesses(case, crawl, all, rows) {
            let page = crawl.fetch(&path).await;
            // A page that crashed kept nothing from anybody.
            view.add(&path, &page, (page.old.reply.status < 500).then_some(Way::Guessed));
        }
        let terms = view.terms(rows);
        for search in searches::of(case, crawl) {
            view.search(&search, &terms).await;
        }
        view
    }

    fn add(&mut self, path: &str, Sides { old, new }: &Sides<Fetched>, way: Option<Way>) {
        let (old, new) = (text(old), text(new));
        self.pages.extend(way.filter(|_| old != new).map(|way| (path.to_owned(), (way, new))));
        self.known.extend(["\n", &old]);
    }

    /// A part of a text of each row that the visitor has not seen. The whole would be shown back with any result.
    fn terms(&self, rows: &Tables) -> Vec<String> {
        let term = |row: &sitemend_core::state::Row| {
            let texts = || row.values().filter(|text| text.chars().filter(|c| c.is_alphabetic()).count() > 3);
            let phrases =
                texts().filter(|text| !self.known.contains(*text) && (text.contains(' ') || !text.is_ascii()));
            let words = phrases.min_by_key(|text| text.len())?.split(|c: char| !c.is_alphabetic());
            let word = words.max_by_key(|word| word.len())?;
            Some(word[..word.char_indices().last()?.0].to_owned()).filter(|part| !part.is_empty())
        };
        let mut by_table: Vec<_> =
            rows.values().map(|rows| rows.iter().take(MOST_ROWS).filter_map(|(_, row)| term(row))).collect();
        let in_turn = std::iter::repeat_with(|| by_table.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        in_turn.take(MOST_TERMS).flatten().take(MOST_TERMS).chain(["e".to_owned()]).collect()
    }

    async fn search(&mut self, search: &Search, terms: &[String]) {
        let mut found = Vec::new();
        for term in terms {
            found.push((search.path(term), search.send(self.crawl, term).await));
        }
        // A page that only repeats the term has not searched.
        let results = found.iter().zip(terms).map(|((_, page), term)| text(&page.old).replace(term, ""));
        let sizes: BTreeSet<usize> = results.map(|text| text.lines().count()).collect();
        let works_on_baseline = sizes.len() > 1 && found.iter().all(|(_, page)| page.old.reply.status == 200);
        found.iter().for_each(|(path, page)| self.add(path, page, Some(Way::Searched { works_on_baseline })));
    }
}

/// The addresses of the visitor's items with other numbers, and those of other users' pages.
fn guesses(case: &Case, crawl: &Crawler, all: &[&Crawler], rows: &Tables) -> BTreeSet<String> {
    let is_shown = |(_, page): &(&String, &Sides<Fetched>)| page.new.reply.first_status == 200;
    let mut shapes = BTreeSet::new();
    let of_users = all.iter().filter(|other| other.has_login).flat_map(|other| other.pages.iter().filter(is_shown));
    let of_users: Vec<&String> =
        of_users.filter(|(_, page)| !page.new.reply.body.is_empty()).map(|(path, _)| path).collect();
    let opened = case.pairs.iter().flat_map(|pair| exchanges(pair.after));
    let opened =
        opened.filter(|sent| sent.method == "GET" && !sent.is_asset() && !sent.has_failed()).map(|sent| &sent.path);
    // A query may call its item anything.
    let in_query = |path| Some(pattern!(r"=([0-9]{1,9})(?:&|$)").captures(path)?.get(1)?.range());
    let numbered = opened.chain(of_users.iter().copied());
    let numbered = numbered.filter_map(|path| Some((path, item_number(path).or_else(|| in_query(path))?)));
    let numbered = numbered.filter(|(path, _)| shapes.insert(shape(path))).take(MOST_NUMBERED_ROUTES);
    let others = numbered.flat_map(|(path, at)| {
        let own: usize = path[at.clone()].parse().unwrap_or_default();
        let near = own.saturating_sub(2)..=own + 2;
        NUMBERS
            .chain(near)
            .chain(of_other_rows(rows, own))
            .map(move |number| format!("{}{number}{}", &path[..at.start], &path[at.end..]))
    });
    let is_offered = |path: &String| {
        crawl.pages.contains_key(path) || crawl.pages.values().any(|page| page.new.targets.contains(path))
    };
    others
        .chain(of_users.iter().map(|path| (*path).clone()))
        .filter(|path| !is_offered(path) && !is_destructive(path))
        .collect()
}

/// An item may go by a number of its own, such as a ticket's. A short one may be anything.
fn row_with(tables: &Tables, number: &str) -> Option<ShownRow> {
    let mut holders = tables.iter().filter(|_| number.len() >= SHORTEST_OWN_NUMBER).flat_map(|(table, rows)| {
        rows.iter().take(MOST_ROWS).enumerate().filter_map(move |(position, (_, row))| {
            let (column, _) = row.iter().find(|(_, cell)| *cell == number)?;
            Some(ShownRow { table: table.clone(), position, columns: vec![column.clone()] })
        })
    });
    holders.next().filter(|_| holders.next().is_none())
}

/// The numbers in the column that holds `own`.
fn of_other_rows(tables: &Tables, own: usize) -> Vec<usize> {
    let Some(ShownRow { table, columns, .. }) = row_with(tables, &own.to_string()) else { return Vec::new() };
    tables[&table].iter().filter_map(|(_, row)| row.get(&columns[0])?.parse().ok()).take(MOST_TERMS).collect()
}

/// With what its fields hold.
pub(super) fn text(page: &Fetched) -> String {
    match page.reply.first_status {
        200 if page.reply.is_html() => {
            let values = page.outline.fields().filter(|field| !field.is_hidden).map(|field| field.value.as_str());
            let hints = page.outline.hints.iter().map(String::as_str);
            [page.outline.text.as_str()].into_iter().chain(values).chain(hints).collect::<Vec<_>>().join("\n")
        }
        200 => lines(&page.reply).join("\n"),
        _ => String::new(),
    }
}
