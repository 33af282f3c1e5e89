//! libpq's connection parameters, and the environment variables that stand in for them.

use crate::error::BadAddress;

/// Looks up an environment variable.
pub(crate) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Each parameter that is honoured, with the variable that applies when a URL leaves it out.
pub(crate) const WITH_VARIABLE: [(&str, &str); 14] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
];

const OTHERS: [&str; 7] = [
    "ledger",
    "password",
    "tcp_user_timeout",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
];

/// These variables ask for a safeguard or a destination that this client cannot give. Each comes
/// with the values that ask for nothing more than it does anyway.
const UNSUPPORTED: [(&str, &[&str]); 9] = [
    ("PGSERVICE", &[]),
    ("PGSSLCRL", &[]),
    ("PGSSLCRLDIR", &[]),
    ("PGREQUIREPEER", &[]),
    ("PGREQUIREAUTH", &[]),
    ("PGGSSENCMODE", &["disable", "prefer"]),
    ("PGSSLCERTMODE", &["disable", "allow"]),
    ("PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("PGSSLMAXPROTOCOLVERSION", &["TLSv1.3"]),
];

/// An unknown name after `password=` is not quoted, since it may be the rest of a password with `&`.
pub(crate) fn require_known(name: &str, follows_password: bool) -> Result<(), BadAddress> {
    if OTHERS.contains(&name) || WITH_VARIABLE.iter().any(|(known, _)| *known == name) {
        return Ok(());
    }
    Err(BadAddress(if follows_password {
        "a parameter after `password` is unknown; write `&` in a password as %26".into()
    } else {
        format!("the parameter `{}` is unknown or not supported", name.escape_debug())
    }))
}

pub(crate) fn require_supported(environment: Environment<'_>) -> Result<(), BadAddress> {
    for (variable, harmless) in UNSUPPORTED {
        let is_harmless = |value: &str| harmless.iter().any(|it| it.eq_ignore_ascii_case(value));
        if environment(variable).is_some_and(|value| !is_harmless(&value)) {
            return Err(BadAddress(format!(
                "{variable} asks for something that Tallybook does not support; unset it"
            )));
        }
    }
    Ok(())
}
