//! Edits JSON settings in their concrete syntax, so that comments, order and layout stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

use super::entries::{Entry, Hook, Passing, is_tallybook};
use super::{Direction, Edited, misshapen};
use crate::{Host, SERVER_NAME};

/// JSON with comments and trailing commas. No host reads the looser forms.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Returns the edited text, which is empty if a removal left nothing.
pub fn edit(text: &str, entries: &[Entry], direction: Direction) -> Edited<String> {
    let document =
        CstRootNode::parse(text, &SYNTAX).map_err(|error| format!("is not JSON: {error}"))?;
    if direction == Direction::Add {
        let root = document.object_value_or_create().ok_or("does not hold a JSON object")?;
        entries.iter().try_for_each(|entry| add(&root, entry))?;
        return Ok(document.to_string());
    }
    if let Some(root) = document.object_value() {
        for entry in entries {
            remove(&root, entry);
        }
    }
    let left = document.to_string();
    let is_emptied = left != text && left.split_whitespace().collect::<String>() == "{}";
    Ok(if is_emptied { String::new() } else { left })
}

fn add(root: &CstObject, entry: &Entry) -> Edited<()> {
    match entry {
        Entry::Server { under, program, passing } => {
            let servers = make_object(root, under)?;
            if property(&servers, SERVER_NAME).is_none() {
                let fields = [("command", (*program).into()), ("args", vec!["mcp"].into())];
                servers.append(SERVER_NAME, object(fields));
            }
            if let Some(server) = our_server(root, under) {
                set_text(&server, "command", program);
                pass_variables(&server, *passing)?;
            }
        }
        Entry::Hook(hook) => {
            let list = make_list(root, &["hooks", hook.event.name])?;
            for handler in our_handlers(&list, hook) {
                update(handler, hook);
            }
            if our_handlers(&list, hook).is_empty() {
                list.append(registration(hook));
            }
        }
        Entry::Writable { list, folder } => {
            let list = make_list(root, list)?;
            if !list.elements().iter().any(|item| string(item).as_deref() == Some(folder)) {
                list.append((*folder).into());
            }
        }
        Entry::Version => {
            if property(root, "version").is_none() {
                root.insert(0, "version", CstInputValue::Number("1".into()));
            }
        }
    }
    Ok(())
}

/// A value that the user has given a variable stays.
fn pass_variables(server: &CstObject, passing: Passing) -> Edited<()> {
    let Passing::ByPlaceholder { names, around: [before, after] } = passing else { return Ok(()) };
    let env = make_object(server, &["env"])?;
    for name in names.iter().filter(|name| property(&env, name).is_none()) {
        env.append(name, format!("{before}{name}{after}").into());
    }
    Ok(())
}

/// Brings a handler's command and matcher up to date. If it shares an outdated matcher with the
/// user's handlers, it is taken out of their group instead.
fn update(handler: CstObject, hook: &Hook) {
    set_text(&handler, "command", &hook.command());
    let group = handler.ancestors().find_map(|it| CstNode::from(it).as_object());
    let group = group.filter(|_| hook.host != Host::Cursor).unwrap_or_else(|| handler.clone());
    let Some((wanted, present)) = hook.event.matcher.zip(find(&group, &["matcher"])) else {
        return;
    };
    let handlers = find(&group, &["hooks"]).and_then(|it| it.as_array());
    if handlers.is_none_or(|it| it.elements().len() == 1) {
        set_text(&group, "matcher", wanted);
    } else if string(&present).as_deref() != Some(wanted) {
        handler.remove();
    }
}

fn remove(root: &CstObject, entry: &Entry) -> Option<()> {
    match entry {
        Entry::Server { under, .. } => prune(our_server(root, under)?.into()),
        Entry::Hook(hook) => {
            let list = find(root, &["hooks", hook.event.name])?.as_array()?;
            our_handlers(&list, hook).into_iter().for_each(|handler| prune(handler.into()));
        }
        Entry::Writable { list, folder } => {
            let items = find(root, list)?.as_array()?.elements().into_iter();
            items.filter(|item| string(item).as_deref() == Some(folder)).for_each(prune);
        }
        Entry::Version => {
            property(root, "version").filter(|_| root.properties().len() == 1)?.remove()
        }
    }
    Some(())
}

/// Cursor lists handlers. The other hosts list groups of them, each with its matcher.
fn registration(hook: &Hook) -> CstInputValue {
    let matcher = hook.event.matcher.map(|matcher| ("matcher", matcher.into()));
    let timeout = CstInputValue::Number(hook.timeout().to_string());
    let handler = [("command", hook.command().into()), ("timeout", timeout)];
    if hook.host == Host::Cursor {
        return object(handler.into_iter().chain(matcher));
    }
    let handler = object([("type", "command".into())].into_iter().chain(handler));
    object(matcher.into_iter().chain([("hooks", CstInputValue::Array(vec![handler]))]))
}

fn our_server(root: &CstObject, under: &[&str]) -> Option<CstObject> {
    let server = find(root, &[under, &[SERVER_NAME]].concat())?.as_object()?;
    is_tallybook(&command(&server)?).then_some(server)
}

fn our_handlers(list: &CstArray, hook: &Hook) -> Vec<CstObject> {
    let members = |item: CstNode| {
        let group = item.as_object().and_then(|group| find(&group, &["hooks"])?.as_array());
        group.map_or(vec![item], |handlers| handlers.elements())
    };
    let handlers = list.elements().into_iter().flat_map(members).filter_map(|it| it.as_object());
    handlers.filter(|handler| command(handler).is_some_and(|it| hook.is(&it))).collect()
}

/// Removes a value, with the lists, groups and objects that were there only to hold it.
fn prune(value: CstNode) {
    let mut outermost = value.clone();
    for holder in value.ancestors().map(CstNode::from) {
        let is_top = holder.parent().is_none_or(|parent| parent.is_root());
        let members = holder.children_exclude_trivia_and_tokens();
        let holds_more = holder.as_object_prop().is_none()
            && members.iter().filter(|it| !is_matcher(it)).count() > 1;
        if is_top || holds_more || holder.children().iter().any(CstNode::is_comment) {
            break;
        }
        outermost = holder;
    }
    match outermost.parent().and_then(|parent| parent.as_object_prop()) {
        Some(property) => property.remove(),
        None => outermost.remove(),
    }
}

fn is_matcher(member: &CstNode) -> bool {
    member.as_object_prop().is_some_and(|it| {
        it.decoded_name().as_deref() == Some("matcher") && it.object_value().is_none()
    })
}

fn command(holder: &CstObject) -> Option<String> {
    string(&find(holder, &["command"])?)
}

fn set_text(holder: &CstObject, key: &str, wanted: &str) {
    let outdated = find(holder, &[key]).as_ref().and_then(string).as_deref() != Some(wanted);
    if let Some(property) = property(holder, key).filter(|_| outdated) {
        property.set_value(wanted.into());
    }
}

/// If a key is repeated, hosts read its last value.
fn property(holder: &CstObject, key: &str) -> Option<CstObjectProp> {
    holder.properties().into_iter().rfind(|it| it.decoded_name().as_deref() == Some(key))
}

pub(super) fn find(root: &CstObject, keys: &[&str]) -> Option<CstNode> {
    keys.iter()
        .try_fold(CstNode::from(root.clone()), |at, key| property(&at.as_object()?, key)?.value())
}

fn make_object(root: &CstObject, keys: &[&str]) -> Edited<CstObject> {
    keys.iter().try_fold(root.clone(), |at, key| {
        let found = property(&at, key).unwrap_or_else(|| at.append(key, object([])));
        found.object_value().ok_or_else(|| misshapen(key, "an object"))
    })
}

fn make_list(root: &CstObject, keys: &[&str]) -> Edited<CstArray> {
    let (key, above) = keys.split_last().expect("a list has a key");
    let at = make_object(root, above)?;
    let found = property(&at, key).unwrap_or_else(|| at.append(key, CstInputValue::Array(vec![])));
    found.array_value().ok_or_else(|| misshapen(key, "a list"))
}

fn string(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn object(fields: impl IntoIterator<Item = (&'static str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
