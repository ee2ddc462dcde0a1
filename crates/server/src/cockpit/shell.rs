//! The frame around every page, and the two pages that the script shows by itself.

use maud::{DOCTYPE, Markup, html};

use super::parts::icon;

const SECTIONS: [(&str, &str, &str); 4] = [
    ("/", "runs", "Runs"),
    ("/new", "plus", "New run"),
    ("/checkpoints", "flag", "Checkpoints"),
    ("/memory", "search", "Memory"),
];

pub fn render() -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { "sitemend" }
                link rel="icon" href="/assets/logo.svg";
                @for sheet in ["base", "parts", "run"] { link rel="stylesheet" href={ "/assets/" (sheet) ".css" }; }
                script type="module" src="/assets/main.js" {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.frame {
                    a.brand href="/" { img src="/assets/logo.svg" alt="" width="26" height="26"; "sitemend" }
                    nav aria-label="Main" {
                        @for (path, symbol, name) in SECTIONS { a href=(path) { (icon(symbol)) span { (name) } } }
                    }
                    .settings {
                        button.plain #theme type="button" { (icon("theme")) span { "Switch theme" } }
                        button.plain #sign-out type="button" { (icon("leave")) span { "Sign out" } }
                    }
                }
                .content {
                    p.notice.unsure #offline role="status" hidden { "The server does not answer. Trying again…" }
                    main #main tabindex="-1" {
                        noscript { p.notice { "The cockpit needs JavaScript. The command line does all that it does." } }
                    }
                }
                .unseen #announcer role="status" {}
                dialog #zoom aria-label="Screenshot" {
                    form method="dialog" { button { "Close" } }
                    img alt="";
                }
                template #sign-in { (sign_in()) }
                template #failure { (failure()) }
            }
        }
    }
}

fn sign_in() -> Markup {
    html! {
        .page data-title="Sign in" {
            form.card.gate #token-form {
                h1 { "Sign in" }
                p.quiet { "Open the address that " code { "sitemend serve" } " printed, or paste its token here." }
                label.field { span { "Token" } input name="token" type="password" required autocomplete="current-password"; }
                p.problem role="alert" {}
                button.primary { "Sign in" }
            }
        }
    }
}

fn failure() -> Markup {
    html! {
        .page data-title="This page cannot be shown" {
            .card.empty {
                (icon("alert"))
                h1 { "This page cannot be shown" }
                p.quiet.cause role="alert" {}
                .buttons { a.button.primary href="/" { "Back to the runs" } a.button href="" { "Try again" } }
            }
        }
    }
}
