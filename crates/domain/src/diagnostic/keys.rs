//! How the ids by which records refer to each other are compared and looked up.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::records::{Report, Task};

/// Extracts the id from a reference that may be a file name or a path, with either kind of slash.
pub fn bare_id(reference: &str) -> &str {
    let name = reference.trim().rsplit(['/', '\\']).next().unwrap_or_default();
    match name.rsplit_once('.') {
        Some((stem, extension)) if extension.eq_ignore_ascii_case("md") => stem,
        _ => name,
    }
}

/// Text that compares without regard to ASCII letter case.
#[derive(Clone, Copy)]
pub(super) struct CaselessId<'a>(pub &'a str);

impl CaselessId<'_> {
    fn folded(self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_uppercase())
    }

    pub fn starts_with(self, prefix: &str) -> bool {
        self.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    }
}

impl PartialEq for CaselessId<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Eq for CaselessId<'_> {}

impl Ord for CaselessId<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for CaselessId<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for CaselessId<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut buffer = [0; 64];
        for chunk in self.0.as_bytes().chunks(buffer.len()) {
            let folded = &mut buffer[..chunk.len()];
            folded.copy_from_slice(chunk);
            folded.make_ascii_uppercase();
            state.write(folded);
        }
    }
}

/// Returns whether both ids are present and differ.
pub(super) fn differ(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_some_and(|(one, other)| CaselessId(one) != CaselessId(other))
}

/// Records grouped by a shared value. Each group is sorted, so input order cannot affect the
/// result.
pub(super) struct Groups<K, T>(HashMap<K, Vec<T>>);

impl<K: Hash + Eq, T: Ord + Copy> Groups<K, T> {
    pub fn new(records: impl IntoIterator<Item = T>, key: impl Fn(T) -> Option<K>) -> Self {
        let mut groups = HashMap::<K, Vec<T>>::new();
        for record in records {
            if let Some(key) = key(record) {
                groups.entry(key).or_default().push(record);
            }
        }
        groups.values_mut().for_each(|group| group.sort_unstable());
        Self(groups)
    }

    pub fn get(&self, key: Option<K>) -> impl Iterator<Item = T> + Clone + use<'_, K, T> {
        key.and_then(|key| self.0.get(&key)).into_iter().flatten().copied()
    }
}

/// A record that has a whole id, and perhaps a short id.
pub(super) trait HasIds: Ord {
    fn ids(&self) -> (&str, Option<&str>);

    fn id(&self) -> CaselessId<'_> {
        CaselessId(self.ids().0)
    }

    fn short(&self) -> CaselessId<'_> {
        let (id, short) = self.ids();
        CaselessId(short.filter(|short| CaselessId(id).starts_with(short)).unwrap_or(id))
    }
}

impl HasIds for Task {
    fn ids(&self) -> (&str, Option<&str>) {
        (&self.task_id, self.short_id.as_deref())
    }
}

impl HasIds for Report {
    fn ids(&self) -> (&str, Option<&str>) {
        (&self.report_id, self.short_id.as_deref())
    }
}

/// Records sorted in output order. The records that match one reference are adjacent, so a lookup
/// returns a range of positions.
pub(super) struct IdIndex<'a, T> {
    pub all: Vec<&'a T>,
    by_short_id: HashMap<CaselessId<'a>, Range<usize>>,
    longest_short_id: usize,
}

impl<'a, T: HasIds> IdIndex<'a, T> {
    pub fn new(records: &'a [T]) -> Self {
        // Shorter ids come first, so that number 999 stands before number 1000.
        let mut keyed: Vec<_> =
            records.iter().map(|it| (it.short().0.len(), it.short(), it.id(), it)).collect();
        keyed.sort_unstable();
        let mut by_short_id = HashMap::with_capacity(keyed.len());
        for (at, &(_, short, ..)) in keyed.iter().enumerate() {
            by_short_id.entry(short).or_insert(at..at).end = at + 1;
        }
        let longest_short_id = keyed.last().map_or(0, |it| it.0);
        Self { all: keyed.iter().map(|it| it.3).collect(), by_short_id, longest_short_id }
    }

    /// Returns the records that match a reference. A short id matches every record that has it. A
    /// longer reference narrows that group to the records whose id equals the reference or, failing
    /// that, starts with it. If no id does either, the whole group matches.
    pub fn find(&self, reference: &str) -> Range<usize> {
        if let Some(group) = self.by_short_id.get(&CaselessId(reference)) {
            return group.clone();
        }
        let Some(group) = self.group_extended_by(reference) else { return 0..0 };
        let members = &self.all[group.clone()];
        let before = members.partition_point(|it| it.id() < CaselessId(reference));
        let rest = &members[before..];
        let fitting = match rest.partition_point(|it| it.id() == CaselessId(reference)) {
            0 => rest.partition_point(|it| it.id().starts_with(reference)),
            exact => exact,
        };
        let start = group.start + before;
        if fitting == 0 { group } else { start..start + fitting }
    }

    /// Returns the position of the matching record, if exactly one matches.
    pub fn find_one(&self, reference: &str) -> Option<usize> {
        let found = self.find(reference);
        (found.len() == 1).then_some(found.start)
    }

    /// Returns every record with the same whole id as the record at `at`, including that record.
    pub fn copies(&self, at: usize) -> &[&'a T] {
        let (id, namesakes) = (self.all[at].id(), &self.all[self.find(self.all[at].short().0)]);
        let start = namesakes.partition_point(|it| it.id() < id);
        &namesakes[start..namesakes.partition_point(|it| it.id() <= id)]
    }

    /// Returns the records whose short id begins `reference`. Only a declared short id counts, so
    /// `T-1-2` does not otherwise match `T-1`.
    fn group_extended_by(&self, reference: &str) -> Option<Range<usize>> {
        let cuts = reference.char_indices().take_while(|&(at, _)| at <= self.longest_short_id);
        cuts.filter(|(_, c)| !c.is_ascii_alphanumeric())
            .filter_map(|(at, _)| self.by_short_id.get(&CaselessId(&reference[..at])))
            .filter(|group| self.all[group.end - 1].ids().1.is_some())
            .last()
            .cloned()
    }
}
