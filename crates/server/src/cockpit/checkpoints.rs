//! A site's versions in sequence, with what its suite did on each.

use std::path::Path;

use maud::{Markup, html};
use serde::Deserialize;
use sitemend_core::checkpoint::{Checkpoint, Standing};
use sitemend_core::evidence::Status;
use sitemend_core::input::shorten;

use super::parts::{empty, link, run_link, time};
use crate::app::App;
use crate::problem::Problem;

const PAGE: usize = 50;

#[derive(Deserialize)]
pub struct Wish {
    /// A folder; by default the first known site's.
    site: Option<String>,
    before: Option<String>,
}

pub fn render(app: &App, wish: &Wish) -> Result<Markup, Problem> {
    let sites = app.known_sites()?;
    let folder = wish.site.clone().or_else(|| Some(sites.first()?.folder.to_string_lossy().into_owned()));
    let all = folder.as_ref().map(|folder| app.home().checkpoints(Path::new(folder))).transpose()?.unwrap_or_default();
    let folder = folder.unwrap_or_default();
    let start = all.partition_point(|checkpoint| wish.before.as_ref().is_some_and(|before| checkpoint.id >= *before));
    let end = all.len().min(start + PAGE);
    Ok(html! {
        .page data-title="Checkpoints" {
            .title { div { h1 { "Checkpoints" } p.quiet { "Each version of a site that a run has seen, and what its journeys did there." } } }
            @if !folder.is_empty() {
                form.filters #filters data-search {
                    select.wide name="site" aria-label="Site" {
                        @if sites.iter().all(|site| site.folder != Path::new(&folder)) { option { (folder) } }
                        @for site in &sites {
                            option value=(site.folder.to_string_lossy()) selected[site.folder == Path::new(&folder)] { (site.name) " — " (site.place) }
                        }
                    }
                }
            }
            .stack #results {
                @if all.is_empty() {
                    (empty("flag", "No checkpoints yet", html! {
                        p.quiet { "Every run leaves one. Test a site while it works, and you can go back to that version when it breaks." }
                        .buttons { a.button.primary href=(link("/new", &[("site", &folder)])) { "Start a run" } }
                    }))
                } @else {
                    @if has_broken(&all) {
                        p.notice.unsure {
                            "This site has passed before, and fails now. In its folder, " code { "sitemend bisect" }
                            " finds the change that broke it, and " code { "sitemend restore" } " goes back. "
                            a href=(link("/new", &[("site", &folder)])) { "Repair it" }
                        }
                    }
                    table.card.list.checkpoints {
                        thead { tr { th { "When" } th { "Standing" } th { "Journeys" } th { "Files" } th { "Made by" } } }
                        tbody { @for index in start..end { (row(app, &all[index], all[index + 1..].iter().find(|earlier| earlier.from_folder))) } }
                    }
                    @if end < all.len() {
                        nav.buttons.pages aria-label="Pages" { a.button href=(link("/checkpoints", &[("site", &folder), ("before", &all[end - 1].id)])) { "Older" } }
                    }
                }
            }
        }
    })
}

fn has_broken(checkpoints: &[Checkpoint]) -> bool {
    let latest = checkpoints.iter().find(|checkpoint| checkpoint.from_folder);
    latest.is_some_and(|latest| latest.status == Standing::Failing) && checkpoints.iter().any(|each| each.last_passing)
}

fn row(app: &App, checkpoint: &Checkpoint, earlier: Option<&Checkpoint>) -> Markup {
    let tone = match checkpoint.status {
        Standing::Passing => "good",
        Standing::Failing => "bad",
        Standing::Inconclusive => "unsure",
        Standing::Partial | Standing::Untested => "",
    };
    let failing = checkpoint.journeys.iter().filter(|journey| journey.status != Status::Passed);
    let failing: Vec<&str> = failing.map(|journey| journey.name.as_str()).collect();
    let count = checkpoint.journeys.len();
    html! {
        tr id={ "checkpoint-" (checkpoint.id) } {
            th scope="row" { (time(&checkpoint.at)) .quiet.detail { code { (checkpoint.id) } } }
            td {
                span class={ "badge " (tone) } { (checkpoint.status.as_str()) }
                @if checkpoint.last_passing { " " span.badge.outline { "last passing" } }
            }
            td {
                @if count > 0 { (count - failing.len()) "/" (count) " pass" }
                .quiet.detail { (shorten(&failing.join(", "), 120)) }
            }
            td.quiet {
                code { (checkpoint.snapshot.get(..8).unwrap_or_default()) }
                .detail {
                    @match earlier {
                        _ if !checkpoint.from_folder => "from git or an earlier run",
                        Some(earlier) if earlier.snapshot == checkpoint.snapshot => "as before",
                        Some(_) => "changed",
                        None => "first seen",
                    }
                }
            }
            td {
                @match checkpoint.run.as_ref().filter(|run| app.home().has_run(run)) {
                    Some(run) => a href=(run_link(run)) { (checkpoint.command) },
                    None => (checkpoint.command),
                }
            }
        }
    }
}
