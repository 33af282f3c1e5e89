//! The arguments of `serve` and `token`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use tallybook_domain::request::Scope;

use super::one_of;

#[derive(Args)]
pub struct Serve {
    /// The address and port; port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = address)]
    pub listen: SocketAddr,
    /// Show an FCoP or CodeFlowMu project instead of the ledger; nothing is changed
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Also answer to this host name, such as a proxy's
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    pub allow_host: Vec<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum TokenAction {
    /// Make a token, and print it; only its hash is kept
    Create {
        /// A name for whoever will use it, such as dev-1
        name: String,
        /// What it may do; write includes read, and host and operator include write
        #[arg(long = "scope", value_name = "SCOPE", required = true, num_args = 1.., value_delimiter = ',',
              ignore_case = true, value_parser = one_of::<Scope>(Scope::NAMES))]
        scopes: Vec<Scope>,
    },
    /// List tokens, without their secrets
    List,
    /// Withdraw a token at once, on every server
    Revoke {
        /// The token's name, as `token list` shows it
        name: String,
    },
}

fn address(given: &str) -> Result<SocketAddr, &'static str> {
    let address = given.replacen("localhost:", "127.0.0.1:", 1).parse();
    address.map_err(|_| "give an address and a port, such as 127.0.0.1:7420 or [::1]:7420")
}

fn host_name(given: &str) -> Result<String, &'static str> {
    let is_name = given.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it));
    is_name.then(|| given.into()).ok_or("give a name alone, such as tally.example.org")
}
