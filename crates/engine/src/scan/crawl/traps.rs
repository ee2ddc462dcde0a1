//! The limits that end a site which makes up addresses for ever: calendars, sort orders, paths that grow.

use std::collections::{BTreeSet, HashMap};

use sitemend_web::words::{path_of, pattern, shape};

const LONGEST_ADDRESS: usize = 2000;
const MOST_FOLDERS: usize = 20;
const MOST_REPEATS_OF_A_FOLDER: usize = 3;
const MOST_BY_ID: usize = 2500;
const MOST_BY_ONE_PARAMETER: usize = 200;
const MOST_BY_SEVERAL_PARAMETERS: usize = 25;
const MOST_QUERIES_OF_A_PATH: usize = 400;

#[derive(Default)]
pub struct Traps {
    counts: HashMap<String, usize>,
    /// A sentence for each limit that was reached.
    pub reached: BTreeSet<String>,
}

/// The address with its ids and its parameters' values masked.
pub fn family(address: &str) -> String {
    let address = address.split('#').next().unwrap_or_default();
    let Some((path, query)) = address.split_once('?') else { return shape(address) };
    let names: BTreeSet<&str> = query.split('&').filter_map(|pair| pair.split('=').next()).collect();
    format!("{}?{}", shape(path), names.into_iter().map(|name| format!("{name}=*")).collect::<Vec<_>>().join("&"))
}

impl Traps {
    /// A folder of files ends by itself, so there only queries and links that loop can make a trap.
    pub fn admit(&mut self, address: &str, is_static: bool) -> bool {
        let refusal = self.refusal(address, is_static);
        self.reached.extend(refusal.clone());
        refusal.is_none()
    }

    fn refusal(&mut self, address: &str, is_static: bool) -> Option<String> {
        let path = path_of(address);
        let folders: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let is_repeated = |one: &&str| folders.iter().filter(|other| *other == one).count() > MOST_REPEATS_OF_A_FOLDER;
        if address.len() > LONGEST_ADDRESS || folders.len() > MOST_FOLDERS || folders.iter().any(is_repeated) {
            return Some(format!(
                "Addresses over {LONGEST_ADDRESS} characters or {MOST_FOLDERS} folders long, or with one folder more \
                 than {MOST_REPEATS_OF_A_FOLDER} times, were not followed."
            ));
        }
        if path.len() == address.len() {
            return if is_static { None } else { self.count(shape(path), MOST_BY_ID) };
        }
        // The login link of each page names that page, and all of them show the same form.
        let only_names_the_way_back =
            pattern!(r"(?i)\?(next|return|redirect|back|came_?from)\w*=(/|%2F)").is_match(address);
        let is_one_of_many = address.contains('&') || only_names_the_way_back;
        let most = if is_one_of_many { MOST_BY_SEVERAL_PARAMETERS } else { MOST_BY_ONE_PARAMETER };
        self.count(family(address), most).or_else(|| self.count(format!("{}?…", shape(path)), MOST_QUERIES_OF_A_PATH))
    }

    fn count(&mut self, kind: String, most: usize) -> Option<String> {
        let count = self.counts.entry(kind.clone()).or_default();
        *count += 1;
        (*count > most).then(|| format!("Only the first {most} addresses like {kind} were followed."))
    }
}
