//! What a reply amounts to, so that two can be compared although their tokens, ids and values differ.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::Value;
use sitemend_core::digest::digest;
use sitemend_judge::crawl::Version;
use sitemend_judge::refusals::Refusal;
use sitemend_judge::{ATTRIBUTE, MARKUP, Markup, Mask, Reply as Summary};
use sitemend_web::reply::Reply;
use sitemend_web::words::{bare, pattern, shape};

const MOST_LINES: usize = 200;

/// `marks` are the texts that the journey expects, and `sent` the values that were typed.
pub(in crate::challenge) fn summary(reply: &Reply, marks: &[String], sent: &[&str], mask: &Mask) -> Summary {
    let (json, lines) = (serde_json::from_str::<Value>(&reply.body).ok(), lines(reply));
    let text = bare(&lines.join("\n"));
    let is_sent = |line: &str| sent.iter().any(|value| value.trim() == line);
    let sent: Vec<&str> = sent.iter().map(|value| value.trim()).filter(|value| value.len() > 3).collect();
    let is_fixed = |line: &&String| {
        !line.contains(|c: char| c.is_ascii_digit())
            && !is_sent(line)
            && !sent.iter().any(|value| line.contains(value) || value.contains(*line))
    };
    Summary {
        first_status: reply.first_status,
        status: reply.status,
        place: (reply.first_status / 100 == 3).then(|| shape(&reply.path)),
        leaves_the_site: reply.status / 100 == 3 && reply.header("location").is_some(),
        is_download: reply.header("content-disposition").is_some_and(|kind| kind.starts_with("attachment")),
        marks: marks.iter().map(|mark| text.contains(&bare(mark))).collect(),
        structure: json.map(|json| u32::from_str_radix(&digest(structure(&json))[..8], 16).unwrap_or_default()),
        lines: lines.iter().filter(is_fixed).take(MOST_LINES).map(|line| mask.hash(line)).collect(),
        text: mask.hash(&text),
        echoes: sent.iter().any(|value| bare(value).len() > 3 && text.contains(&bare(value))),
        markup: markup(reply),
    }
}

/// The positions of those whose message, as this side words it, the reply holds.
pub(super) fn refusals_in(reply: &Reply, refusals: &[Refusal], version: Version) -> BTreeSet<usize> {
    let text = LazyCell::new(|| bare(&lines(reply).join("\n")));
    let is_held = |nth: &usize| {
        let messages = if version == Version::Old { &refusals[*nth].before } else { &refusals[*nth].after };
        messages.iter().any(|message| text.contains(&bare(message)))
    };
    (0..refusals.len()).filter(is_held).collect()
}

/// A page's runs of text, or the values of a JSON reply.
pub(in crate::challenge) fn lines(reply: &Reply) -> Vec<String> {
    if let Ok(json) = serde_json::from_str(&reply.body) {
        return leaves(&json);
    }
    if reply.is_export() && reply.body.starts_with('<') {
        let values = pattern!(r#"(?s)<!\[CDATA\[(.*?)\]\]>|="([^"<]*)"|>([^<>]+)"#).captures_iter(&reply.body);
        let values =
            values.map(|found| html_escape::decode_html_entities(found.extract::<1>().1[0].trim()).into_owned());
        return values.filter(|value| !value.is_empty()).collect();
    }
    let tags = pattern!(r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|</?[a-z!][^>]*>|\n");
    let runs = tags.split(&reply.body).map(str::trim).filter(|run| !run.is_empty());
    runs.map(|run| html_escape::decode_html_entities(run).into_owned()).collect()
}

pub(in crate::challenge) fn markup(reply: &Reply) -> Markup {
    if !reply.body.contains("x-probe") {
        return Markup::Absent;
    }
    let is_probed =
        |element: scraper::ElementRef| element.value().name() == "x-probe" || element.attr("x-probe").is_some();
    let is_raw = reply.is_html()
        && (reply.body.contains(MARKUP) || reply.body.contains(ATTRIBUTE))
        && scraper::Html::parse_document(&reply.body).root_element().descendent_elements().any(is_probed);
    if is_raw { Markup::Raw } else { Markup::Escaped }
}

fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::Object(entries) => entries.values().flat_map(leaves).collect(),
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}

/// Its keys, and the booleans at its top, which tell success from failure. Deeper ones are data.
fn structure(value: &Value) -> String {
    let entries = value.as_object().into_iter().flatten();
    entries
        .map(|(key, value)| format!("{key}:{},", value.as_bool().map_or(String::new(), |own| own.to_string())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_counts_only_where_it_ends_an_attribute() {
        let page = |body: &str| markup(&Reply { body: body.to_owned(), ..Reply::default() });
        assert_eq!(page(r#"<input value="a &quot; x-probe=&quot;&lt;x-probe&gt;">"#), Markup::Escaped);
        assert_eq!(page(r#"<input value="a " x-probe="&lt;x-probe&gt;">"#), Markup::Raw);
        assert_eq!(page(r#"<p>a " x-probe="&lt;x-probe&gt;</p>"#), Markup::Escaped);
    }
}
