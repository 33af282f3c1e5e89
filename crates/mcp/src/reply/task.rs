//! One task, and its long texts.

use serde_json::json;
use tallybook_domain::view::{TaskView, Writing};
use tallybook_domain::{Error, Result};

use super::bounds::{Cuts, PAGE_CHARS, keep_latest};
use super::lists::{card, listed};
use super::writing::{self, id_of};
use super::{Reply, proof};

pub fn task(mut task: TaskView) -> Reply {
    let is_current = |report: &Writing| Some(id_of(report)) == task.current_final_report_id;
    task.truncated |= keep_latest(&mut task.attempts, |_| false)
        | keep_latest(&mut task.reports, is_current)
        | keep_latest(&mut task.reviews, |_| false)
        | keep_latest(&mut task.evals, |_| false)
        | keep_latest(&mut task.notes, |_| false);

    let (mut lines, mut cuts) = (vec![card(&task.card)], Cuts::default());
    lines.extend(listed("Part of", task.parent));
    lines.extend(listed("Found during", task.discovered_from));
    lines.extend(listed("After", &task.after));
    lines.extend(listed("Related", &task.refs));
    lines.extend(proof::checks(&mut task.check_results));
    lines.extend(proof::findings(&mut task.findings));
    lines.extend(task.change.iter_mut().flat_map(proof::change));
    let id = task.card.task_id.to_string();
    lines.extend(task.body.as_mut().map(|body| cuts.quote(&id, body, 0, PAGE_CHARS)));
    task.attempts.iter_mut().for_each(|attempt| lines.extend(cuts.attempt(attempt)));
    let writings = [&mut task.reports, &mut task.reviews, &mut task.evals, &mut task.notes];
    writings.into_iter().flatten().for_each(|it| lines.extend(writing::lines(it, &mut cuts)));
    lines.extend(listed("Current final report", task.current_final_report_id));
    let older = task.truncated.then(|| "Older items are left out; activity lists them.".into());
    let steps = task.change.as_ref().and_then(proof::unlisted_files).into_iter().chain(older);
    cuts.noted_in(proof::with_hints(Reply::new(&task, lines), &task.findings).advising(steps))
}

/// One page of the text that `id` names, or of the task's own body.
pub fn text_of(task: TaskView, id: Option<&str>, offset: usize) -> Result<Reply> {
    let task_id = task.card.task_id.to_string();
    let id = id.unwrap_or(&task_id).trim().to_uppercase();
    let writings = [task.reports, task.reviews, task.evals, task.notes].into_iter().flatten();
    let mut texts = (writings.map(|it| (id_of(&it).to_string(), it.body)))
        .chain(task.attempts.into_iter().map(|it| (it.attempt_id.to_string(), it.reason)))
        .chain([(task_id.clone(), task.body)]);
    let unknown = || Error::not_found(format!("`text_of` names nothing in {task_id}"));
    let (_, whole) = texts.find(|(it, _)| *it == id).ok_or_else(unknown)?;
    let mut text = whole.unwrap_or_default().chars().skip(offset).collect();
    let mut cuts = Cuts::default();
    let lines = vec![cuts.quote(&id, &mut text, offset, PAGE_CHARS)];
    let answer = json!({"task_id": task_id, "text_of": id, "offset": offset, "text": text});
    Ok(cuts.noted_in(Reply::new(&answer, lines)))
}
