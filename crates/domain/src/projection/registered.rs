//! The allowlist: the few typed values of a raw payload that readers may see.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::limits::IDENTIFIER_CHARS_MAX;
use crate::text;

/// The action types whose payloads have registered fields. Any other type shows none.
pub const ACTION_TYPES: [&str; 7] = [
    "command.run",
    "file.read",
    "file.edit",
    "file.write",
    "data.query",
    "browser.action",
    "tool.call",
];

const PATH_BYTES_MAX: usize = 1_024;

/// The registered, or allowlisted, fields of a raw payload. A value of the wrong shape is dropped.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Registered {
    /// Whether the action succeeded, if the payload says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ok: Option<bool>,
    /// The command's exit status, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// How long the action took, in milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// A one-word result code, such as `ENOENT`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The name of the model that was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The model's token counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The name of the tool that was called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The name of the program that was run, without its folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// The path of a file, relative to the project. A path outside the project is dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// The number of tokens that a model call used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Usage {
    /// The tokens that the model read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    /// The tokens that the model wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
}

impl Registered {
    /// Extracts the registered fields of an action, or none if its type is not in [`ACTION_TYPES`].
    /// `root` is the project's absolute path.
    pub fn of_action(action_type: &str, payload: &Value, root: Option<&str>) -> Self {
        if ACTION_TYPES.contains(&action_type) { Self::of(payload, root) } else { Self::default() }
    }

    /// Extracts the registered fields of a raw payload, whatever the type of its event.
    pub fn of(payload: &Value, root: Option<&str>) -> Self {
        let count = |value| as_integer(value)?.try_into().ok();
        let usage = Usage {
            input_tokens: count(&payload["usage"]["input_tokens"]),
            output_tokens: count(&payload["usage"]["output_tokens"]),
        };
        let duration = payload["duration_ms"].as_f64().filter(|ms| *ms >= 0.0);
        Self {
            ok: payload["ok"].as_bool(),
            exit_code: as_integer(&payload["exit_code"]),
            duration_ms: duration.map(|ms| ms.round() as u64),
            code: payload["code"].as_str().and_then(single_word),
            model: payload["model"].as_str().and_then(single_word),
            usage: (usage != Usage::default()).then_some(usage),
            tool: payload["tool"].as_str().and_then(single_word),
            program: payload["program"].as_str().and_then(base_name),
            path: payload["path"].as_str().and_then(|path| project_path(path, root)),
        }
    }

    /// Returns whether the action succeeded, or `None` if that is unknown. The action failed if
    /// either `ok` or `exit_code` says so.
    pub fn succeeded(&self) -> Option<bool> {
        let by_status = self.exit_code.map(|code| code == 0);
        self.ok.into_iter().chain(by_status).reduce(|a, b| a && b)
    }
}

/// Reads an integer, also in the form `3.0`, since some JSON writers give every number a decimal
/// point.
fn as_integer(number: &Value) -> Option<i64> {
    let exact = |it: &f64| it.fract() == 0.0 && it.abs() < 1e15;
    number.as_i64().or_else(|| number.as_f64().filter(exact).map(|it| it as i64))
}

/// Accepts one word, such as `ENOENT` or `vendor/model:8b`, but no prose, assignment, address or
/// URL.
fn single_word(value: &str) -> Option<String> {
    let value = text::canonical(value);
    let allowed = |c: char| c.is_alphanumeric() || "_-.:/+[]".contains(c);
    let fits = (1..=IDENTIFIER_CHARS_MAX).contains(&value.chars().count());
    (fits && value.chars().all(allowed) && !value.contains("//")).then_some(value)
}

/// Returns the file name in a program's path, or `None` if the value is a command line or a URL.
pub fn base_name(program: &str) -> Option<String> {
    if program.contains(|c: char| c.is_whitespace() || c == '=') || program.contains("://") {
        return None;
    }
    single_word(program.rsplit(['/', '\\']).next()?)
}

fn project_path(path: &str, root: Option<&str>) -> Option<String> {
    let path = path.replace('\\', "/");
    let root = root.map(|root| format!("{}/", root.replace('\\', "/").trim_end_matches('/')));
    let path = root.and_then(|root| path.strip_prefix(&root)).unwrap_or(&path);
    let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    // A colon marks a drive, a URL or a remote; `?` and `=` a query.
    let inside = !path.starts_with(['/', '~', '$']) && !names.contains(&"..");
    let plain = !path.contains([':', '?', '=']) && !path.contains(text::steers_terminal);
    (inside && plain && !names.is_empty() && path.len() <= PATH_BYTES_MAX).then(|| names.join("/"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_of_another_shape_are_dropped() {
        let payload = json!({
            "ok": "yes", "exit_code": "1", "duration_ms": -1, "code": "bad token abc",
            "model": "https://host/m", "usage": {"input_tokens": [1], "note": "x"},
            "tool": {"name": "x"}, "program": "curl -H a/b", "path": 7,
        });
        assert_eq!(Registered::of(&payload, None), Registered::default());
    }

    #[test]
    fn spellings_of_one_value_agree() {
        let of = |payload| Registered::of(&payload, None);
        let plain = of(json!({"exit_code": 3, "code": "é"}));
        assert_eq!((plain.exit_code, plain.code.as_deref()), (Some(3), Some("é")));
        assert_eq!(of(json!({"exit_code": 3.0, "code": "e\u{301}"})), plain);
    }

    #[test]
    fn only_paths_inside_the_project_are_kept() {
        let kept = |path| project_path(path, Some("/home/p"));
        assert_eq!(kept("/home/p/src/a b.rs").as_deref(), Some("src/a b.rs"));
        assert_eq!(kept(".\\src\\a.rs").as_deref(), Some("src/a.rs"));
        for path in ["/home/px/a", "/home/p/../a", "~/a", "C:\\a", "https://h/a", "a?t=1", ""] {
            assert_eq!(kept(path), None, "{path}");
        }
    }

    #[test]
    fn an_outcome_that_nobody_stated_stays_unknown() {
        let outcome = |payload| Registered::of(&payload, None).succeeded();
        assert_eq!(outcome(json!({})), None);
        assert_eq!(outcome(json!({"exit_code": 0})), Some(true));
        assert_eq!(outcome(json!({"ok": true, "exit_code": 2})), Some(false));
    }
}
