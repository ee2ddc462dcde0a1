use sitemend_core::memory::{Kind, PastAttempt, Symptom};
use sitemend_core::patch::Patch;
use sitemend_core::redact::Redactor;
use sitemend_propose::{Study, carry_over};

use crate::visit::Visit;

fn carried(visit: &Visit, file: &str, hunk: &str) -> Vec<Patch> {
    let diff = format!("diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n{hunk}");
    let mut past = PastAttempt { diff, ..PastAttempt::default() };
    past.scrub(&Redactor::by_syntax());
    carry_over(&Study::new(visit.brief()), &[&past.for_another_site()])
}

const BOOKING: &str = "<h2>Reserve</h2>
<form class='wide' action='/reserve' method='post'>
    <p><input id='guests' name='guests'></p>
    <p><button class='cta' type='button'>Book now</button></p>
</form>
<button class='menu' type='button'>Menu</button>
";

fn booking(page: &str) -> Visit {
    Visit::to(&[("views/book.htm", page)]).open_file("/book", "views/book.htm").fill("#guests").click(".cta")
}

#[test]
fn an_attribute_is_changed_added_or_removed_on_the_failing_element_of_another_site() {
    let context = " <textarea name=\"message\"></textarea>\n";
    let cases = [
        (BOOKING.to_owned(), "<button type=\"button\">", "<button type=\"submit\">", "type='button'", "type='submit'"),
        (BOOKING.replacen("type='button'", "inert", 1), "<button inert>", "<button>", " inert", ""),
        (
            BOOKING.to_owned(),
            "<button class=\"a\">",
            "<button formnovalidate class=\"a\">",
            "<button",
            "<button formnovalidate",
        ),
    ];
    for (page, old, new, broken, mended) in cases {
        let visit = booking(&page).misses("Booked");
        let patches =
            carried(&visit, "contact.html", &format!("{context}-{old}Send</button>\n+{new}Send</button>\n </form>\n"));
        let found = patches.iter().find(|patch| !patch.explanation.contains("rules")).expect("one of its own");
        visit.is_first_mended_by(std::slice::from_ref(found), &[("views/book.htm", broken, mended)]);
    }
}

#[test]
fn server_logic_that_no_rule_knows_is_redone_in_the_other_site_s_names_and_indentation() {
    let hunk = " def place_order():
     quantity = int(request.form[\"quantity\"])
-    if quantity < stock:
+    if quantity > stock:
+        log_shortage(quantity, stock)
         abort(400)
     orders.append(quantity)
     return redirect(\"/done\")
";
    let app = "class Desk:\r
  @app.post('/reserve')\r
  def take_booking():\r
      guests = int(request.form['guests'])\r
      if guests < seats:\r
          abort(400)\r
      bookings.append(guests)\r
      return redirect('/booked')\r
\r
  def is_quiet():\r
      if noise < limit:\r
          return True\r
";
    let visit = Visit::to(&[("desk.py", app), ("book.htm", BOOKING)]).open_file("/book", "book.htm").click(".cta");
    let visit = visit.loads("POST /reserve guests", 400).misses("Booked");
    let patches = carried(&visit, "shop/views.py", hunk);
    let mended = "guests > seats:\r\n          log_shortage(guests, seats)";
    visit.is_first_mended_by(&patches, &[("desk.py", "guests < seats:", mended)]);
    assert_eq!(patches.len(), 1);
}

#[test]
fn a_dead_link_gets_the_other_site_s_own_address() {
    let hunk = " <nav>\n-<a href=\"/prices\">Pricing</a>\n+<a href=\"/pricing\">Pricing</a>\n </nav>\n";
    let home =
        "<ul>\n<li><a href=\"/team.html\">Team</a></li>\n<li><a id=\"go\" href=\"/huors.html\">Hours</a></li>\n</ul>\n";
    let files =
        [("index.html", home), ("hours.html", "<h1>Open daily</h1>"), ("team.html", ""), ("pricing", "/pricing")];
    let visit =
        Visit::to(&files).open_file("/", "index.html").click("#go").loads("GET /huors.html", 404).misses("Open");
    visit.is_first_mended_by(&carried(&visit, "layout.html", hunk), &[("index.html", "huors", "hours")]);
}

#[test]
fn what_moved_is_moved_as_it_is_written_here() {
    let hunk = "   <input name=\"title\">\n+  <button>Save</button>\n </form>\n-<button>Save</button>\n <footer>\n";
    let page = "<form method=\"post\">\n  <input id=\"guests\" name=\"guests\">\n</form>\n<button class=\"cta\">Book now</button>\n<footer>\n";
    let visit = booking(page).misses("Booked");
    let mut patches = carried(&visit, "new.html", hunk);
    patches.retain(|patch| !patch.explanation.contains("rules"));
    let button = "<button class=\"cta\">Book now</button>\n";
    visit.is_first_mended_by(
        &patches,
        &[("views/book.htm", &format!("</form>\n{button}"), &format!("  {button}</form>\n"))],
    );
}

#[test]
fn nothing_is_offered_where_the_fault_is_absent_or_the_text_unrelated() {
    let visit =
        booking("<form><input id='guests'><button class='cta' type='submit'>Book</button></form>").misses("Booked");
    for hunk in [
        " </textarea>\n-<button type=\"button\">Send</button>\n+<button type=\"submit\">Send</button>\n </form>\n",
        " def total(items):\n-    return sum(items) - 1\n+    return sum(items)\n",
        " .frame {\n+  pointer-events: none;\n }\n",
        "+only an addition\n",
        "é\n-\n+\n",
    ] {
        assert_eq!(carried(&visit, "old.html", hunk), [], "{hunk}");
    }
}

#[test]
fn a_fingerprint_tells_faults_apart_and_not_sites_or_values() {
    let of = |visit: Visit| Symptom::of(&visit.brief().journeys[0]);
    let link = |href: &str| {
        let visit = Visit::to(&[]).open("/", &format!("<a href='{href}'>{href}</a>")).click("a");
        of(visit.loads(&format!("GET {href}"), 404).misses(href))
    };
    assert_eq!(link("/notes/17/edit?at=k3j9").fingerprint, link("prcies.html").fingerprint);
    assert_eq!(link("/notes/17/edit"), link("/notes/9f3a2/edit"));

    let sent = || booking(&BOOKING.replacen("'button'", "'submit'", 1));
    let symptoms = [
        (link("/gone"), Kind::DeadLink),
        (of(booking(BOOKING).misses("Booked")), Kind::NoRequest),
        (of(booking("<input id=guests><button class=cta>").misses("Booked")), Kind::NoRequest),
        (of(sent().loads("POST /a guests", 404).misses("Booked")), Kind::WrongEndpoint),
        (of(sent().loads("POST /a guests", 303).redirected_to("/b", 404).misses("Booked")), Kind::DeadRedirect),
        (of(sent().loads("POST /a guests", 405).misses("Booked")), Kind::WrongMethod),
        (of(sent().loads("POST /a guests", 403).misses("Booked")), Kind::Refused),
        (of(sent().fetches("POST /a", 415).misses("Booked")), Kind::Refused),
        (of(sent().loads("POST /a guests", 500).misses("Booked")), Kind::ServerError),
        (of(sent().console("Uncaught TypeError: form is null", "/a.js").misses("Booked")), Kind::ScriptError),
        (of(sent().asks("script", "GET /a.js", 404).misses("Booked")), Kind::MissingAsset),
        (of(sent().failure(|failure| failure.obstacle = Some("<div>".into()))), Kind::BlockedControl),
        (of(sent().loads("POST /a guests", 200).misses("Booked")), Kind::WrongResult),
    ];
    assert_eq!(symptoms.each_ref().map(|(symptom, _)| symptom.kind), symptoms.each_ref().map(|(_, kind)| *kind));
    let distinct: std::collections::BTreeSet<_> = symptoms.iter().map(|(symptom, _)| &symptom.fingerprint).collect();
    assert_eq!(distinct.len(), symptoms.len());
}
