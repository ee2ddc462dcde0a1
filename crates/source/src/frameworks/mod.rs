//! What is particular to each framework, one a file. To add one, write its file and list it in [`ALL`].

mod django;
mod express;
mod fastapi;
mod flask;
mod go;
mod htmx;
mod laravel;
mod nest;
mod rails;
mod react;
mod sinatra;
mod symfony;
mod tornado;
mod vue;

use std::sync::LazyLock;

use regex::Regex;

use crate::routes::{Mount, Route};
use crate::{File, Site};

pub const ALL: [&Framework; 14] = [
    &django::DJANGO,
    &express::EXPRESS,
    &fastapi::FASTAPI,
    &flask::FLASK,
    &go::GO,
    &htmx::HTMX,
    &laravel::LARAVEL,
    &nest::NEST,
    &rails::RAILS,
    &react::REACT,
    &sinatra::SINATRA,
    &symfony::SYMFONY,
    &tornado::TORNADO,
    &vue::VUE,
];

/// Patterns are regular expressions in which each alternative captures one name. An empty one finds nothing.
pub struct Framework {
    /// A text that the code of a site holds if it uses this framework.
    pub sign: &'static str,
    /// Those that are not declared by a call named after a method.
    pub routes: fn(&Site, &File, &[Mount]) -> Vec<Route>,
    /// Given the command that starts the site: one that prints its routes.
    pub list_routes: fn(&Site, &[String]) -> Option<Vec<String>>,
    /// The names in calls that build a route's address.
    pub route_names: &'static str,
    /// Such a call for a route with no parameters, if this file may make one.
    pub link: fn(&File, &str) -> Option<String>,
    /// The names of the fields that a handler reads.
    pub field_reads: &'static str,
    /// The ways in which a template writes the CSRF token's field. It captures nothing.
    pub token_markup: &'static str,
    /// The way to write it, if the site checks tokens.
    pub token_field: fn(&Site) -> Option<&'static str>,
    /// Its modules, each with the names that handlers import from it.
    pub exports: &'static [(&'static str, &'static str)],
    /// Attributes of a template that become another on the page.
    pub renamed_attributes: &'static [(&'static str, &'static str)],
    /// Attributes that send a request, each with its method.
    pub sending_attributes: &'static [(&'static str, &'static str)],
}

const PLAIN: Framework = Framework {
    sign: "",
    routes: |_, _, _| Vec::new(),
    list_routes: |_, _| None,
    route_names: "",
    link: |_, _| None,
    field_reads: "",
    token_markup: "",
    token_field: |_| None,
    exports: &[],
    renamed_attributes: &[],
    sending_attributes: &[],
};

pub static ROUTE_NAMES: LazyLock<Regex> = LazyLock::new(|| joined(|framework| framework.route_names));
pub static FIELD_READS: LazyLock<Regex> = LazyLock::new(|| joined(|framework| framework.field_reads));
pub static TOKEN_MARKUP: LazyLock<Regex> = LazyLock::new(|| joined(|framework| framework.token_markup));

fn joined(pattern: fn(&Framework) -> &'static str) -> Regex {
    let patterns: Vec<&str> = ALL.into_iter().map(pattern).filter(|pattern| !pattern.is_empty()).collect();
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
}

impl Site<'_> {
    pub fn frameworks(&self) -> impl Iterator<Item = &'static Framework> {
        ALL.into_iter().filter(|framework| self.holds(framework.sign))
    }

    /// A command that makes the app print its routes, given the one that starts it.
    pub fn command_for_routes(&self, start: &[String]) -> Option<Vec<String>> {
        self.frameworks().find_map(|framework| (framework.list_routes)(self, start))
    }

    pub fn holds(&self, text: &str) -> bool {
        self.code().any(|file| file.text.contains(text))
    }
}

/// `command` up to its `subcommand`, and then `instead`.
fn with_subcommand(command: &[String], subcommand: &[&str], instead: &[&str]) -> Option<Vec<String>> {
    let at = command.iter().position(|word| subcommand.contains(&word.as_str()))?;
    Some(command[..at].iter().cloned().chain(instead.iter().map(|word| (*word).to_owned())).collect())
}

#[cfg(test)]
mod tests;
