//! Django, installed from PyPI, checks Host, Origin and its token, and builds absolute redirects. It must not notice the
//! gateway.

use crate::init::init_and_test;
use crate::support::Workspace;

const MANAGE: &str = "import os, sys
from django.core.management import execute_from_command_line
os.environ['DJANGO_SETTINGS_MODULE'] = 'book.settings'
execute_from_command_line(sys.argv)
";

const SETTINGS: &str = "SECRET_KEY = 'for tests'
ALLOWED_HOSTS = ['127.0.0.1']
ROOT_URLCONF = 'book.urls'
INSTALLED_APPS = ['book', 'django.contrib.sessions']
DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db.sqlite3'}}
TEMPLATES = [{'BACKEND': 'django.template.backends.django.DjangoTemplates', 'APP_DIRS': True}]
MIDDLEWARE = [
    'django.middleware.gzip.GZipMiddleware',
    'django.contrib.sessions.middleware.SessionMiddleware',
    'django.middleware.common.CommonMiddleware',
    'django.middleware.csrf.CsrfViewMiddleware',
]
";

const URLS: &str = "from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.html import format_html

def sign(request):
    if request.method == 'POST' and request.POST.get('name'):
        request.session['name'] = request.POST['name']
        return redirect(request.build_absolute_uri('/thanks'))
    return render(request, 'sign.html')

def thanks(request):
    return HttpResponse(format_html('<p>Thank you, {}', request.session.get('name', 'stranger')))

urlpatterns = [path('sign/', sign), path('thanks/', thanks)]
";

const FORM: &str = r#"<!doctype html><title>Guest book</title>
<form method="post">{% csrf_token %}<label>Name <input name="name" required></label><button>Sign</button></form>
"#;

const TESTS: &str = "from django.test import TestCase

class Pages(TestCase):
    def test_form(self):
        self.assertContains(self.client.get('/sign/'), 'Name')
";

const JOURNEY: &str = r#"name: a visitor signs
steps:
  - open: /sign
  - fill: { label: Name, value: "Ada ${unique}" }
  - click: Sign
  - expect: { text: "Thank you, Ada ${unique}" }
  - expect: { request: { method: POST, path: /sign/, status: 302, count: 1 } }
"#;

#[test]
fn a_django_site_runs_as_init_set_it_up_and_its_token_is_checked() {
    let site = Workspace::new().in_docker();
    site.write("manage.py", MANAGE).write("requirements.txt", "Django>=4.2,<6\n").write("book/__init__.py", "");
    site.write("book/settings.py", SETTINGS).write("book/urls.py", URLS).write("book/tests.py", TESTS);
    site.write("book/templates/sign.html", FORM);
    init_and_test(&site, "django", 2);

    // The check has had its run, and would only slow down the many trials to come.
    site.write("sitemend.toml", site.read("sitemend.toml").split("[[acceptance.checks]]").next().unwrap());
    site.write("acceptance/sign.yaml", JOURNEY).replace("book/templates/sign.html", "{% csrf_token %}", "");
    let verified = site.verify(&[("book/templates/sign.html", "<label>", "{% csrf_token %}<label>")], &[]);
    verified.ends("verified", 0);
    assert!(verified.json["baseline"].to_string().contains("403"), "{verified}");
}
