//! Closes every database just before `fork()`. Each is reopened when it is next needed.
//!
//! A child inherits SQLite's record of the locks that its parent holds, but not the locks. Even
//! a new connection would trust that record, and go on writing to a log that its parent, thinking
//! itself the last user, had deleted. So it is not enough to reconnect in the child.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, Once, PoisonError, RwLock, RwLockWriteGuard, Weak};

use rusqlite::config::DbConfig;

use super::file::File;
use crate::fork::on_fork;
use crate::lock;

type Slots = Vec<Weak<Mutex<Option<File>>>>;

/// Read-locked during every call into SQLite, and write-locked across a fork.
static SLOTS: RwLock<Slots> = RwLock::new(Vec::new());

thread_local! {
    static FORKING: RefCell<Option<RwLockWriteGuard<'static, Slots>>> = const { RefCell::new(None) };
}

/// A place for an open file, which a fork empties.
pub(super) struct Slot(Arc<Mutex<Option<File>>>);

impl Slot {
    pub(super) fn new() -> Self {
        static WATCHING: Once = Once::new();
        WATCHING.call_once(|| on_fork(close_all, resume, resume));
        let slot = Arc::default();
        let mut slots = SLOTS.write().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|slot| slot.strong_count() > 0);
        slots.push(Arc::downgrade(&slot));
        Self(slot)
    }

    /// Uses the file, and holds any fork back meanwhile.
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Option<File>) -> T) -> T {
        let _no_fork = SLOTS.read().unwrap_or_else(PoisonError::into_inner);
        work(&mut lock(&self.0))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.with(|file| *file = None);
    }
}

/// Closes without folding the log into the database, or deleting it.
pub(super) fn close_quietly(file: &mut Option<File>) {
    if let Some(File { db, .. }) = file.take() {
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).ok();
    }
}

extern "C" fn close_all() {
    let slots = SLOTS.write().unwrap_or_else(PoisonError::into_inner);
    for slot in slots.iter().filter_map(Weak::upgrade) {
        close_quietly(&mut lock(&slot));
    }
    FORKING.try_with(|held| held.replace(Some(slots))).ok();
}

extern "C" fn resume() {
    FORKING.try_with(RefCell::take).ok();
}
