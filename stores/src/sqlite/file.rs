//! Finding, opening and recognising the database file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rolchat_webhooks_core::{FORMAT_VERSION, StoreError};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::check_format;

/// "RCWH", in the file's header.
const APPLICATION_ID: u32 = 0x5243_5748;

/// Why a transaction could not be made.
pub(super) enum Fault {
    /// Another process is writing.
    Busy,
    Failed(StoreError),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Failed(StoreError::new(format_args!("SQLite: {error}"))),
        }
    }
}

/// The absolute path that follows `sqlite:`, fixed now in case the process changes directory.
pub(super) fn path(text: &str) -> Result<PathBuf, String> {
    let text = text.trim();
    // Some libraries read sqlite:///a.db as relative and others as absolute.
    if text.starts_with("//") {
        return Err("write sqlite:relative/file.db or sqlite:/absolute/file.db, without //".into());
    }
    if text.is_empty() || text == ":memory:" {
        return Err("sqlite: needs a file, as in sqlite:webhooks.db; for none, use memory:".into());
    }
    let path = match text.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => text.into(),
    };
    std::path::absolute(path).map_err(|error| error.to_string())
}

/// An open database, and the identity of its file and its log.
pub(super) struct File {
    pub(super) db: Connection,
    pub(super) synced: Option<bool>,
    files: [(Option<u64>, PathBuf); 2],
}

impl File {
    pub(super) fn open(path: &Path) -> Result<Self, Fault> {
        let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
        create_private(path).map_err(|error| Fault::Failed(StoreError::new(error)))?;
        let mut db = Connection::open_with_flags(path, flags)?;
        // The writer does the waiting, so that it can drop calls whose deadline has passed.
        db.busy_timeout(Duration::ZERO)?;
        db.set_prepared_statement_cache_capacity(32);
        let is_ours = recognise(&db)?;
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; PRAGMA fullfsync = ON",
        )?;
        // A statement's undo log would otherwise spill into a file in the temporary folder.
        db.pragma_update(None, "temp_store", "MEMORY")?;
        if !is_ours {
            let setup = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
            if !recognise(&setup)? {
                setup.execute_batch(include_str!("schema.sql"))?;
                setup.pragma_update(None, "application_id", APPLICATION_ID)?;
                setup.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            setup.commit()?;
        }
        let log = PathBuf::from(format!("{}-wal", db.path().unwrap_or_default()));
        Ok(Self { db, synced: None, files: [path.into(), log].map(|file| (identity(&file), file)) })
    }

    /// Whether either was deleted under us, after which no write would outlive this process.
    /// Another copy of SQLite in this process deletes the log on closing, as it cannot see our locks.
    pub(super) fn is_detached(&self) -> bool {
        self.files.iter().any(|(id, file)| identity(file) != *id)
    }
}

/// Whether the database is a store already, rather than empty.
fn recognise(db: &Connection) -> Result<bool, Fault> {
    const SQL: &str = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    match db.query_row(SQL, [], |row| <(i64, u32, u32)>::try_from(row))? {
        (0, _, 0) => Ok(false),
        (id, format, _) if id == i64::from(APPLICATION_ID) => {
            check_format(format).map(|()| true).map_err(Fault::Failed)
        }
        // An application's own SQLite and ours would undo each other's file locks.
        _ => Err(Fault::Failed(StoreError::new(
            "it is another program's database; give the store a file of its own",
        ))),
    }
}

/// Makes a missing file for its owner and group only, since an inbox holds payloads. A file that
/// exists is not opened: closing it would drop this process's locks on it.
fn create_private(path: &Path) -> std::io::Result<()> {
    static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = crate::lock(&CREATING);
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o660);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<u64> {
    path.metadata().ok().as_ref().map(std::os::unix::fs::MetadataExt::ino)
}

/// Elsewhere an open file cannot be deleted.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<u64> {
    None
}
