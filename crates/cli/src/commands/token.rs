//! `tallybook token`.

use serde_json::json;
use tallybook_app::OsEntropy;
use tallybook_domain::Result;
use tallybook_domain::access;
use tallybook_domain::request::{Command, CreateToken};
use tallybook_ports::Entropy;

use crate::args::TokenAction;
use crate::context::Context;
use crate::output::{self, Output};
use crate::render::Table;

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
