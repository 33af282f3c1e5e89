//! Poolers, and libpq's environment variables.

use tempfile::TempDir;

use super::Cluster;
use super::support::{project, psql, url};
use crate::support::TestEnv;

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn a_pool_of_one_connection_serves_commands_and_is_left_as_it_was() {
    // The settings of PL/pgSQL appear, with their defaults, once any function has run.
    const SESSION: &str = "SELECT pg_backend_pid()::text
        UNION ALL SELECT name || '=' || setting FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'
        UNION ALL SELECT name FROM pg_prepared_statements
        UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'";
    let cluster = Cluster(TempDir::new().unwrap());
    cluster.control("start").exits(0);
    let pooled = cluster.control_with("pool", &["1"]).exits(0).stdout.trim().to_owned();
    let before = psql(&pooled, &["--command", SESSION]);

    let (env, _) = project(&pooled);
    env.create("Title --body pasted");
    let agent = env.agent("builder");
    agent.ok("task claim 1");
    agent.ok("run -- echo output");
    agent.report_done("1");
    for line in [
        "task list",
        "activity",
        "diagnose",
        "erase 1 --reason pasted",
        "repair",
        "export",
        "verify",
    ] {
        env.ok(line);
    }
    assert_eq!(psql(&pooled, &["--command", SESSION]), before);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_tls_variables_apply_unless_the_url_says_otherwise() {
    let url = url();
    let (base, authority) = (url.split_once('?').unwrap().0, url.rsplit('=').next().unwrap());
    let stranger = authority.replace("ca.crt", "server.crt");
    for (url, mode, roots, connects) in [
        (base, "verify-full", authority, true),
        (base, "verify-full", "", false),
        (base, "require", &stranger, false),
        (&url, "verify-ca", &stranger, true),
    ] {
        let env = TestEnv::without_ledger().with_var("PGSSLMODE", mode);
        let reply = env.with_var("PGSSLROOTCERT", roots).run(&format!("init --store {url}"));
        assert_eq!(reply.status == Some(0), connects, "{reply}");
        assert!(connects || reply.stderr.contains("TLS"), "{reply}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_unknown_parameter_is_named() {
    let line = format!("init --store {}&sslmod=require", url());
    let refusal = TestEnv::without_ledger().fails(&line, 2, "invalid_input");
    assert!(refusal.to_string().contains("`sslmod`"), "{refusal}");
}
