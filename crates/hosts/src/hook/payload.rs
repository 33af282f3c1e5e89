//! The fields of a hook's input that Tallybook reads. All others, including prompts, are skipped.

use super::json::{Field, pick};

macro_rules! payload {
    ($($name:ident),+ $(,)?) => {
        pub struct Payload<'a> { $(pub $name: Field<'a>),+ }

        impl<'a> Payload<'a> {
            pub fn parse(json: &'a str) -> serde_json::Result<Self> {
                let [$($name),+] = pick(json, [$(stringify!($name)),+])?;
                Ok(Self { $($name),+ })
            }
        }
    };
}

payload!(
    hook_event_name,
    session_id,
    conversation_id,
    agent_id,
    parent_agent_id,
    source,
    cursor_version,
    cwd,
    workspace_roots,
    model,
    timestamp,
    tool_name,
    tool_use_id,
    parent_tool_use_id,
    tool_input,
    tool_response,
    tool_output,
    tool_result,
    mcp_context,
    duration,
    duration_ms,
    error,
    error_message,
    failure_type,
    is_interrupt,
    expansion_type,
    command_name,
    prompt_id,
    stop_hook_active,
    loop_count,
    status,
);
