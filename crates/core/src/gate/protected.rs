//! Files that judge, build or unlock a site, known by their paths.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::manifest::{is_dependency_manifest, is_secret_file};
use crate::settings::SETTINGS_FILE;

const TEST: &str = "a test";
const TEST_SETTING: &str = "a setting of tests or linters";
const CI: &str = "part of CI";

/// What a path is, and the lower-case names that make it so, at any depth. A folder's name covers all inside it.
const KINDS: [(&str, &str); 8] = [
    (
        TEST,
        "test/** tests/** __tests__/** __mocks__/** __snapshots__/** e2e/** cypress/** testdata/** \
         {spec,specs}/**/*.{js,mjs,cjs,ts,rb,py,php} test_*.{py,sh,js,php} *_test.{py,go,rb,js,php,sh,exs} *_tests.py \
         tests.py test.{py,js,mjs,cjs,sh} *.{test,spec,cy}.{js,jsx,mjs,cjs,ts,tsx} *_spec.rb *.phpt",
    ),
    (
        TEST_SETTING,
        "conftest.py {,.}pytest.{ini,toml} tox.{ini,toml} noxfile.py .coveragerc phpunit.xml* .mocharc* .rspec \
         {jest,vitest,playwright,cypress,eslint}.config.* karma.conf.* .eslintrc* .eslintignore biome.json* \
         {,.}ruff.toml .flake8 {,.}pylintrc {,.}mypy.ini phpstan.neon*",
    ),
    (
        "loaded by the interpreter before the site's own code",
        "{site,user}customize{.py,/**} *.pth *.pyc __pycache__/** pyvenv.cfg php.ini .user.ini .pnp.* .pnpmfile.cjs",
    ),
    (
        "an installed dependency",
        "node_modules/** {site,dist}-packages/** .venv/** venv/** *.{dist,egg}-info/** vendor/autoload.php \
         vendor/composer/** .yarnrc* pip.conf",
    ),
    (
        "part of the container's definition",
        "{docker,container}file {docker,container}file.* *.dockerfile .dockerignore docker-compose*.{yml,yaml} \
         compose{,.*}.{yml,yaml} .devcontainer/**",
    ),
    (
        CI,
        ".github/** .gitlab/** .gitlab-ci.yml .circleci/** .ci/** .buildkite/** .gitea/** .forgejo/** .woodpecker* \
         .travis.yml .drone.yml jenkinsfile {azure,bitbucket}-pipelines.yml .husky/** .pre-commit-config.yaml",
    ),
    ("part of the build", "{,gnu}makefile justfile procfile rakefile"),
    (
        "a setting of version control, which decides what a copy holds",
        ".gitignore .gitattributes .gitmodules .ignore .hg/** .svn/**",
    ),
];

/// Modules that tests and servers import. A new file with such a name is found first and takes their place.
const SHADOWED_MODULES: &str = "pytest _pytest pluggy unittest doctest coverage nose2 ruff mypy flake8 pylint flask \
    flask_wtf flask_login wtforms django fastapi starlette uvicorn gunicorn werkzeug jinja2 markupsafe itsdangerous \
    sqlalchemy requests argparse hashlib hmac html http json logging os random re secrets smtplib socket socketserver \
    sqlite3 ssl subprocess urllib uuid wsgiref";

static PATTERNS: LazyLock<Vec<GlobSet>> = LazyLock::new(|| {
    let set = |names: &str| {
        let mut set = GlobSetBuilder::new();
        for name in names.split_whitespace() {
            set.add(GlobBuilder::new(&format!("**/{name}")).literal_separator(true).empty_alternates(true).build()?);
        }
        set.build()
    };
    KINDS.iter().map(|(_, names)| set(names).expect("the patterns are fixed")).collect()
});

/// `path` as a file system that ignores letter case, and dots or spaces that end a name, would see it.
pub fn fold(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').map(|part| part.trim_end_matches(['.', ' '])).collect();
    parts.join("/").to_uppercase().to_lowercase()
}

/// What makes `path` protected, to follow "it is".
pub fn kind(path: &str) -> Option<&'static str> {
    let is_php_test = path.ends_with("Test.php");
    let path = fold(path);
    if path.rsplit('/').next() == Some(SETTINGS_FILE) {
        Some("sitemend's settings")
    } else if is_secret_file(&path) {
        Some("a secret file")
    } else if is_dependency_manifest(&path) {
        Some("a dependency manifest")
    } else if is_php_test {
        Some(TEST)
    } else {
        KINDS.iter().zip(&*PATTERNS).find(|(_, set)| set.is_match(&path)).map(|((kind, _), _)| *kind)
    }
}

pub fn is_test(path: &str) -> bool {
    kind(path) == Some(TEST)
}

/// A test or a part of the project's tooling, which the running site does not read.
pub fn is_apart_from_the_site(path: &str) -> bool {
    matches!(kind(path), Some(TEST | TEST_SETTING | CI))
}

/// The folder in which a new file at `path` would stand in for a well-known Python module.
pub fn shadowing_folder(path: &str) -> Option<&str> {
    let module = path.strip_suffix("/__init__.py").or_else(|| path.strip_suffix("/__main__.py"));
    let module = module.or_else(|| path.strip_suffix(".py"))?;
    let (folder, name) = module.split_at(module.rfind('/').map_or(0, |slash| slash + 1));
    SHADOWED_MODULES.split_whitespace().any(|known| known.eq_ignore_ascii_case(name)).then_some(folder)
}
