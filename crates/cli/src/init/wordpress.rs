//! A WordPress theme. It is linked into the image's WordPress, which gets a fresh database in each copy.

use sitemend_core::settings::{Serve, Service};

use super::plan::{Kind, Plan, command};
use super::survey::Survey;

const CORE: &str = "/usr/src/wordpress";

/// The site's address follows the request, since each copy has another. Nothing may wait for the network.
const CONFIG: &str = "<?php define('DB_NAME', 'wordpress'); define('DB_USER', 'root'); define('DB_PASSWORD', 'any'); \
    define('DB_HOST', '127.0.0.1'); define('WP_HOME', 'http://' . ($_SERVER['HTTP_HOST'] ?? 'localhost')); \
    define('WP_SITEURL', WP_HOME); define('WP_HTTP_BLOCK_EXTERNAL', true); define('DISABLE_WP_CRON', true); \
    $table_prefix = 'wp_'; require ABSPATH . 'wp-settings.php';";

pub fn theme(survey: &Survey) -> Option<Plan> {
    survey.text("style.css").contains("Theme Name:").then_some(())?;
    let serve = Serve::Command(command(["php", "-S", "{host}:{port}", "-t", CORE]));
    let mut plan = Plan::new(Kind::WordPress, serve, Some("wordpress:6"));
    let link = format!(r#"ln -s "$PWD" {CORE}/wp-content/themes/site && echo "$0" >{CORE}/wp-config.php"#);
    plan.install.push(command(["sh", "-c", &link, CONFIG]));
    // WordPress exits with 0 when it gives up.
    let install = format!(
        "register_shutdown_function(fn() => exit(defined('DONE') ? 0 : 1)); define('WP_INSTALLING', true); function wp_new_blog_notification() {{}} require '{CORE}/wp-load.php'; \
         require ABSPATH . 'wp-admin/includes/upgrade.php'; \
         wp_install('Site', 'admin', 'admin@example.com', false, '', 'admin'); switch_theme('site'); define('DONE', true);"
    );
    plan.setup.push(command(["php", "-r", &install]));
    let env = [("MARIADB_ROOT_PASSWORD", "any"), ("MARIADB_DATABASE", "wordpress")];
    plan.services.push(Service {
        name: "db".to_owned(),
        image: "mariadb:11".to_owned(),
        port: 3306,
        command: None,
        env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        ready: None,
        user: None,
    });
    plan.note("each copy has WordPress's sample content, and the login admin with the password admin; add your own pages in `setup`");
    Some(plan)
}
