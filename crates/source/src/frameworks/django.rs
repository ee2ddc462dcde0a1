//! Django.

use super::{Framework, PLAIN, with_subcommand};
use crate::routes::{Mount, Route, call_end, given_name, prefix};
use crate::{File, Language, Site, pattern};

pub const DJANGO: Framework = Framework {
    sign: "django",
    routes: in_table,
    list_routes: |_, start| with_subcommand(start, &["runserver"], &["shell", "-c", LISTING]),
    route_names: r#"(?:\b(?:reverse|reverse_lazy|redirect)\(\s*|\{%-?\s*url\s+)["']([\w.:-]+)["']"#,
    link: |file, name| file.text.contains("{% url ").then(|| format!("{{% url '{name}' %}}")),
    field_reads: r"(\w+)\s*=\s*(?:forms\.|wtforms\.)?\w+Field\(",
    token_markup: r"\{%\s*csrf_token\s*%\}",
    token_field: |site| (site.holds("CsrfViewMiddleware") || site.holds("csrf_protect")).then_some("{% csrf_token %}"),
    exports: &[
        ("django.shortcuts", "render redirect get_object_or_404 get_list_or_404"),
        ("django.urls", "reverse reverse_lazy"),
        ("django.http", "HttpResponse HttpResponseRedirect HttpResponseForbidden JsonResponse Http404"),
        ("django.contrib", "messages auth"),
        ("django.contrib.auth", "authenticate login logout update_session_auth_hash"),
        ("django.contrib.auth.models", "User"),
        ("django.core.exceptions", "ValidationError PermissionDenied ObjectDoesNotExist"),
        ("django.core.mail", "send_mail"),
        ("django.core.paginator", "Paginator EmptyPage PageNotAnInteger"),
        ("django.db.models", "Q F Count Sum"),
        ("django.conf", "settings"),
        ("django.utils", "timezone"),
    ],
    ..PLAIN
};

/// Django has no command for this. The admin's own routes are no page of the site.
const LISTING: &str = "
def walk(entries, path, group, walk):
    for entry in entries:
        whole = path + str(entry.pattern).lstrip('^').removesuffix('$')
        if not hasattr(entry, 'url_patterns'):
            print(group + entry.name if entry.name else '', whole)
        elif entry.app_name != 'admin':
            walk(entry.url_patterns, whole, group + entry.namespace + ':' if entry.namespace else group, walk)
from django.urls import get_resolver
walk(get_resolver().url_patterns, '/', '', walk)
";

/// `path("x/", view)`. Starlette's and Tornado's tables have the same rows.
fn in_table(_: &Site, file: &File, mounts: &[Mount]) -> Vec<Route> {
    if file.language != Language::Python {
        return Vec::new();
    }
    let rows =
        pattern!(r#"(?:\b(?:re_path|path|url|Route)\(\s*r?["']([^"'\n]*)|\(\s*r["'](/[^"'\n]*))["']\s*,\s*([\w.]+)"#);
    let routes = rows.captures_iter(file.text).filter(|found| &found[3] != "include").map(|found| {
        let literal = found.get(1).or(found.get(2)).expect("one is captured");
        let declaration = found.get_match().start()..call_end(file.text, found.get_match().end());
        let path = literal.as_str().trim_start_matches(['^', '/']).trim_end_matches('$');
        // Starlette's rows are handed to an app, which the same file then mounts.
        let app = mounts.iter().find(|mount| mount.file == file.index && found[0].starts_with("Route("));
        let receiver = app.and_then(|app| app.names.first()).map_or("", |name| name);
        let path = format!("{}/{path}", prefix(file, receiver, mounts));
        Route {
            name: given_name(&file.text[declaration.clone()]),
            ..Route::at(file, &path, declaration, literal.range())
        }
    });
    routes.collect()
}
