//! `tallybook token`.

use clap::Subcommand;
use serde_json::json;
use tallybook_app::OsEntropy;
use tallybook_domain::Result;
use tallybook_domain::access;
use tallybook_domain::request::{Command, CreateToken, Scope};
use tallybook_ports::Entropy;

use crate::args::one_of;
use crate::context::Context;
use crate::output::{self, Output};
use crate::render::Table;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum TokenAction {
    /// Make a token, and print it; only its hash is kept
    Create {
        name: String,
        /// What it may do; write includes read, and host and operator include write
        #[arg(long = "scope", value_name = "SCOPE", required = true, num_args = 1.., value_delimiter = ',',
              ignore_case = true, value_parser = one_of::<Scope>(Scope::NAMES))]
        scopes: Vec<Scope>,
    },
    /// List tokens, without their secrets
    List,
    /// Make a token useless at once, on every server
    Revoke { name: String },
}

pub async fn token(context: &Context, action: TokenAction, out: &mut Output) -> Result<()> {
    match action {
        TokenAction::Create { name, scopes } => {
            let secret = access::secret(OsEntropy.seed());
            let create = CreateToken { name, scopes, hash: access::hash_of(&secret) };
            let mut answer = json!(context.execute(Command::CreateToken(create), None).await?);
            answer["token"] = json!(secret);
            out.show(&answer, |_, _| {
                output::note("this is the only time that the token is shown");
                secret + "\n"
            })
        }
        TokenAction::List => {
            let tokens = context.ledger()?.tokens().await?;
            out.show(&json!({"tokens": tokens}), |_, paint| match tokens.as_slice() {
                [] => "No tokens.\n".into(),
                tokens => Table::new(paint).page(tokens),
            })
        }
        TokenAction::Revoke { name } => {
            let outcome =
                context.execute(Command::RevokeToken { name }, context.key.clone()).await?;
            out.show(&outcome, |_, _| "Revoked.\n".into())
        }
    }
}
