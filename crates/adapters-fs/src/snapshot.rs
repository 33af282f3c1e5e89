//! The journal and the rows at one moment.

use tallybook_domain::journal::{Anchor, Part, Record};
use tallybook_domain::state::{Row, Scan};
use tallybook_ports::{Progress, Snapshot, View, ViewState};

use crate::disk::Access;
use crate::folder::{File, Folder};
use crate::journal::{Journal, Page};
use crate::layout::{self, Layout};
use crate::rows::{HandleCache, Rows, Status};
use crate::{Result, copied, locks, views};

pub struct FsSnapshot<'a> {
    pub folder: &'a Folder,
    pub rows: Rows<'a>,
    pub journal: Journal<'a>,
    /// The last record that the snapshot shows. The journal may also hold a commit that is under
    /// way.
    head: Anchor,
    layout: Layout,
    _reader_lock: Option<File>,
}

impl<'a> FsSnapshot<'a> {
    pub fn for_reader(
        folder: &'a Folder,
        cache: &'a HandleCache,
        lock: Option<File>,
    ) -> Result<Self> {
        let layout = Layout::of(folder)?;
        let mut snapshot = Self::open(folder, cache, layout, Access::Read)?;
        let logged = snapshot.rows.status().journal.head;
        if snapshot.head.seq > logged.seq {
            // A live writer holds the commit lock until it has logged its commit, so the lock is
            // tried before the log is read again. A held lock or a changed log means that the log
            // has every commit that was acknowledged when this snapshot began.
            let under_way = locks::commit_under_way(folder)?;
            let rows = Rows::open(folder, cache, layout, Access::Read)?;
            let now_logged = rows.status().journal.head;
            if now_logged.seq > logged.seq {
                snapshot = Self::with_rows(folder, rows, layout, Access::Read)?;
                if snapshot.head.seq > now_logged.seq {
                    snapshot.head = now_logged;
                }
            } else if under_way && now_logged == logged {
                snapshot.head = logged;
            } else {
                snapshot.journal.sync()?;
            }
        } else if snapshot.journal.was_cut()? {
            snapshot.journal.sync()?;
        }
        Ok(Self { _reader_lock: lock, ..snapshot })
    }

    /// The caller holds the write lock.
    pub fn for_writer(folder: &'a Folder, cache: &'a HandleCache, layout: Layout) -> Result<Self> {
        let mut snapshot = Self::open(folder, cache, layout, Access::Write)?;
        if snapshot.journal.end != snapshot.rows.status().journal || snapshot.journal.was_cut()? {
            snapshot.journal.sync()?;
        }
        if layout == Layout::Current {
            snapshot.set_torn_tail_aside()?;
        }
        Ok(snapshot)
    }

    /// Call this before a writer's first change. A store of an older layout is untouched until
    /// then.
    pub fn prepare_to_change(&mut self) -> Result<()> {
        self.folder.require_in_place()?;
        if self.layout == Layout::Older {
            self.rows.copy_from_older_layout()?;
            layout::raise(self.folder)?;
            self.layout = Layout::Current;
            self.set_torn_tail_aside()?;
        }
        Ok(())
    }

    fn set_torn_tail_aside(&mut self) -> Result<()> {
        if self.has_lost_its_end() { Ok(()) } else { self.journal.set_tail_aside() }
    }

    fn open(
        folder: &'a Folder,
        cache: &'a HandleCache,
        layout: Layout,
        access: Access,
    ) -> Result<Self> {
        // The log is read first: it never runs ahead of a journal that is read after it.
        Self::with_rows(folder, Rows::open(folder, cache, layout, access)?, layout, access)
    }

    fn with_rows(
        folder: &'a Folder,
        mut rows: Rows<'a>,
        layout: Layout,
        access: Access,
    ) -> Result<Self> {
        let status = rows.status();
        let journal = match status.is_copied(folder) {
            true => copied::reconcile(folder, &mut rows, access)?,
            false => Journal::open(folder, access, status.journal, status.mark())?,
        };
        Ok(Self { folder, head: journal.end.head, rows, journal, layout, _reader_lock: None })
    }

    pub fn has_lost_its_end(&self) -> bool {
        self.rows.status().mark().seq > self.head.seq
    }
}

pub fn progress(folder: &Folder, head: Anchor, status: &Status) -> Progress {
    Progress {
        head,
        rows: status.journal.head.seq,
        views: Some(status.trusted_views(folder)),
        mark: Some(status.mark()).filter(|mark| mark.seq > 0),
    }
}

impl Snapshot for FsSnapshot<'_> {
    fn progress(&self) -> Progress {
        progress(self.folder, self.head, self.rows.status())
    }

    fn get(&self, key: &str) -> Result<Option<String>> {
        self.rows.get(key)
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Row>> {
        self.rows.scan(scan)
    }

    fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let mut page = Page::new(from..=self.head.seq, limit, parts, self.journal.end.head.seq);
        page.read_journal(&self.journal)?;
        page.finish()
    }

    fn view_state(&self, view: &View) -> Result<Option<ViewState>> {
        views::state(self.folder, view).map(Some)
    }
}
