use clap::Args;

#[derive(Args)]
pub struct Mcp {
    /// The agent's name; an agent cannot review reports made under its own name
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Take only tasks that are addressed to this role, or to no role
    #[arg(long)]
    pub role: Option<String>,
}
