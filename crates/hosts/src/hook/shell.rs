//! Extracts what is safe to record from a shell command line and its output.

use std::env;
use std::path::Path;

use shlex::Shlex;

use super::json::{Field, pick};
use super::shell_line::ShellLine;

/// These limits keep a command, its output and its error together under the limit on a raw payload.
pub const COMMAND_BYTES_MAX: usize = 8 << 10;
pub const OUTPUT_BYTES_MAX: usize = 24 << 10;

/// The words from the first program on, past assignments and a leading `cd DIR &&`.
fn words(command: &str) -> impl Iterator<Item = String> {
    let head = &command[..command.floor_char_boundary(COMMAND_BYTES_MAX)];
    let words: Vec<_> = Shlex::new(head).collect();
    let moves = matches!(&words[..], [cd, _, and, ..] if cd == "cd" && and == "&&");
    words.into_iter().skip(if moves { 3 } else { 0 }).skip_while(|word| word.contains('='))
}

/// Returns the first word if it names an existing program. Any other word may be a pasted secret.
pub fn program(command: &str, cwd: Option<&Path>) -> Option<String> {
    let word = words(command).next()?;
    let file = format!("{word}{}", env::consts::EXE_SUFFIX);
    let exists = if word.contains('/') {
        cwd.unwrap_or(Path::new("")).join(&word).is_file()
    } else {
        env::split_paths(&env::var_os("PATH")?).any(|folder| folder.join(&file).is_file())
    };
    Some(Path::new(&word).file_name().filter(|_| exists)?.to_str()?.to_owned())
}

pub fn is_patch(command: &str) -> bool {
    words(command).next().is_some_and(|word| word == "apply_patch")
}

/// Returns whether the command is a single call of `tallybook`, at most with filters for its output.
/// Whatever that does or runs, it records by itself.
pub fn is_bookkeeping(command: &str) -> bool {
    let is_ours = |word: String| Path::new(&word).file_stem().is_some_and(|it| it == "tallybook");
    words(command).next().is_some_and(is_ours)
        && (!runs_more(command.trim().trim_end_matches("2>&1"))
            || ShellLine::parse(command).is_some())
}

fn runs_more(command: &str) -> bool {
    let past_cd = command.strip_prefix("cd ").and_then(|rest| rest.split_once(" && "));
    let mut chars = past_cd.map_or(command, |(_, rest)| rest).chars().peekable();
    let mut quote = None;
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => _ = chars.next(),
            (_, '$') if chars.peek() == Some(&'(') => return true,
            (_, '`') | (None, ';' | '&' | '|' | '\n' | '(') => return true,
            (None, '\'' | '"') => quote = Some(c),
            _ => {}
        }
    }
    false
}

/// The start and the end of a long text, and how much lay between them.
pub fn clip(text: String, bytes_max: usize) -> String {
    if text.len() <= bytes_max {
        return text;
    }
    let head = text.floor_char_boundary(bytes_max / 2);
    let tail = text.ceil_char_boundary(text.len() - bytes_max / 2);
    format!("{}\n[{} bytes cut]\n{}", &text[..head], tail - head, &text[tail..])
}

/// Claude Code begins the error of a failed command with its status.
pub fn leading_exit_code(error: &str) -> Option<i64> {
    error.lines().next()?.strip_prefix("Exit code ")?.parse().ok()
}

/// Cursor's output and status. It documents the output as `stdout` and `stderr`, and has been seen
/// to send `output`.
pub fn cursor_result(tool_output: Field) -> (Option<String>, Option<i64>) {
    let inner = tool_output.text().unwrap_or_default();
    let [output, stdout, stderr, code] =
        pick(&inner, ["output", "stdout", "stderr", "exitCode"]).unwrap_or_default();
    let parts = || [stdout, stderr].into_iter().flat_map(Field::text).reduce(|a, b| a + "\n" + &b);
    (output.text().or_else(parts), code.get())
}

/// Copilot CLI's output and status. It ends the output of a finished command with a line of its own,
/// such as `<shellId: 0 completed with exit code 1>`.
pub fn copilot_result(tool_result: Field) -> (Option<String>, Option<i64>) {
    let told = tool_result.pick(["text_result_for_llm"])[0].text();
    let code = told.as_deref().and_then(|told| {
        let last = told.lines().next_back()?.strip_prefix("<shellId: ")?.strip_suffix('>')?;
        last.rsplit_once(" completed with exit code ")?.1.parse().ok()
    });
    (told, code)
}

/// Gemini appends a non-zero status to the output, among a few other lines of its own. `shown` is
/// the output alone, which distinguishes Gemini's line from one that the command printed.
pub fn trailing_exit_code(told: &str, shown: Field) -> Option<i64> {
    let added = ["</untrusted_context>", "Process Group PGID: ", "Background PIDs: ", "Signal: "];
    let mut lines = told.lines().rev().filter(|line| !line.is_empty());
    let last = lines.find(|line| !added.iter().any(|start| line.starts_with(start)))?;
    let code = last.strip_prefix("Exit Code: ")?.parse().ok()?;
    let printed = shown.text().is_some_and(|output| output.trim_end().ends_with(last));
    (!printed).then_some(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn only_a_real_program_is_named() {
        for command in ["sh -c x", "TOKEN='a b' sh", "cd 'a b' && A=1 /bin/sh"] {
            assert_eq!(program(command, None).as_deref(), Some("sh"), "{command}");
        }
        for command in ["sk-live-123 x", "TOKEN=abc", "A=$(echo secret) sh", "./secret", "'", ""] {
            assert_eq!(program(command, None), None, "{command}");
        }
    }

    #[test]
    fn bookkeeping_is_a_lone_call_that_runs_nothing() {
        for command in [
            "tallybook report 1 --body 'a; b'",
            "cd x && /bin/tallybook skills 2>&1",
            "tallybook run -- make | tail",
        ] {
            assert!(is_bookkeeping(command), "{command}");
        }
        let more = ["tallybook skills; make", "tallybook \"$(make)\""];
        for command in more.into_iter().chain(["make"]) {
            assert!(!is_bookkeeping(command), "{command}");
        }
    }

    #[test]
    fn a_clip_keeps_both_ends_and_whole_characters() {
        assert_eq!(clip("aé-----éb".into(), 4), "a\n[9 bytes cut]\nb");
    }
}
