//! Where a ledger is: a libpq-style URL, with the ledger's name as one more parameter.

use std::net::IpAddr;
use std::str::FromStr;
use std::{env, fmt, path};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use crate::error::BadAddress;
use crate::parameters::{self, Environment, WITH_VARIABLE};
use crate::tls::{Mode, SYSTEM_ROOTS};

/// With its prefix, a name must fit PostgreSQL's 63 bytes.
const NAME_BYTES_MAX: usize = 48;

/// The address of a ledger in PostgreSQL. Neither `Display` nor `Debug` shows the password.
#[derive(Clone)]
pub struct Address {
    /// The URL without its parameters.
    base: String,
    /// Every parameter of the URL except `ledger`, encoded. Parameters from the environment are not
    /// kept.
    parameters: Vec<String>,
    config: Config,
    ledger: Option<String>,
    pub(crate) mode: Mode,
    pub(crate) roots: Option<String>,
}

impl Address {
    pub fn ledger(&self) -> Option<&str> {
        self.ledger.as_deref()
    }

    /// Sets the ledger's name to `name`, unless the address already names a ledger.
    pub fn or_ledger(mut self, name: &str) -> Result<Self, BadAddress> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !(1..=NAME_BYTES_MAX).contains(&name.len()) || !name.bytes().all(allowed) {
            return Err(bad("`ledger` takes 1 to 48 ASCII letters, digits, `-` and `_`"));
        }
        self.ledger.get_or_insert(name.to_ascii_lowercase());
        Ok(self)
    }

    /// Returns a URL that parses to this address from any working directory. The URL holds the
    /// password, if one was given.
    pub fn secret_url(&self) -> String {
        let ledger = self.ledger.iter().map(|name| format!("ledger={name}"));
        let parameters: Vec<_> = self.parameters.iter().cloned().chain(ledger).collect();
        format!("{}?{}", self.base, parameters.join("&"))
    }

    pub(crate) fn config(&self) -> Config {
        let mut config = self.config.clone();
        if let (None, Some(password)) = (config.get_password(), env::var_os("PGPASSWORD")) {
            config.password(password.as_encoded_bytes());
        }
        config
    }
}

/// As in libpq, the environment supplies whatever the URL leaves out.
impl FromStr for Address {
    type Err = BadAddress;

    fn from_str(url: &str) -> Result<Self, BadAddress> {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        parse(url, &|name| variable(name).map(|value| value.to_string_lossy().into_owned()))
    }
}

fn parse(url: &str, environment: Environment<'_>) -> Result<Address, BadAddress> {
    let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"));
    let rest = rest.ok_or_else(|| bad("it must begin with postgres://"))?;
    if rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(['@', '/', '?'])) {
        return Err(bad("write `@`, `/` and `?` in a password or parameter as %40, %2F and %3F"));
    }
    parameters::require_supported(environment)?;
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let mut options = Options::default();
    let (mut kept, mut names) = (Vec::new(), Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let name = percent_decode_str(name).decode_utf8_lossy();
        parameters::require_known(&name, names.iter().any(|it| it == "password"))?;
        if !pair.contains('=') {
            return Err(malformed(&name));
        }
        options.set(&name, value)?;
        if !matches!(&*name, "ledger" | "sslrootcert") {
            kept.push(pair.to_owned());
        }
        names.push(name);
    }
    kept.extend(options.roots.as_deref().map(|file| format!("sslrootcert={}", encode(file))));

    let named: Config = base.parse().map_err(|_| bad("its host or port is malformed"))?;
    let is_given = |name: &str| {
        names.iter().any(|it| it == name)
            || match name {
                "host" => !named.get_hosts().is_empty(),
                "port" => hosts(base).split(',').any(has_port),
                "dbname" => named.get_dbname().is_some(),
                "user" => named.get_user().is_some_and(|user| !user.is_empty()),
                _ => false,
            }
    };
    for (name, variable) in WITH_VARIABLE {
        if let Some(value) = environment(variable).filter(|_| !is_given(name)) {
            let from_variable =
                |BadAddress(fault)| BadAddress(format!("{fault} (from {variable})"));
            options.set(name, &encode(&value)).map_err(from_variable)?;
        }
    }
    if environment("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
        options.mode.get_or_insert(Mode::Require);
    }

    // The driver gives a host in the URL the default port, in addition to any `port` parameter.
    // Hosts without a port are therefore passed as parameters.
    let mut for_driver = base.to_owned();
    let listed = hosts(base);
    if !listed.is_empty() && !listed.split(',').any(has_port) {
        let start = base.find('@').map_or(url.len() - rest.len(), |at| at + 1);
        for_driver.replace_range(start..start + listed.len(), "");
        let as_parameter = |host: &str| format!("host={}", host.trim_matches(['[', ']']));
        options.for_driver.splice(..0, listed.split(',').map(as_parameter));
    }
    let config = format!("{for_driver}?{}", options.for_driver.join("&")).parse();
    let config = config.map_err(|_| bad("its host or port is malformed"))?;
    let Options { ledger, mode, roots, .. } = options;
    let mode = choose_mode(&config, mode, roots.as_deref())?;
    let address =
        Address { base: base.into(), parameters: kept, config, ledger: None, mode, roots };
    match ledger {
        Some(name) => address.or_ledger(&name),
        None => Ok(address),
    }
}

/// The parameters of a URL and of the environment together.
#[derive(Default)]
struct Options {
    ledger: Option<String>,
    mode: Option<Mode>,
    roots: Option<String>,
    /// The remaining parameters, as encoded pairs.
    for_driver: Vec<String>,
}

impl Options {
    fn set(&mut self, name: &str, encoded: &str) -> Result<(), BadAddress> {
        let value = percent_decode_str(encoded).decode_utf8().map_err(|_| malformed(name))?;
        match name {
            "ledger" => self.ledger = Some(value.into()),
            "sslmode" => self.mode = Some(value.parse()?),
            "sslrootcert" => self.roots = Some(absolute_roots(&value)?),
            "host" => {
                self.for_driver.extend(value.split(',').map(|it| format!("host={}", encode(it))));
            }
            _ => {
                let pair = format!("{name}={encoded}");
                format!("postgres://?{pair}").parse::<Config>().map_err(|_| malformed(name))?;
                self.for_driver.push(pair);
            }
        }
        Ok(())
    }
}

/// The hosts and ports of a URL that has no parameters.
fn hosts(base: &str) -> &str {
    let (_, place) = base.rsplit_once('@').or_else(|| base.split_once("://")).unwrap_or_default();
    place.split('/').next().unwrap_or_default()
}

fn has_port(host: &str) -> bool {
    host.rsplit(']').next().is_some_and(|end| end.contains(':'))
}

fn encode(value: &str) -> String {
    utf8_percent_encode(value, NON_ALPHANUMERIC).to_string()
}

fn bad(fault: &str) -> BadAddress {
    BadAddress(fault.into())
}

fn malformed(name: &str) -> BadAddress {
    BadAddress(format!("the value of `{name}` is missing or malformed"))
}

fn absolute_roots(given: &str) -> Result<String, BadAddress> {
    if given == SYSTEM_ROOTS {
        return Ok(given.into());
    }
    let file = path::absolute(given).map_err(|_| bad("`sslrootcert` names no file"))?;
    Ok(file.to_string_lossy().into_owned())
}

/// By default, a password crosses a network only to a server whose certificate matches its name.
fn choose_mode(
    config: &Config,
    asked: Option<Mode>,
    roots: Option<&str>,
) -> Result<Mode, BadAddress> {
    if config.get_hosts().is_empty() {
        return Err(bad("it names no host"));
    }
    if roots == Some(SYSTEM_ROOTS) && asked.is_some_and(|mode| mode != Mode::VerifyFull) {
        return Err(bad("`sslrootcert=system` needs `sslmode=verify-full`"));
    }
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    let stays_here = config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
    Ok(asked.unwrap_or(if stays_here && roots.is_none() { Mode::Prefer } else { Mode::VerifyFull }))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.base.rsplit_once('@').or_else(|| self.base.split_once("://"));
        write!(f, "postgres://{}", place.unwrap_or_default().1)?;
        self.ledger.iter().try_for_each(|name| write!(f, "?ledger={name}"))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(rest: &str) -> Address {
        with(rest, &[]).unwrap()
    }

    fn with(rest: &str, variables: &[(&str, &str)]) -> Result<Address, BadAddress> {
        let find = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
        parse(&format!("postgres://{rest}"), &find)
    }

    #[test]
    fn the_environment_supplies_only_what_the_url_leaves_out() {
        let variables = [
            ("PGHOST", "a,b"),
            ("PGPORT", "7"),
            ("PGUSER", "them"),
            ("PGDATABASE", "theirs"),
            ("PGSSLMODE", "require"),
        ];
        let seen = |rest| {
            let Address { config, mode, .. } = with(rest, &variables).unwrap();
            let (user, database) = (config.get_user().unwrap(), config.get_dbname().unwrap());
            format!("{user} {:?} {:?} {database} {mode:?}", config.get_hosts(), config.get_ports())
        };
        assert_eq!(seen(""), r#"them [Tcp("a"), Tcp("b")] [7] theirs Require"#);
        assert_eq!(seen("u:p@[::1]"), r#"u [Tcp("::1")] [7] theirs Require"#);
        assert_eq!(seen(":p@h?port=8"), r#"them [Tcp("h")] [8] theirs Require"#);
        assert_eq!(seen("u@h:9/d?sslmode=disable"), r#"u [Tcp("h")] [9] d Disable"#);
        assert_eq!(with("h/d", &variables).unwrap().secret_url(), "postgres://h/d?");
        assert_eq!(with("localhost", &[("PGREQUIRESSL", "1")]).unwrap().mode, Mode::Require);
        let elsewhere = with("localhost", &[("PGHOSTADDR", "192.0.2.1")]).unwrap();
        assert_eq!(elsewhere.mode, Mode::VerifyFull);
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_by_name() {
        for (rest, variable, named) in [
            ("h/d?sslmod=require", ("", ""), "`sslmod`"),
            ("h/d?connect_timeout=soon", ("", ""), "`connect_timeout`"),
            ("h/d", ("PGSSLMODE", "always"), "PGSSLMODE"),
            ("h/d", ("PGSSLCRL", "revoked.pem"), "PGSSLCRL"),
            ("h/d", ("PGGSSENCMODE", "require"), "PGGSSENCMODE"),
        ] {
            let refusal = with(rest, &[variable]).unwrap_err().to_string();
            assert!(refusal.contains(named), "{refusal}");
        }
        with("h/d", &[("PGGSSENCMODE", "disable")]).unwrap();
    }

    #[test]
    fn a_host_elsewhere_must_prove_its_name_unless_told() {
        for rest in ["u:p@localhost/d", "127.0.0.1:1/d", "[::1]/d"] {
            assert_eq!(address(rest).mode, Mode::Prefer, "{rest}");
        }
        for rest in [
            "u:p@db.invalid/d",
            "localhost,db.invalid/d",
            "localhost/d?host=db.invalid",
            "localhost/d?hostaddr=192.0.2.1",
            "localhost/d?sslrootcert=ca.pem",
        ] {
            assert_eq!(address(rest).mode, Mode::VerifyFull, "{rest}");
        }
        assert_eq!(address("db.invalid/d?sslmode=disable").mode, Mode::Disable);
    }

    #[test]
    fn no_piece_of_a_password_is_shown() {
        for rest in ["u:hunter2@h/d", "h/d?password=hunter2"] {
            assert_eq!(format!("{0} {0:?}", address(rest)), "postgres://h/d postgres://h/d");
        }
        for rest in
            ["u:a@hunter2@h/d", "u:a?hunter2@h/d", "u:hunter2/d", "h/d?password=a&hunter2=b"]
        {
            let refusal = format!("postgres://{rest}").parse::<Address>().unwrap_err();
            assert!(!refusal.to_string().contains("hunter2"));
        }
    }

    #[test]
    fn the_secret_url_gives_the_same_address_from_any_folder() {
        let given = address("u:p%40@h/d?ledger=Team-1&sslrootcert=a%20b&sslmode=verify-ca");
        let again: Address = given.secret_url().parse().unwrap();
        assert_eq!((again.ledger(), again.mode), (Some("team-1"), Mode::VerifyCa));
        assert_eq!(again.config.get_password(), Some(&b"p@"[..]));
        assert_eq!(again.roots.map(Into::into), Some(env::current_dir().unwrap().join("a b")));
    }

    #[test]
    fn a_name_that_could_leave_its_quotes_is_refused() {
        for name in ["", "a%22b", "a'b", &"a".repeat(49)] {
            assert!(format!("postgres://h/d?ledger={name}").parse::<Address>().is_err(), "{name}");
        }
    }
}
