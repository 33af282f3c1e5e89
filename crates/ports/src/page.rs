use tallybook_domain::journal::Record;

/// Collects the answer to [`Snapshot::journal`](crate::Snapshot::journal), and knows when to stop.
#[derive(Debug)]
pub struct JournalPage {
    records: Vec<Record>,
    records_max: usize,
    bytes: usize,
}

impl JournalPage {
    const BYTES_MAX: usize = 4 << 20;

    /// Starts a page of at most `limit` records.
    pub fn new(limit: usize) -> Self {
        Self { records: Vec::new(), records_max: limit, bytes: 0 }
    }

    /// Tells whether the page has no record yet.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Tells whether the page has reached its limit, or about 4 MiB.
    pub fn is_full(&self) -> bool {
        self.records.len() >= self.records_max || self.bytes >= Self::BYTES_MAX
    }

    /// Adds a record, even to a full page. Ask [`Self::is_full`] first.
    pub fn push(&mut self, record: Record) {
        self.bytes += size_of::<Record>() + record.content_bytes();
        self.records.push(record);
    }

    /// Returns the records in the order in which they were added.
    pub fn into_records(self) -> Vec<Record> {
        self.records
    }
}
