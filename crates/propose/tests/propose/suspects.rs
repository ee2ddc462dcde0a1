//! Where the fault is thought to be.

use sitemend_propose::{Study, hypotheses};

use crate::visit::Visit;

const APP: &str = "@app.get('/')\ndef home():\n    return render_template('home.html')\n\n\
    @app.post('/send')\ndef send():\n    return store(request.form)\n";

fn suspects(visit: &Visit) -> Vec<String> {
    hypotheses(&Study::new(visit.brief())).iter().map(|guess| format!("{}:{}", guess.file, guess.line)).collect()
}

#[test]
fn a_stack_trace_leads_to_its_line() {
    let store = "import db\n\ndef store(form):\n    return db.add(form['mail'])\n";
    let log = "Traceback (most recent call last):\n  File \"/srv/lib/store.py\", line 4, in store\nKeyError: 'mail'";
    let visit = Visit::to(&[("app.py", APP), ("lib/other.py", "x = 1"), ("lib/store.py", store)])
        .then("request POST /send")
        .loads("POST /send", 500)
        .failure(|failure| failure.server_log = log.to_owned());
    let suspects = suspects(&visit);
    assert!(suspects[..2].contains(&"lib/store.py:4".to_owned()), "{suspects:?}");
    assert!(!suspects.iter().any(|place| place.contains("other")), "{suspects:?}");
}

#[test]
fn a_page_leads_to_its_template_and_to_what_that_includes() {
    let files = [
        ("app.py", APP),
        ("templates/home.html", "<h1>{{ title }}</h1>\n{% include 'parts/offer.html' %}\n<p>{{ words }}</p>"),
        ("templates/parts/offer.html", "<p>{{ offer }}</p>"),
        ("templates/parts/unused.html", "<p>{{ offer }}</p>"),
    ];
    let suspects = suspects(&Visit::to(&files).open("/", "<h1>Shop</h1>").misses("Half price"));
    let files: Vec<&str> = suspects.iter().filter_map(|place| place.split(':').next()).collect();
    assert_eq!(files, ["app.py", "templates/home.html", "templates/parts/offer.html"]);
}

#[test]
fn a_menu_leads_to_the_data_that_it_is_made_from() {
    let files = [
        ("app.py", APP),
        ("data/menu.json", "[\n  {\"title\": \"Prices\", \"url\": \"/zzyzx\"}\n]"),
        ("templates/home.html", "{% for item in menu %}<a href=\"{{ item.url }}\">{{ item.title }}</a>{% endfor %}"),
    ];
    let visit = Visit::to(&files).open("/", "<a href=\"/zzyzx\">Prices</a>").click("a").loads("GET /zzyzx", 404);
    let suspects = suspects(&visit);
    assert!(suspects.iter().take(3).any(|place| place == "data/menu.json:2"), "{suspects:?}");
}
