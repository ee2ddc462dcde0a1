//! The form that starts a run. `data-when` shows a part only for some values of a field; hidden fields are not sent.

use maud::{Markup, html};
use serde::Deserialize;
use sitemend_sandbox::SandboxKind;

use super::parts::{icon, problem};
use crate::app::App;
use crate::problem::Problem;
use crate::samples;
use crate::sites::KnownSite;
use crate::uploads::LARGEST_ARCHIVE_BYTES;

#[derive(Deserialize)]
pub struct Wish {
    /// The folder to pick at first.
    site: Option<String>,
}

pub fn render(app: &App, wish: &Wish) -> Result<Markup, Problem> {
    let sites = app.known_sites()?;
    Ok(html! {
        .page.narrow data-title="New run" {
            .title { div { h1 { "New run" } p.quiet { "It works on fresh copies. Nothing is written into your site until you approve a patch." } } }
            form.stack data-request="POST /api/runs" data-then="open" {
                (source(&sites, wish))
                (task(app))
                (problem())
                .buttons {
                    button.primary { (icon("play")) "Start the run" }
                    @if app.setup.options.sandbox == SandboxKind::Local {
                        span.quiet { "This server uses the local sandbox, which does not isolate a site. Uploads still run in Docker." }
                    }
                }
            }
        }
    })
}

fn source(sites: &[KnownSite], wish: &Wish) -> Markup {
    let samples = samples::list().samples;
    html! {
        fieldset.card {
            legend { "Which site?" }
            .tiles {
                @if !sites.is_empty() { (tile("source", "known", true, "Recent site", "Run here before")) }
                (tile("source", "sample", sites.is_empty(), "Sample", "With faults to plant"))
                (tile("source", "upload", false, "Upload", "A zip or tar archive"))
                (tile("source", "folder", false, "Folder", "On the server's machine"))
            }
            label.field data-when="source known" {
                span { "Site" }
                select name="site" {
                    @for site in sites {
                        @let folder = site.folder.to_string_lossy();
                        option value=(folder) selected[wish.site.as_deref() == Some(&folder)] { (site.name) " — " (site.place) }
                    }
                }
            }
            .stack data-when="source sample" {
                label.field {
                    span { "Sample site" }
                    select name="sample" { @for sample in &samples { option selected[sample.name == "contact"] { (sample.name) } } }
                }
                @for sample in &samples {
                    fieldset.ticks data-when={ "sample " (sample.name) } {
                        legend { "Faults to plant" }
                        @for (index, fault) in sample.faults.iter().enumerate() {
                            label.tick {
                                input type="checkbox" name="faults" value=(fault.name) data-as="item" checked[index == 0];
                                span { code { (fault.name) } " " span.quiet { (fault.description) } }
                            }
                        }
                    }
                }
            }
            .stack data-when="source upload" {
                label.field {
                    span { "Archive" }
                    input type="file" name="site" required accept=".zip,.tar,.gz,.tgz" data-largest=(LARGEST_ARCHIVE_BYTES);
                    small.quiet {
                        "Up to " (LARGEST_ARCHIVE_BYTES >> 20) " MB, with no links. It runs in Docker and gets none of your secrets. "
                        "If it has no sitemend.toml, one is written for it."
                    }
                }
                @for (site, upload) in sites.iter().filter_map(|site| Some((site, site.upload.as_ref()?))) {
                    .between id={ "upload-" (upload) } {
                        span { (site.name) " " span.quiet { (site.place) } }
                        button.small type="button" data-request={ "DELETE /api/uploads/" (upload) } { "Delete" span.unseen { " " (site.place) } }
                    }
                }
            }
            label.field data-when="source folder" {
                span { "Path" }
                input name="site" required placeholder="/home/ada/shop" spellcheck="false" autocapitalize="off";
                small.quiet { "A folder that holds sitemend.toml; " code { "sitemend init" } " writes one." }
            }
        }
    }
}

fn task(app: &App) -> Markup {
    html! {
        fieldset.card {
            legend { "What should it do?" }
            .tiles {
                (tile("command", "repair", true, "Repair", "Find a patch and prove it"))
                (tile("command", "verify", false, "Verify", "Judge a patch of yours"))
                (tile("command", "test", false, "Test", "Run the journeys once"))
                (tile("command", "scan", false, "Scan", "Crawl for broken links and forms"))
            }
            label.field data-when="command repair" {
                span { "Describe the problem " span.quiet { "(optional)" } }
                textarea name="goal" rows="3" placeholder="Nothing happens when I press Send on the contact page." {}
                small.quiet {
                    @match &app.setup.model {
                        Some(model) => { "It guides memory and " (model) ", which writes a journey for it if none fails yet." },
                        None => { "It guides the search of memory. Started with " code { "--model" } ", the server can also turn it into a journey." },
                    }
                }
            }
            label.field data-when="command verify" {
                span { "Patch" }
                textarea.code name="patch" rows="10" required spellcheck="false" wrap="off" {}
                small.quiet { "A unified diff, as from " code { "git diff" } ", or a JSON patch." }
            }
            label.tick data-when="command repair" {
                input type="checkbox" name="scan";
                span { "Scan first " span.quiet { "to repair what a crawl finds, even with no journeys" } }
            }
            label.tick data-when="command repair verify" {
                input type="checkbox" name="hold";
                span { "Hold each patch for approval " span.quiet { "before it is run, even in the sandbox" } }
            }
        }
    }
}

fn tile(field: &str, value: &str, is_chosen: bool, name: &str, hint: &str) -> Markup {
    html! {
        label.tile {
            input type="radio" name=(field) value=(value) checked[is_chosen] data-as=[(field == "source").then_some("nothing")];
            b { (name) } " " small.quiet { (hint) }
        }
    }
}
