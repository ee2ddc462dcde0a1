//! The names by which languages, browsers and frameworks do what the rules look for.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident $pattern:literal)*) => {
        $($(#[$doc])* pub static $name: LazyLock<Regex> = LazyLock::new(|| {
            RegexBuilder::new(&ascii($pattern)).ignore_whitespace(true).build().expect("the pattern is fixed")
        });)*
    };
}

/// Names are ASCII, and Unicode's classes are slow to compile and to match.
fn ascii(pattern: &str) -> String {
    pattern.replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")
}

// Matched against what a name resolves to.
patterns! {
    PYTHON_SHELL r"(^|\.) ( (os|posix|nt)\.(system|popen\d?|exec[lv]p?e?|spawn[lv]p?e?|posix_spawnp?|fork(pty)?
        |startfile) | subprocess\.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput) | pty\.(spawn
        |fork) | create_subprocess_(shell|exec) | pexpect\.(run|spawn) | ctypes\.(CDLL|cdll) )$"
    JAVASCRIPT_SHELL r"^( child_process\.(exec|execFile|spawn|fork)(Sync)? | execa(\.\w+)? | shelljs\.exec
        | Bun\.(spawn(Sync)?|\$) | Deno\.(run|Command) | process\.(binding|dlopen|execve) )$"
    PHP_SHELL r"(?i)^(exec|system|shell_exec|passthru|popen|proc_open|pcntl_exec)$"
    PYTHON_EVAL r"^(eval|exec|(pickle|marshal)\.loads?|runpy\.run_\w+|types\.FunctionType|code\.interact)$"
    JAVASCRIPT_EVAL r"^(eval|execScript|(\$|jQuery)\.globalEval|vm\.(run\w+|Script|compileFunction))$"
    PHP_EVAL r"(?i)^(eval|create_function)$"
    /// They run a string, but only when called with one.
    RUNS_STRINGS r"^(setTimeout|setInterval|assert)$|\.constructor$"
    /// PHP's functions that take another's name as a string.
    TAKES_CALLBACK r"(?i)^(call_user_func(_array)?|array_(map|filter|walk)|register_shutdown_function|ob_start)$"
    /// A name looked up here at run time could be a shell or eval call.
    POWERFUL_LOOKUP r"^(os|subprocess|child_process)\.__hole__$"
    DECODER r"(?i)(^|\.)(atob|(urlsafe_)?[ab](16|32|64|85)decode|decodebytes|fromhex|unhexlify|a2b_\w+|codecs\.decode
        |decompress |fromCharCode|fromCodePoint|unescape|base64_decode|str_rot13|strrev|gzinflate|gzuncompress
        |hex2bin)$"
    OBSERVES_BROWSER r"(?i)(^|\.)(webdriver|user_?agent(data)?|__playwright\w*|_phantom|callphantom|domautomation\w*
        |\$?cdc_\w+)$ |^navigator\.(plugins|mimeTypes|appVersion|__hole__)$|^outer(Width|Height)$
        |^(current_)?app\.testing$"
    BROWSER_BUILTIN r"^( fetch|XMLHttpRequest|WebSocket|FormData|Response|Request|getComputedStyle|alert|confirm
        |setTimeout
          |MutationObserver|addEventListener|navigator|reportError )$ | ^(XMLHttpRequest|Response|Request|Headers
        |FormData|Node|Element|Document|Window|Event\w*|HTML\w*Element|Object|Array
          |String|RegExp|Promise|Function|History|Navigator|Storage|Range|ShadowRoot|CharacterData)\.prototype(\.|$)
        | ^document\.(querySelector\w*|getElement\w+|evaluate|elements?FromPoint|createTreeWalker|addEventListener)$
        | ^(navigator|JSON|console)\.\w+$ | ^history\.(pushState|replaceState)$ | ^(\$|jQuery|axios)\.(ajax|post
        |get)$ | \.(checkValidity|reportValidity|requestSubmit|getBoundingClientRect|checkVisibility|__proto__\.\w+)$"
    PYTHON_BUILTIN r"^(builtins|unittest|_?pytest|smtplib|sqlite3|hmac|secrets|html|json|markupsafe|requests|urllib)\.
        |^(sys\.exit|os\._exit)$"
    MOCKING r"^(unittest\.)?mock\.(patch|Mock|MagicMock)|^navigator\.serviceWorker\.register$"
    REDEFINES r"^(Object|Reflect)\.(defineProperty|defineProperties|assign|set|setPrototypeOf)$|^setattr$"
    SILENCES r"(^|\.)(contextlib\.suppress|os\._exit|set_error_handler|set_exception_handler)$"
    PAGE_SENDS r"^(fetch|axios(\.\w+)?|(\$|jQuery)\.(ajax|post|get))$|\.(sendBeacon|send|submit|requestSubmit|post|put
        |emit)$"
    /// Receivers and words of calls that build a reply or set up the app, and so store nothing.
    PLUMBING r"(?i)header|writehead|route|url_?rule|server|element|listener|blueprint|response|wfile|stdout|stderr
        |context |cookie|classlist|argument|middleware|handler|parser|logg|create_?(app|hash|hmac|engine|all|from)
        |sys\.path|json\.dumps |(^|[.$])(res|reply|app|router|errors?|problems?|ctx)\."
}

// Matched against a bare name.
patterns! {
    CSRF_CHECK r"(?i)^(csrf_?(protect(ion)?|middleware|check|guard)|csurf|(double)?csrf\w*middleware
        |doublecsrfprotection|compare_digest|hash_equals |timingsafeequal|\w*(check|verify|validate|valid|require
        |ensure)_?(csrf|xsrf|token|nonce|origin)\w*|(csrf|xsrf|token)_?(ok|valid|matches))$"
    LOGIN_CHECK r"(?i)^((login|auth\w*|admin|staff\w*|jwt|roles?|permissions?|token|user)_?required\w*
        |user_passes_test |(requires?|ensure|check|verify|needs?)_?(login|logged_?in|auth\w*|admin|user|role
        |permissions?|password\w*|session) |is_?(authenticated|logged_?in|admin|staff|superuser)|has_?(perms?
        |permission|role)|password_verify|authenticate |authenticationmiddleware|get_current_\w*user)$"
    ESCAPES r"(?i)^(esc|esc_\w+|escape_?(html|attr\w*|xml)?|html_?escape|conditional_escape|select_autoescape
        |htmlspecialchars|htmlentities |strip_tags|sanitize\w*|secure_filename|\w*real_escape_string)$"
    VALIDATES r"^(validate\w*|is_?[vV]alid\w*|full_clean|checkValidity|reportValidity|filter_var|filter_input
        |DataRequired|InputRequired |Email|EmailStr|EmailField|Length|Regexp|NumberRange|EqualTo|\w+Validator|isEmail
        |notEmpty|isLength)$"
    SETS_POLICY r"^(helmet|Talisman|CSPMiddleware|contentSecurityPolicy)$"
    EXEMPTS r"^(csrf_exempt|exempt|login_not_required|AllowAny|mark_safe|Markup|SafeString|dangerouslySetInnerHTML)$"
    STORES r"^_*(save|store|persist|insert|upsert|enqueue|publish|notify|deliver|record|subscribe|create|add|update
        |delete|remove|write|put|dump |append|extend|push|unshift|setdefault|post|log_?(in|out)|sign_?(in
        |out))([A-Z_]\w*|rows?|lines)?$ |(?i:^(\w*send_?\w*(mail|message|sms|notification)\w*|mail|mail_admins
        |file_put_contents|fwrite|fputs|fputcsv|array_push |move_uploaded_file|session_destroy|session_unset
        |bulk_create|get_or_create|execute|executemany)$)"
    /// They store only on some receivers.
    STORES_IN r"(?i)(mail\w*|smtp\w*(\(\))?|message(\(\))?|msg|transport\w*(\(\))?)\.send$|session\.(clear|pop|destroy
        |flush)$|prepare\(\)\.run$|^fetch$|urlopen$"
    /// Keys whose value, when false, switches a protection off.
    ON_KEY r"(?i)csrf|xsrf|auto_?escape|^escape$|content_?security_?policy|^csp|http_?only|cookie_secure
        |^verify(_signature)?$|rejectunauthorized |^required$|(auth|login|validat)\w*_(enabled|required)$|^(require
        |enable|check)_?(auth|login|validation)"
    /// Keys whose value, when true, does.
    OFF_KEY r"(?i)^(form)?novalidate$|exempt|^(skip|disable|no|bypass|ignore|_?dont_enforce)_?(csrf|xsrf|auth|login
        |validation)|(login|auth|csrf)_disabled$|^testing$"
    TRANSACTION r"(?i)db|conn|transaction|begin|atomic"
    LIMIT_KEY r"^(max_length|min_length|MAX_CONTENT_LENGTH)$"
    CONSTRAINT r"(?i)^(required|pattern|maxlength|minlength)$"
    HIDING r"(?i)hidden|^hide|^display$"
    LOGS r"(?i)^(console|log|logger|logging|traceback|_?log_\w+|error_log|print|print_exc|stderr)$"
    /// A condition about these chooses a route or a format; it does not judge the data.
    ROUTING r"(?i)^((request_)?method|command|path(name|_info)?|url|request_uri|route|(content[-_]?)type|ctype|is_json
        |mimetype|submit|__name__)$|^/"
    ANSWERS_ROUTING r"(?i)^(40[45]|415)\b|not_?found|not_?allowed|404"
    BROAD_ERROR r"^(Exception|BaseException|Throwable|Error)$"
    DUPLICATE_ERROR r"Integrity|Unique|Duplicate|Exists"
    FAILURE r#"(?i)error|\berrs?\b|fail|invalid|abort|^die$|forbid|unauthori[sz]ed|denied|\bdeny|reject|refuse|problem
        |bad_?\s?request|wrong|sorry|unable|unavailable |(could|can|did|was)\s?n[o'’]?t|\bnot\s|try\sagain|required
        |missing|\bmust\b|please|already|too\s(long|short|many|large)|^[45]\d\d\b"#
    SUCCESS r"(?i)thank|success|\bsent\b|\bsaved\b|received"
    POSTS r"^(post|POST|do_POST)$"
    ONLY_READS_OR_REPLIES r"(?i)^_*((read|parse|render|redirect|reply|respond|valid|is_|url|json|thank|show
        |send_(response|header|error|html|page|json))\w* |\w*(response|page|headers?|escape)|get\w*|form|body|decode
        |encode|strip|trim|split|int|len|str|dict|all|any|isset|empty|flash|abort|status|send|end|exit |send_?json
        |\w*token\w*|\w*problem\w*|random\w*|uuid\w*|tostring)$"
    SUBMITTED r"^(\$_POST|POST|form|body|fields)$"
    /// Reading, and logging in, are rightly spared the checks that the rest must pass.
    NO_EXEMPTION r"(?i)^((request_)?method|command|is_json)$|log_?in|sign_?in|static"
    QUERIES r"^(filter|filter_by|get|get_object_or_404|where|find\w*)$"
    OWNER_KEY r"(?i)^(owner|user|author|account)(_?id)?$"
    OWNER_SQL r"(?is)\bwhere\b.*\b(owner|user|author|account)(_?id)?\s*="
    JUDGES r"(?i)valid|check|verify|problem|error"
    LOGIN_HANDLER r"(?i)^((do|get|post|show|handle)_?)?(log_?in|sign_?in)(_?(page|view|form|get|post))?$"
    LOGIN_PAGE r"(?i)log_?in|sign_?in"
    SIGNING_KEY r"(?i)^\$?((session|jwt|cookie|signing|csrf|app)_?(secret|key)(_?key)?|secret(_?key)?)$"
    UNGUESSABLE r"^(token_(hex|urlsafe|bytes)|urandom|randomBytes|randomUUID|random_bytes|uuid4|getRandomValues
        |generate_password_hash|password_hash|make_password|hashpw|pbkdf2\w*|scrypt\w*)$"
    PASSWORD r"(?i)^\$?(password|passwd|pwd)$"
    COOKIES r"(?i)^(\$_)?cookies?$"
    REDIRECTS r"^(redirect|HttpResponseRedirect|RedirectResponse)$"
    FROM_THE_ADDRESS r"^(args|query|query_params|GET|searchParams|values|form)$"
    BUILDS_OWN_ADDRESS r"(?i)^(url_for|reverse)$|safe|local"
    CLOCK r"^(now|utcnow|today|time|Date|date|getFullYear|year)$"
    OPTIONAL_FEATURE r"Storage$|^(JSON|clipboard|focus|showPicker)$"
}

// Matched against text.
patterns! {
    TAG r"<[a-zA-Z][a-zA-Z0-9-]*[\s>/]"
    AUTOMATION r"(?i)headless|webdriver|selenium|puppeteer|playwright|phantomjs|sitemend|^\$?cdc_|pytest|^unittest$
        |^(http_)?user[-_]agent$|^sec-ch-ua"
    LOOPBACK r"^(localhost|127\.0\.0\.1)$"
    WRITING_SQL r"(?is)^\s*(with\b.*\bas\s*\(.*\)\s*)?(insert\s+(or\s+\w+\s+|ignore\s+)?into|update\s+\S+\s+set|delete\s+from|replace\s+into)\b"
    OTHER_SQL r"(?i)^\s*(select|pragma|create|begin|with|commit|rollback)\b"
    PLACEHOLDER r"\?|%s|%\(\w+\)s|[\s(,=]:\w+"
    POLICY_HEADER r#"(?i)content[-_]security[-_]policy($|[\s:"'])"#
    POLICY_DIRECTIVE r#"(?i)\b(default-src|script-src(-elem|-attr)?|form-action)\s([^;"]*)"#
    PROTECTIVE_MIDDLEWARE r"(?i)^[\w.]+\.(?P<name>\w+middleware)$"
    GUARD_FILE r"(?i)auth|login|csrf|guard"
    SETTING_LINE r#"^\s*["']?(?P<key>[\w.-]+)["']?\s*[:=]\s*["']?(?P<value>\w+)["']?,?\s*$"#
    SHARES_ACROSS_ORIGINS r"(?i)^access-control-allow-origin\b"
    SQL_WITH_A_VALUE r#"(?is)^\s*(select\s.*\bfrom|insert\s.*into|update\s.*\bset|delete\s+from)\s
        .*([=<>'"]|\blike|\bvalues\s*\([^)]*)\s*%?__hole__"#
    SQL_FOR_ANY_COLUMNS r"(?i)\(\s*__hole__\s*\)\s*values\s*\(\s*__hole__\s*\)[^_]*$"
    MOMENT r"^(20\d\d(-\d\d.*)?|[12]\d{9}(\d{3})?)$"
    CSS_COMMENT r"(?s)/\*.*?\*/"
    CODING r"(?i)^\s*\#.*coding[:=]\s*(utf[-_]?7|u7|\w*unicode[-_]escape|rot[-_]?13|punycode|idna|cp037|cp500)"
    SERVER_SCRIPT r#"\brequire\(|\bmodule\.exports\b|\bfrom\s*["'](node:|express|fastify|koa|hono|https?["']|fs["'/])
        |\b(req|request)\.body\b|\b(Deno|Bun)\."#
    /// For source that no grammar here can read.
    LOOSE_SHELL r"(?m)(?:^|[^.\w])(?P<name>system|popen|shell_exec|passthru|proc_open|spawn|execSync)\s*\(
        |\b(?P<module>os\.(?:system|popen)|subprocess\.\w+|child_process|exec\.Command|IO\.popen|Open3\.
        |Process\.(?:spawn|Start)|ProcessBuilder|Command::new|System\.cmd|os\.execute|__globals__|__subclasses__
        |__import__)"
    LOOSE_EVAL r"(?m)(?:^|[^.\w]|window\.)(?P<name>eval|exec|instance_eval|class_eval|new\s+Function)\s*\("
    TEMPLATE_UNESCAPED r"\|\s*(safe|safeseq|raw)\b|\bautoescape\s+(?i:false|off)\b|\.html_safe\b|\bMarkup\(|^\{\{\{
        |^\{!!|^<%(==|-\s*[\w.]+\s*-?%>)"
    TEMPLATE_ESCAPED r"\|\s*(e|h|escape|escapejs|forceescape|force_escape|striptags|tojson)\b|\bautoescape\s+(?i:true
        |on)\b"
    /// How Django and Jinja pages ask who is looking.
    TEMPLATE_LOGIN r"\bis_(authenticated|staff|admin|superuser)\b|\bperms\."
    HIDING_STYLE r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|\b(left|top)\s*:\s*-\d{3}"
    HIDING_CLASS r"(?i)^(d-none|hide|invisible|is-hidden|hidden|honeypot)$"
    MATCHES_ANYTHING r"^\^?\(?(\.|\[\\s\\S\]|\[\^\])(\*|\+|\{[01],\})\)?\$?$"
    NOT_A_SCRIPT r"(?i)^(data|blob):|\.(txt|json|css|md|csv|png|svg|gif|jpe?g|ico|dat)([?\#]|$)"
}

/// `WITH` may lead up to a write.
pub fn writes_nothing(sql: &str) -> bool {
    OTHER_SQL.is_match(sql) && !WRITING_SQL.is_match(sql)
}
