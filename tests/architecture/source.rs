//! Reads a crate's source far enough to list its public types and the imports between its modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

/// The text of each file of a crate, by its path under `src/`.
pub type Files = BTreeMap<String, String>;

/// The segments of a Rust path. A module's path starts at the crate root, which is empty.
type Segments = Vec<String>;

pub fn read_files(source_folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(source_folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            let inner = read_files(&path).into_iter();
            files.extend(inner.map(|(file, text)| (format!("{name}/{file}"), text)));
        } else if name.ends_with(".rs") && name != "tests.rs" {
            files.insert(name.into(), fs::read_to_string(&path).unwrap());
        }
    }
    files
}

#[derive(Default)]
struct Module {
    /// The names of the items that the module defines.
    items: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    aliases: BTreeMap<String, Segments>,
    /// The paths before each `::*`.
    globs: Vec<Segments>,
    /// Every path that the module mentions, in a `use` or in code.
    mentions: BTreeSet<Segments>,
}

/// The modules of one crate, without its `#[cfg(test)]` modules.
#[derive(Default)]
pub struct Outline {
    modules: BTreeMap<Segments, Module>,
    /// The name of each type or trait that is declared `pub`, once for each declaration.
    pub public_types: Vec<String>,
}

impl Outline {
    pub fn of(files: &Files) -> Self {
        let mut outline = Self::default();
        for (file, text) in files {
            let names = file.trim_end_matches(".rs").split('/').filter(|name| *name != "mod");
            let is_root = matches!(file.as_str(), "lib.rs" | "main.rs");
            let path: Segments = names.filter(|_| !is_root).map(Into::into).collect();
            outline.scan(&path, text.parse().unwrap());
        }
        outline
    }

    /// Returns `a <-> b` for each pair of sibling modules that import each other. A module
    /// includes its descendants, and a re-exported name counts for the module that defines it.
    pub fn mutual_imports(&self) -> Vec<String> {
        let mut imports = BTreeSet::new();
        for (from, module) in &self.modules {
            for to in module.mentions.iter().filter_map(|path| self.resolve(from, path, 0)) {
                if let Some(fork) = from.iter().zip(&to).position(|(left, right)| left != right) {
                    imports.insert((from[..=fork].join("::"), to[..=fork].join("::")));
                }
            }
        }
        let mutual =
            imports.iter().filter(|(a, b)| a < b && imports.contains(&(b.clone(), a.clone())));
        mutual.map(|(a, b)| format!("{a} <-> {b}")).collect()
    }

    /// Returns the module that `path` leads to from `scope`, or `None` if it leaves the crate.
    fn resolve(&self, scope: &[String], path: &[String], depth: usize) -> Option<Segments> {
        // Glob imports may form a loop, so the search needs a bound.
        const DEPTH_MAX: usize = 6;
        let Some((name, rest)) = path.split_first() else { return Some(scope.into()) };
        let module = self.modules.get(scope).filter(|_| depth < DEPTH_MAX)?;
        let child = [scope, std::slice::from_ref(name)].concat();
        let through = |start: &[String], rest: &[String]| {
            self.resolve(scope, &[start, rest].concat(), depth + 1)
        };
        match name.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "super" => self.resolve(scope.split_last()?.1, rest, depth),
            "self" => self.resolve(scope, rest, depth),
            _ if self.modules.contains_key(&child) => self.resolve(&child, rest, depth),
            _ if module.aliases.contains_key(name) => through(&module.aliases[name], rest),
            _ if module.items.contains(name) => Some(scope.into()),
            _ => module.globs.iter().filter(|it| it[0] != *name).find_map(|it| through(it, path)),
        }
    }

    fn scan(&mut self, scope: &[String], code: TokenStream) {
        let tokens: Vec<_> = code.into_iter().collect();
        let words: Vec<_> = tokens.iter().map(word).collect();
        let at = |index: usize| words.get(index).map_or("", String::as_str);
        let mut index = 0;
        self.modules.entry(scope.into()).or_default();
        while index < tokens.len() {
            let module = self.modules.get_mut(scope).unwrap();
            let (before, next) = (at(index.wrapping_sub(1)), at(index + 1));
            match (&tokens[index], at(index)) {
                (_, "use") if next != "<" => {
                    let length = words[index..].iter().position(|word| word == ";").unwrap();
                    module.add_use(&[], &tokens[index + 1..index + length]);
                    index += length;
                }
                (_, "mod") => {
                    if let Some(TokenTree::Group(body)) = tokens.get(index + 2)
                        && !tokens[index.saturating_sub(1)].to_string().contains("(test")
                    {
                        self.scan(&[scope, &[next.to_owned()]].concat(), body.stream());
                    }
                    index += 2;
                }
                (_, kind @ ("struct" | "enum" | "trait" | "type" | "fn" | "const" | "static")) => {
                    module.items.insert(next.into());
                    let is_type = !matches!(kind, "fn" | "const" | "static");
                    if is_type && before == "pub" && next != "$" {
                        self.public_types.push(next.into());
                    }
                }
                (TokenTree::Group(group), _) => self.scan(scope, group.stream()),
                (TokenTree::Ident(_), first) if before != "." => {
                    let mut path = vec![first.to_owned()];
                    while (at(index + 1), at(index + 2)) == (":", ":") {
                        index += 3;
                        path.push(at(index).into());
                    }
                    // A lone lower-case word that is not called is taken for a variable.
                    if path.len() > 1 || next == "(" || first.starts_with(char::is_uppercase) {
                        module.mentions.insert(path);
                    }
                }
                _ => {}
            }
            index += 1;
        }
    }
}

impl Module {
    /// Adds the comma-separated use trees in `tokens`, each of which continues `prefix`.
    fn add_use(&mut self, prefix: &[String], tokens: &[TokenTree]) {
        for tree in tokens.split(|token| word(token) == ",").filter(|tree| !tree.is_empty()) {
            let names = tree.iter().filter(|token| matches!(token, TokenTree::Ident(_))).map(word);
            let mut path = prefix.to_vec();
            path.extend(names.take_while(|name| name != "as").filter(|name| name != "self"));
            match tree.last().unwrap() {
                TokenTree::Group(group) => {
                    self.add_use(&path, &Vec::from_iter(group.stream()));
                    continue;
                }
                TokenTree::Punct(_) => self.globs.push(path.clone()),
                last => {
                    let alias = Some(word(last)).filter(|name| name != "self");
                    let alias = alias.unwrap_or_else(|| path.last().unwrap().clone());
                    // `use name;` only exports a macro that this module defines.
                    if path == [alias.clone()] {
                        self.items.insert(alias);
                    } else {
                        self.aliases.insert(alias, path.clone());
                    }
                }
            }
            self.mentions.insert(path);
        }
    }
}

/// Returns the text of a token, or only the opening bracket of a group.
fn word(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) => match group.delimiter() {
            proc_macro2::Delimiter::Parenthesis => "(".into(),
            _ => "{".into(),
        },
        other => other.to_string(),
    }
}
